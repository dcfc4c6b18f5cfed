"""The metadata with which a worker reports its position while it defers its commits.

A worker commits only what stored state covers, which can be far behind what it has processed. So
it commits about once a second, even an unchanged offset, with its position as the metadata.
"""

import time
from typing import Literal

import msgspec


class CommitProgress(msgspec.Struct, frozen=True):
    """`position` is the next offset that the worker will process, as of Unix time `timestamp`."""

    version: Literal[1] = msgspec.field(name="livegist")
    position: int
    timestamp: float = msgspec.field(name="at")


def encode_progress(position: int) -> str:
    return msgspec.json.encode(CommitProgress(1, position, round(time.time(), 3))).decode()


def decode_progress(metadata: str | None) -> CommitProgress | None:
    """Return None for the commits of other programs."""
    try:
        return msgspec.json.decode(metadata or "", type=CommitProgress)
    except msgspec.DecodeError, RecursionError:
        return None
