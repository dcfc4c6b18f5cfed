"""The intermediate representation that every transcript parser returns."""

from msgspec import Struct

from ...processors.errors import LivegistError
from ...processors.events import Word

# The speaker of a file that has no labels, and of unlabelled passages in a file that has some.
DEFAULT_SPEAKER = "Speaker"
UNKNOWN_SPEAKER = "Unknown speaker"
TRUNCATION_NOTICE = "the file is truncated; its incomplete last entry is skipped"
# Longer word durations indicate that the timestamps are not in seconds.
MAX_WORD_SECONDS = 30

type SpeakerWord = tuple[str, Word]


class Passage(Struct, gc=False):
    """A span of one speaker's text, with the times that the file gives for it.

    `is_timed_word` marks a single word with a measured start and end. A passage with empty
    `text` only carries a timestamp.
    """

    speaker: str | None
    text: str
    start: float | None = None
    end: float | None = None
    is_timed_word: bool = False


class Transcript(Struct):
    """A file's passages in file order. `notices` report the parser's assumptions.

    Sound annotations, such as `[Music]`, are removed unless `verbatim` is set.
    """

    passages: list[Passage]
    title: str | None = None
    notices: list[str] = []
    verbatim: bool = False


class TimedTranscript(Struct):
    """A file's words with their times, its title, and its speakers' display names."""

    words: list[SpeakerWord]
    title: str | None = None
    names: dict[str, str] = {}


class UnsupportedFormatError(LivegistError):
    """The file is not a transcript. A malformed transcript raises plain `LivegistError`."""
