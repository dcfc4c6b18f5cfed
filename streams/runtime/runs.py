"""Separates the meetings that reuse one id, such as a daily `standup`.

Each is a run, with its own meeting id: `standup`, `standup~run2`, `standup~run3`. Input for the
base id goes to the run that started last. If that has ended and the input's times start again, the
input begins a new run. The server and the Kafka worker both apply these rules.
"""

import re
from collections.abc import Collection

from ...processors.errors import LivegistError
from ...processors.events import MAX_NAME_LENGTH, Words

RUN_SEPARATOR = "~run"
_RUN_ID = re.compile(rf"(.+){RUN_SEPARATOR}([1-9][0-9]*)", re.DOTALL)


class RunConflictError(LivegistError):
    """The input's times start again, and no id is available for a new run."""


def parse_run_id(meeting: str) -> tuple[str, int]:
    """Return the base id and the run's number, which is 1 for a base id."""
    match = _RUN_ID.fullmatch(meeting) if RUN_SEPARATOR in meeting else None
    return (match[1], int(match[2])) if match else (meeting, 1)


def is_restart(record: Words, duration: float) -> bool:
    """Whether `record` is nearer to the start than to the end of a meeting of `duration` seconds.

    Late words, and a retry of the last ones, are near the end.
    """
    return bool(record.words) and min(word.start for word in record.words) < duration / 2


def generate_run_id(base: str, existing_ids: Collection[str]) -> str:
    """Return the id of the run that follows `existing_ids`."""
    number = max((parse_run_id(meeting)[1] for meeting in existing_ids), default=1) + 1
    meeting = f"{base}{RUN_SEPARATOR}{number}"
    if len(meeting) > MAX_NAME_LENGTH or parse_run_id(base)[0] != base:
        raise RunConflictError(
            f"the meeting {base!r} has ended, and these words' times start again: use a new id"
        )
    return meeting
