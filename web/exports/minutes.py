"""The format-independent content of the minutes."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property

from ...processors.display import format_timestamp
from ...processors.events import Line, Segment
from ...processors.view import MeetingView
from .sections import Section, build_sections
from .settings import ExportSettings

NON_ENGLISH_NOTICE = (
    "Some or all of this meeting is not in English. In those parts no word is removed, only a "
    "question mark identifies a question, and decisions and action items are not detected."
)
# The default digest has a tenth of the meeting's words, within these limits.
_MIN_DIGEST_WORDS = 40
_MAX_DIGEST_WORDS = 200


class Minutes:
    def __init__(
        self, view: MeetingView, settings: ExportSettings, default_title: str | None
    ) -> None:
        status = view.status
        self.view = view
        self.requested_digest_words = settings.words
        self.includes_transcript = settings.transcript
        self.title_override = settings.title
        self.title = (
            settings.title
            or (status and status.title)
            or default_title
            or (status.meeting if status else "Meeting")
        )
        self.utterances = view.utterances
        self.segments = view.segments
        ends = [u.end for u in self.utterances] + [segment.end for segment in self.segments]
        self.duration = max(ends, default=0.0)

    @cached_property
    def word_counts(self) -> dict[str, int]:
        """Each speaker's word count, in order of first appearance."""
        counts: Counter[str] = Counter()
        for utterance in self.utterances:
            counts[utterance.speaker] += len(utterance.words)
        return counts

    @property
    def digest_words(self) -> int:
        """The digest's maximum length; 0 disables it."""
        if self.requested_digest_words is not None:
            return self.requested_digest_words
        word_count = sum(self.word_counts.values())
        return min(max(word_count // 10, _MIN_DIGEST_WORDS), _MAX_DIGEST_WORDS)

    @property
    def overview(self) -> str:
        names = [self.view.get_speaker_name(speaker) for speaker in self.word_counts]
        separator = "; " if any("," in name for name in names) else ", "
        speakers = separator.join(names) if len(names) <= 12 else f"{len(names)} speakers"
        total = f"{sum(self.word_counts.values()):,} words"
        return " · ".join(filter(None, (format_timestamp(self.duration), total, speakers)))

    @property
    def notices(self) -> list[str]:
        status = self.view.status
        notices = []
        if status and status.state == "live":
            notices.append("The meeting is still going on, so these minutes will change.")
        if status and not status.english:
            notices.append(NON_ENGLISH_NOTICE)
        return notices

    @cached_property
    def digest(self) -> list[Line]:
        if not self.digest_words:
            return []
        from ...processors.summary.digest import build_digest

        return build_digest(self.view, self.digest_words)

    @property
    def sections(self) -> list[Section]:
        """The non-empty sections that precede the topics."""
        return build_sections(self.view, self.digest)


def get_topic_title(segment: Segment) -> str:
    return segment.title or f"Topic {segment.id + 1}"


def format_topic_heading(number: int, segment: Segment, escape: Callable[[str], str] = str) -> str:
    return f"{number}. {escape(get_topic_title(segment))} ({format_time_range(segment)})"


def format_time_range(segment: Segment) -> str:
    return f"{format_timestamp(segment.start)}\N{EN DASH}{format_timestamp(segment.end)}"
