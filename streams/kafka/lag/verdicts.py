"""Derives verdicts and catch-up estimates from successive samples of a group. No I/O."""

from collections import Counter, deque

from msgspec.structs import asdict

from .report import VERDICT_DESCRIPTIONS, GroupLag, PartitionLag, PartitionState, Verdict

_MAX_OK_SECONDS = 5.0
# Other consumers expose only their commits. This is Kafka's default auto-commit interval.
_AUTO_COMMIT_SECONDS = 5.0
# A worker reports every second, so exceeding this timeout means that it has died or hung.
_REPORT_TIMEOUT_SECONDS = 10.0
_STALL_TIMEOUT_SECONDS = 30.0
_TREND_WINDOW_SECONDS = 10.0


class GroupHistory:
    """The recent samples of one consumer group."""

    def __init__(self, group: str) -> None:
        self._group = group
        self._samples: deque[tuple[float, dict[tuple[str, int], PartitionState]]] = deque()
        self._unchanged_since: dict[tuple[str, int], float] = {}

    def evaluate_sample(
        self, now: float, member_count: int, is_running: bool, states: list[PartitionState]
    ) -> GroupLag:
        self._add_sample(now, states)
        estimates = self._estimate_catch_up(now, states)
        partitions = []
        for state in states:
            estimate = estimates.get(state.member)
            verdict = self._get_verdict(now, is_running, state, estimate is not None)
            seconds = {"ok": 0.0, "catching-up": estimate}.get(verdict)
            partitions.append(
                PartitionLag(**asdict(state), verdict=verdict, catch_up_seconds=seconds)
            )
        times = [p.catch_up_seconds for p in partitions if p.catch_up_seconds is not None]
        return GroupLag(
            self._group,
            member_count,
            records=sum(p.records for p in partitions),
            seconds=max(p.seconds for p in partitions),
            verdict=max((p.verdict for p in partitions), key=list(VERDICT_DESCRIPTIONS).index),
            catch_up_seconds=max(times) if len(times) == len(partitions) else None,
            partitions=partitions,
        )

    def _add_sample(self, now: float, states: list[PartitionState]) -> None:
        last_sample = self._samples[-1][1] if self._samples else {}
        self._unchanged_since = {
            state.key: self._unchanged_since.get(state.key, now)
            if (previous := last_sample.get(state.key))
            and (previous.position, previous.member) == (state.position, state.member)
            else now
            for state in states
            if state.records
        }
        self._samples.append((now, {state.key: state for state in states}))
        while len(self._samples) > 2 and now - self._samples[1][0] >= _TREND_WINDOW_SECONDS:
            self._samples.popleft()

    def _estimate_catch_up(
        self, now: float, states: list[PartitionState]
    ) -> dict[str | None, float]:
        """Return seconds per member whose backlog shrinks; a member's partitions share one CPU."""
        first_time, first_sample = self._samples[0]
        backlogs, reductions = Counter[str | None](), Counter[str | None]()
        for state in states:
            backlogs[state.member] += state.records
            reductions[state.member] += first_sample.get(state.key, state).records - state.records
        return {
            member: round(backlogs[member] * (now - first_time) / reduction, 1)
            for member, reduction in reductions.items()
            if reduction > 0
        }

    def _get_verdict(
        self, now: float, is_running: bool, state: PartitionState, is_shrinking: bool
    ) -> Verdict:
        if state.expired:
            return "expired"
        # A consumer with manually assigned partitions commits without being a group member.
        has_advanced = self._samples[0][1].get(state.key, state).position != state.position
        is_external = state.reported_at is None
        if not is_running and not (has_advanced and is_external):
            return "stopped"
        if state.seconds <= _MAX_OK_SECONDS + (_AUTO_COMMIT_SECONDS if is_external else 0):
            return "ok"
        if state.reported_at is not None and now - state.reported_at > _REPORT_TIMEOUT_SECONDS:
            return "stalled"
        if now - self._unchanged_since[state.key] >= _STALL_TIMEOUT_SECONDS:
            return "stalled"
        return "catching-up" if is_shrinking else "behind"
