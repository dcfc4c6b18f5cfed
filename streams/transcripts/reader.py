"""Reads a transcript of any format, and batches its words into a meeting's records."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count, groupby

from ...processors.errors import LivegistError
from ...processors.events import Words
from ..callbacks import NoticeCallback
from ..runtime import batching
from .formats.report import parse_report
from .formats.word_lines import parse_word_lines
from .limits import validate_size, validate_speaker_count
from .model import MAX_WORD_SECONDS, SpeakerWord, TimedTranscript

_MAX_BATCH_WORDS = 50


def read_transcript(data: bytes, on_notice: NoticeCallback = lambda _: None) -> TimedTranscript:
    validate_size(data)
    transcript, verbatim = _parse_native(data), True
    if transcript is None:
        # Imported lazily: the native formats need neither chardet nor the other parsers.
        from .alignment import align_words
        from .formats.detection import decode_text, parse_transcript

        text = decode_text(data)
        transcript = _parse_native(text.strip())
        if transcript is None:
            parsed = parse_transcript(text)
            transcript = TimedTranscript(align_words(parsed.passages), parsed.title)
            verbatim = parsed.verbatim
            for notice in parsed.notices:
                on_notice(notice)
    words = transcript.words
    if not words:
        raise LivegistError("the transcript contains no speech")
    if sum(word.end - word.start > MAX_WORD_SECONDS for _, word in words) > max(len(words) / 2, 3):
        raise LivegistError(f"most words last over {MAX_WORD_SECONDS} s; times must be in seconds")
    word_counts = Counter(speaker for speaker, _ in words)
    validate_speaker_count(word_counts)
    aliases = _find_speaker_aliases(word_counts)
    if aliases and verbatim:
        on_notice("speakers {!r} and {!r} are similar but not merged".format(*aliases.popitem()))
    elif aliases:
        transcript.words = [(aliases.get(speaker, speaker), word) for speaker, word in words]
    return transcript


def _parse_native(data: bytes | str) -> TimedTranscript | None:
    """Parse word JSON Lines or a report, whose words are used unchanged."""
    words = parse_word_lines(data)
    return parse_report(data) if words is None else TimedTranscript(words)


def _find_speaker_aliases(word_counts: Counter[str]) -> dict[str, str]:
    """Map each variant spelling of a name to its most frequent spelling."""
    canonical: dict[str, str] = {}
    for name, _ in word_counts.most_common():
        canonical.setdefault(_normalize_name(name), name)
    spellings = {name: canonical[_normalize_name(name)] for name in word_counts}
    return {name: spelling for name, spelling in spellings.items() if spelling != name}


def _normalize_name(name: str) -> str:
    """One-letter labels keep their case, since a recogniser may distinguish `a` from `A`."""
    normalized = " ".join(unicodedata.normalize("NFKC", name).split()).rstrip(".")
    return normalized.casefold() if len(normalized) > 1 else normalized


def batch_words(words: Iterable[SpeakerWord], meeting: str) -> Iterator[Words]:
    """Stable-sort `words` by start time, and batch each run of one speaker's words."""
    sequence_numbers = count()
    ordered = sorted(words, key=lambda pair: pair[1].start)
    for speaker, run in groupby(ordered, key=lambda pair: pair[0]):
        yield from batching.batch_words(
            meeting,
            speaker,
            [word for _, word in run],
            max_words=_MAX_BATCH_WORDS,
            max_seconds=batching.LIVE_BATCH_SECONDS,
            sequence_numbers=sequence_numbers,
        )
