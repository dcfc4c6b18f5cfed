"""Runs `worker.py` and parses its output. Consecutive uploads share the process and its models."""

import asyncio
import sys
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from ....processors.errors import LivegistError
from ....processors.events import Record, decode_record
from ...audio.settings import AudioSettings
from .job import UploadJob

_READ_BYTES = 64_000


class UploadReader:
    """Reads one file at a time."""

    def __init__(self, settings: AudioSettings, redacted_kinds: Sequence[str]) -> None:
        self._settings, self._redacted_kinds = settings, redacted_kinds
        self._process: asyncio.subprocess.Process | None = None

    async def read_batches(
        self, job: UploadJob, path: Path, on_control: Callable[..., None]
    ) -> AsyncGenerator[list[Record]]:
        """Yield the records that `job` has not submitted, and pass on other messages."""
        process = await self._ensure_process()
        assert process.stdin and process.stdout
        request = (str(path), job.meeting, job.keep_recording)
        process.stdin.write(msgspec.json.encode(request) + b"\n")
        skip_count, partial_line = job.submitted_record_count, b""
        result: list[str] = []
        try:
            while not result:
                if not (block := await process.stdout.read(_READ_BYTES)):
                    raise LivegistError(f"the process reading {path} exited unexpectedly")
                *lines, partial_line = (partial_line + block).split(b"\n")
                batch: list[Record] = []
                for line in lines:
                    if line.startswith((b'["done"', b'["error"')):
                        result = msgspec.json.decode(line)
                    elif line.startswith(b"["):
                        on_control(*msgspec.json.decode(line))
                    elif skip_count:
                        skip_count -= 1
                    else:
                        batch.append(decode_record(line))
                if batch:
                    yield batch
        finally:
            if not result:
                await self.stop_process()
        if result[0] == "error":
            raise LivegistError(result[1])

    async def stop_process(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _ensure_process(self) -> asyncio.subprocess.Process:
        if not self._process or self._process.returncode is not None:
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", f"{__package__}.worker"),
                msgspec.json.encode(self._settings).decode(),
                *self._redacted_kinds,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                start_new_session=True,
            )
        return self._process
