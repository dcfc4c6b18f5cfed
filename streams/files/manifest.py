"""Records what each file in an output directory was built from, so that a run can be resumed.

An entry is appended before its output is written. So after any interruption, each file either
matches an entry and may be replaced, or was created or edited by the user.
"""

import os
import threading
from hashlib import blake2b
from pathlib import Path
from typing import Literal, Self

import msgspec
from filelock import FileLock, Timeout

from ...processors.errors import LivegistError
from .atomic import write_atomically
from .inputs import MeetingInput

MANIFEST_FILE_NAME = ".livegist-ledger.jsonl"
MANIFEST_VERSION = 1

type OutputState = Literal["stale", "current", "conflict"]


class ManifestEntry(msgspec.Struct, frozen=True):
    """`build_key` is a hash of everything that the output depends on."""

    version: int = msgspec.field(name="v")
    output_name: str = msgspec.field(name="output")
    input_key: str = msgspec.field(name="source")
    suffix: str
    build_key: str = msgspec.field(name="recipe")
    content_hash: str = msgspec.field(name="content")


def compute_hash(data: bytes) -> str:
    return blake2b(data, digest_size=12).hexdigest()


class Manifest:
    """The manifest of `directory`. As a context manager, it locks out other runs."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._path = directory / MANIFEST_FILE_NAME
        self._entries: dict[str, list[ManifestEntry]] = {}
        self._output_names: dict[tuple[str, str], str] = {}
        self._reserved_names: set[str] = set()
        self._append_lock = threading.Lock()
        self._directory_lock = FileLock(directory / ".livegist-lock", blocking=False)

    def __enter__(self) -> Self:
        if self.directory.exists() and not self.directory.is_dir():
            raise LivegistError(f"{self.directory} is a file; several outputs need a directory")
        self.directory.mkdir(parents=True, exist_ok=True)
        try:
            self._directory_lock.acquire()
        except Timeout as error:
            raise LivegistError(f"another run is writing to {self.directory}") from error
        if self._path.exists():
            for line in self._path.read_bytes().splitlines():
                self._load_entry(line)
        return self

    def __exit__(self, *_: object) -> None:
        self._directory_lock.release()

    @property
    def output_paths(self) -> set[Path]:
        return {(self.directory / name).resolve() for name in self._entries}

    def assign_name(self, source: MeetingInput, suffix: str) -> str:
        """Return the output's name from an earlier run, or reserve one that no other input has."""
        input_key = self._compute_input_key(source)
        if (input_key, suffix) not in self._output_names:
            stem = source.relative_path.as_posix().encode(errors="replace").decode()
            if (stem + suffix).casefold() in self._reserved_names:
                stem += f"-{input_key[:8]}"
            self._reserve_name(input_key, suffix, stem + suffix)
        return self._output_names[input_key, suffix]

    def get_state(self, name: str, build_key: str) -> OutputState:
        """An edited output is current while `build_key` is unchanged, and then a conflict."""
        path = self.directory / name
        if not path.exists():
            return "stale"
        entries = self._entries.get(name, [])
        content_hash = compute_hash(path.read_bytes()) if entries else None
        matching_entries = [entry for entry in entries if entry.content_hash == content_hash]
        if any(entry.build_key == build_key for entry in matching_entries or entries[-1:]):
            return "current"
        return "stale" if matching_entries else "conflict"

    def write_output(self, source: MeetingInput, suffix: str, build_key: str, data: bytes) -> None:
        name, input_key = self.assign_name(source, suffix), self._compute_input_key(source)
        entry = ManifestEntry(
            MANIFEST_VERSION, name, input_key, suffix, build_key, compute_hash(data)
        )
        with self._append_lock, self._path.open("ab") as file:
            # The leading newline terminates any line that a crash truncated.
            file.write(b"\n" + msgspec.json.encode(entry))
            file.flush()
            os.fsync(file.fileno())
            self._entries.setdefault(name, []).append(entry)
        write_atomically(self.directory / name, data)

    def _load_entry(self, line: bytes) -> None:
        try:
            entry = msgspec.json.decode(line, type=ManifestEntry)
        except msgspec.DecodeError, UnicodeError:
            return
        if entry.version != MANIFEST_VERSION:
            raise LivegistError(f"{self._path} is from another version of livegist")
        output_path = Path(entry.output_name)
        if not output_path.is_absolute() and ".." not in output_path.parts:
            self._entries.setdefault(entry.output_name, []).append(entry)
            self._reserve_name(entry.input_key, entry.suffix, entry.output_name)

    def _reserve_name(self, input_key: str, suffix: str, name: str) -> None:
        self._output_names[input_key, suffix] = name
        self._reserved_names.add(name.casefold())

    def _compute_input_key(self, source: MeetingInput) -> str:
        """Hash paths relative to `directory`, so that inputs and outputs can be moved together."""
        directory = os.path.realpath(self.directory)
        paths = [os.path.realpath(path) for path in source.paths]
        if os.path.splitdrive(directory)[0] == os.path.splitdrive(paths[0])[0]:
            paths = [os.path.relpath(path, directory) for path in paths]
        return compute_hash(b"\0".join(sorted(map(os.fsencode, paths))))
