"""Counts the outcomes of a run over many inputs, and prints them when it ends."""

from collections import Counter

from ...processors.errors import LivegistError
from ...streams.files.inputs import MeetingInput
from .messages import print_notice

_MAX_SKIPPED_PATHS_SHOWN = 10


class OutcomeCounter:
    def __init__(self) -> None:
        self._successes: Counter[str] = Counter()
        self._skipped_paths: list[str] = []
        self._failures: list[str] = []

    @property
    def exit_status(self) -> int:
        return 1 if self._failures or not self._successes else 0

    def record_success(self, label: str) -> None:
        self._successes[label] += 1

    def record_failure(self, source: MeetingInput, error: Exception) -> None:
        if source.is_unsupported_file(error):
            self._skipped_paths.append(str(source.relative_path))
            return
        is_expected = isinstance(error, LivegistError | OSError)
        message = str(error) if is_expected else f"unexpected {type(error).__name__}: {error}"
        has_path = any(str(path) in message for path in source.paths)
        self._failures.append(message if has_path else f"{source.paths[0]}: {message}")

    def print_totals(self, success_suffix: str = "") -> None:
        if paths := sorted(self._skipped_paths):
            if len(paths) > _MAX_SKIPPED_PATHS_SHOWN:
                paths[_MAX_SKIPPED_PATHS_SHOWN:] = ["..."]
            print_notice(f"skipped, as neither recordings nor transcripts: {', '.join(paths)}")
        for failure in sorted(self._failures):
            print_notice(f"failed: {failure}")
        counts = self._successes + Counter(
            skipped=len(self._skipped_paths), failed=len(self._failures)
        )
        totals = ", ".join(f"{count} {label}" for label, count in counts.items())
        print_notice((totals or "nothing was done") + (success_suffix if self._successes else ""))
