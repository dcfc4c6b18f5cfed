"""Removes a meeting. The request goes through its log, so it cannot race the worker."""

import time
from contextlib import closing

from ....processors.errors import LivegistError
from ..messages import Forget
from ..settings import KafkaSettings
from .checkpoints import CheckpointReader
from .publisher import Publisher
from .topics import get_partition


class ForgetTimeoutError(LivegistError):
    """The request is in the log, but no worker has executed it."""


def forget_meeting(settings: KafkaSettings, meeting: str, timeout: float = 30) -> bool:
    """Have a worker remove a meeting's results and state. Return whether the meeting existed."""
    with Publisher(settings) as publisher:
        partition = get_partition(meeting, publisher.partition_count)
        with closing(CheckpointReader(settings, [partition])) as checkpoints:
            existed = meeting in checkpoints.entries
            offset = publisher.wait_for_offset(publisher.send(Forget(meeting=meeting)))
            deadline = time.monotonic() + timeout
            while checkpoints.get_published_offset(partition) <= offset:
                if time.monotonic() > deadline:
                    raise ForgetTimeoutError(
                        f"no worker has removed {meeting!r} within {timeout:g} s: "
                        "the request stays in the log, and the next worker will execute it"
                    )
                checkpoints.refresh(0.2)
                existed = existed or meeting in checkpoints.entries
    return existed
