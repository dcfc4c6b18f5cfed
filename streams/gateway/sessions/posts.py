"""Submits posted input so that a failed request is safe to retry.

A failed write may have been stored. The pipeline discards a batch that equals an earlier one, so a
retry must produce the same records: the same run, and the same estimated times for untimed text.
"""

import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import partial
from hashlib import blake2b

from msgspec.structs import replace

from ....processors.events import End, Record
from .runs import RunResolver
from .session import WritePosition
from .writer import RecordWriter, count_words

RETRY_WINDOW_SECONDS = 600
_MAX_FAILED_REQUESTS = 50_000

# A meeting id, and a function that returns its records for a position in one of its runs.
type PostPart = tuple[str, Callable[[WritePosition], Sequence[Record]]]


class PostSubmitter:
    def __init__(self, runs: RunResolver, writer: RecordWriter) -> None:
        self._runs, self._writer = runs, writer
        # By request digest, oldest first: the time of the failure, and each part's position.
        self._failures: OrderedDict[bytes, tuple[float, list[WritePosition]]] = OrderedDict()

    async def submit_parts(self, request: bytes, parts: Sequence[PostPart]) -> dict[str, int]:
        """Return the word count by run. `request` is equal in a request and in its retries."""
        digest = blake2b(request, digest_size=16).digest()
        self._expire_failures()
        _, positions = self._failures.pop(digest, (0.0, []))
        word_counts: dict[str, int] = {}
        try:
            for index, (meeting, build_records) in enumerate(parts):
                if index < len(positions):
                    records = build_records(positions[index])
                else:
                    position, records = await self._resolve_part(meeting, build_records)
                    positions.append(position)
                run_id = positions[index].meeting
                await self._writer.submit_posted(run_id, records)
                word_counts[run_id] = word_counts.get(run_id, 0) + count_words(records)
        except BaseException:
            if positions:
                self._failures[digest] = (time.monotonic(), positions)
            raise
        return word_counts

    async def _resolve_part(
        self, meeting: str, build_records: Callable[[WritePosition], Sequence[Record]]
    ) -> tuple[WritePosition, Sequence[Record]]:
        latest = await self._runs.open_latest_run(meeting)
        records = build_records(position := latest.get_write_position())
        if (run := await self._runs.open_target_run(meeting, latest, records)) is not latest:
            records = build_records(position := run.get_write_position())
        return position, records

    def _expire_failures(self) -> None:
        cutoff = time.monotonic() - RETRY_WINDOW_SECONDS
        while (oldest := next(iter(self._failures.values()), None)) and (
            oldest[0] < cutoff or len(self._failures) > _MAX_FAILED_REQUESTS
        ):
            self._failures.popitem(last=False)


def split_records(records: Sequence[Record]) -> list[PostPart]:
    """Start a part at each change of meeting, and after each `End`."""
    groups: list[list[Record]] = []
    for record in records:
        previous = groups[-1][-1] if groups else None
        if not previous or previous.meeting != record.meeting or isinstance(previous, End):
            groups.append([])
        groups[-1].append(record)
    return [(group[0].meeting, partial(_address_records, group)) for group in groups]


def _address_records(records: list[Record], position: WritePosition) -> list[Record]:
    return [replace(record, meeting=position.meeting) for record in records]
