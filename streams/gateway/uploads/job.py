"""An upload on disk: a directory with the file and its `job.json`."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import field

from ....processors.errors import LivegistError
from ...files.atomic import write_atomically


class UploadJob(msgspec.Struct, kw_only=True):
    """The defaults describe a job of the first release, which created the meeting on receipt."""

    v: Literal[1] = 1
    meeting: str
    name: str
    file_name: str = field(name="file")
    keep_recording: bool = field(name="keep")
    submitted_record_count: int = field(name="logged", default=0)
    received_at: float = 0.0
    # Whether the meeting's log may have a record.
    is_started: bool = True
    # Set by the user. They take precedence over the file's own.
    title: str | None = None
    names: dict[str, str] = {}
    # A job with an `outcome` has no file, and is stored only for its `notice`.
    outcome: Literal["done", "failed"] | None = None
    notice: str | None = None


def create_job(meeting: str, name: str, keep_recording: bool) -> UploadJob:
    """Only the suffix of the client's `name` is used on disk."""
    suffix = re.search(r"\.[A-Za-z0-9]{1,8}$", name)
    file_name = f"upload{suffix[0] if suffix else ''}"
    return UploadJob(meeting=meeting, name=name, file_name=file_name, keep_recording=keep_recording)


def save_job(directory: Path, job: UploadJob) -> None:
    write_atomically(directory / "job.json", msgspec.json.encode(job))


def load_job(directory: Path) -> UploadJob | None:
    """Return None if the transfer was incomplete."""
    path = directory / "job.json"
    return msgspec.json.decode(path.read_bytes(), type=UploadJob) if path.exists() else None


async def save_body(body: AsyncIterator[bytes], path: Path) -> None:
    with path.open("wb") as file:
        async for block in body:
            await asyncio.to_thread(file.write, block)
        if not file.tell():
            raise LivegistError("the file is empty")
        file.flush()
        await asyncio.to_thread(os.fsync, file.fileno())
