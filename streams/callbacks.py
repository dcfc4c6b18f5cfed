"""Callbacks through which long-running operations report to their caller."""

from collections.abc import Callable

# Called with (completed, total), both in the same arbitrary unit.
type ProgressCallback = Callable[[float, float], None]
# Called with a one-line message for the user about a non-fatal condition.
type NoticeCallback = Callable[[str], None]
