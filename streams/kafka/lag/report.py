"""The lag report. `livegist lag --json` prints it."""

from typing import Literal

from msgspec import Struct

Verdict = Literal["ok", "catching-up", "behind", "stalled", "stopped", "expired"]

# In order of increasing severity.
VERDICT_DESCRIPTIONS: dict[Verdict, str] = {
    "ok": "The group keeps up with its input.",
    "catching-up": "There is a backlog, and it is shrinking.",
    "behind": "There is a backlog, and it is not shrinking.",
    "stalled": "There is a backlog, and the assigned member's position is not advancing.",
    "stopped": "The group has no running consumer.",
    "expired": "Kafka deleted records before they were consumed.",
}


class PartitionState(Struct, frozen=True):
    """A consumer group's offsets in one partition.

    `position` is the next offset to be processed; `committed` is where a restart would begin.
    `records` is the backlog up to `end`, and `seconds` the age of its oldest record. Only
    livegist's workers set `reported_at`, the Unix time of their last commit.
    """

    topic: str
    partition: int
    member: str | None
    committed: int | None
    position: int
    end: int
    records: int
    seconds: float
    expired: int
    reported_at: float | None

    @property
    def key(self) -> tuple[str, int]:
        return self.topic, self.partition


class PartitionLag(PartitionState, frozen=True):
    verdict: Verdict
    catch_up_seconds: float | None


class GroupLag(Struct, frozen=True):
    """The sum of the partitions' records, and the worst value of each other field."""

    group: str
    members: int
    records: int
    seconds: float
    verdict: Verdict
    catch_up_seconds: float | None
    partitions: list[PartitionLag]


class LagReport(Struct, frozen=True, kw_only=True):
    v: Literal[1] = 1
    time: float
    groups: list[GroupLag]

    @property
    def seconds(self) -> float:
        return max((group.seconds for group in self.groups), default=0.0)
