"""Groups the files and directories that a user names into meetings."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from pathlib import Path

from msgspec import Struct

from ...processors.errors import LivegistError
from ..transcripts.model import UnsupportedFormatError

STDIN = Path("-")

# An unreadable file with one of these suffixes is corrupt, and is reported instead of skipped.
_SUPPORTED_SUFFIX = re.compile(
    r"\.(vtt|srt|ctm|stm|jsonl|wav|flac|mp[34]|m4[av]|aac|og[agv]|opus|wma|amr|aiff?|au"
    r"|webm|mk[av]|mov|avi)",
    re.IGNORECASE,
)


class MeetingInput(Struct, frozen=True):
    """One meeting's files.

    The `meeting` id is derived from the resolved paths, so it is stable across runs and differs
    between directories. `relative_path` is relative to the common parent of all inputs.
    `is_explicit` is false for a file that was found by searching a directory.
    """

    paths: tuple[Path, ...]
    meeting: str
    relative_path: Path
    is_explicit: bool = True

    @property
    def title(self) -> str:
        return sanitize_name(self.relative_path.stem)

    def is_unsupported_file(self, error: Exception) -> bool:
        """Whether `error` only means that a directory contains an unrelated file, like a README."""
        return (
            isinstance(error, UnsupportedFormatError)
            and not self.is_explicit
            and not _SUPPORTED_SUFFIX.fullmatch(self.relative_path.suffix)
        )


def find_inputs(
    paths: Sequence[Path | str], *, together: bool = False, exclude: Path | None = None
) -> list[MeetingInput]:
    """Return one meeting per file, searching directories recursively, except for `exclude`.

    With `together`, each directory is one meeting, and all explicitly named files are another.
    """
    arguments = [Path(path) for path in paths]
    if STDIN in arguments:
        if len(arguments) > 1:
            raise LivegistError("standard input cannot be combined with other files")
        return [MeetingInput((STDIN,), f"stdin-{os.urandom(4).hex()}", Path("meeting"))]
    unique_files: dict[Path, tuple[Path, bool]] = {}
    for argument in arguments:
        for file in _list_files(argument, exclude) if argument.is_dir() else [argument]:
            unique_files.setdefault(file.resolve(), (file, file is argument))
    if not unique_files:
        raise LivegistError(f"there are no files in {', '.join(map(str, arguments))}")
    root = _get_common_path(path if path.is_dir() else path.parent for path in arguments)
    groups: dict[Path | None, tuple[list[Path], bool]] = {}
    for file, is_explicit in unique_files.values():
        key = (None if is_explicit else file.parent) if together else file
        groups.setdefault(key, ([], is_explicit))[0].append(file)
    return [_build_input(files, root, is_explicit) for files, is_explicit in groups.values()]


def sanitize_name(name: str) -> str:
    """Convert a file name, which may contain undecodable bytes, to non-empty valid Unicode."""
    return name.encode(errors="replace").decode()[:150] or "meeting"


def _build_input(files: list[Path], root: Path, is_explicit: bool) -> MeetingInput:
    common_path = _get_common_path(files)
    relative_path = (
        Path(root.name or "meeting") if common_path == root else common_path.relative_to(root)
    )
    joined_paths = b"\0".join(sorted(os.fsencode(file.resolve()) for file in files))
    slug = re.sub(r"[^\w.-]+", "-", sanitize_name(relative_path.stem))[:60].strip("-.")
    meeting = f"{slug or 'meeting'}-{blake2b(joined_paths, digest_size=5).hexdigest()}"
    return MeetingInput(tuple(files), meeting, relative_path, is_explicit)


def _list_files(directory: Path, exclude: Path | None) -> Iterator[Path]:
    errors: list[OSError] = []
    excluded = exclude and exclude.resolve()
    for parent, subdirectories, file_names in os.walk(directory, onerror=errors.append):
        subdirectories[:] = [
            name
            for name in _list_visible_names(subdirectories)
            if Path(parent, name).resolve() != excluded
        ]
        paths = (Path(parent, name) for name in _list_visible_names(file_names))
        yield from (path for path in paths if path.is_file() or not path.exists())
    # An unreadable directory becomes an input, so that its error is reported.
    yield from (Path(error.filename) for error in errors)


def _list_visible_names(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith((".", "~$", "__MACOSX")))


def _get_common_path(paths: Iterable[Path]) -> Path:
    """Return the longest common absolute path, without resolving symlinks."""
    return Path(os.path.commonpath([os.path.normpath(path.absolute()) for path in paths]))
