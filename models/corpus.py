"""Labelled meetings: one JSON file each, optionally gzipped. docs/models.md gives the format."""

import gzip
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..processors.errors import LivegistError
from ..processors.events import MAX_SECONDS, End, Prosody, QuestionType, Record, Tag, Word, Words
from ..processors.text.tokens import parse_token
from .minutes_labels import MinutesLabels, find_minutes_errors, find_minutes_files, read_minutes

# The duration assigned to a word that has no timestamps.
SECONDS_PER_WORD = 0.35
# ICSI's dialogue act for unannotated speech. Question metrics exclude these utterances.
UNLABELLED_ACT = "z"
_ENTITY_INDEX_KEYS = ("utterance", "start", "end")


class LabelledWord(Struct, array_like=True, gc=False):
    word: str
    start: float | None = None
    end: float | None = None
    tag: Tag | None = None
    prosody: Prosody | None = None


class LabelledUtterance(Struct):
    id: int
    speaker: str
    words: list[LabelledWord]
    act: str | None = None
    question: QuestionType | None = None
    text: str | None = None
    asr: str | None = None
    pos: list[str | None] | None = None


class AdjacencyPair(Struct):
    source: int
    target: int


class Topic(Struct):
    start: int
    end: int
    label: str | None = None


class AbstractSentence(Struct):
    text: str
    utterances: list[int] | None = None


class LabelledMeeting(Struct):
    id: str
    layers: set[str]
    utterances: list[LabelledUtterance]
    corpus: str = ""
    unit: str = "dialogue_act"
    links: list[AdjacencyPair] | None = None
    topics: list[Topic] | None = None
    extracts: dict[str, list[int]] | None = None
    abstract: dict[str, list[AbstractSentence] | None] | None = None
    entities: list[dict[str, Any]] | None = None
    minutes: MinutesLabels | None = None

    @property
    def abstract_sentences(self) -> list[AbstractSentence]:
        return [
            sentence for section in (self.abstract or {}).values() for sentence in section or ()
        ]


class AlignedWord(Struct, gc=False):
    """A pipeline input word, aligned to the labelled word at `word_index` of `utterance_id`."""

    speaker: str
    word: Word
    utterance_id: int
    word_index: int

    def replace_word(self, **changes: Any) -> Self:
        return replace(self, word=replace(self.word, **changes))


def find_meetings(locations: Iterable[Path]) -> list[Path]:
    """Expand each directory in `locations` to its meeting files. A file is returned as given."""
    meeting_paths = []
    for location in locations:
        if location.is_file():
            meeting_paths.append(location)
        elif paths := sorted([*location.glob("*.json"), *location.glob("*.json.gz")]):
            meeting_paths += paths
        else:
            raise LivegistError(f"{location} contains no labelled meeting (*.json or *.json.gz)")
    return meeting_paths


def read_meeting(path: Path, minutes_directories: Sequence[Path] = ()) -> LabelledMeeting:
    """A file `<id>.json` in one of `minutes_directories` replaces the meeting's own `minutes`."""
    try:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        meeting = msgspec.json.decode(data.decode("utf-8-sig"), type=LabelledMeeting)
    except (OSError, EOFError, ValueError, msgspec.DecodeError) as error:
        raise LivegistError(f"{path} is not a labelled meeting: {error}") from error
    if message := next(_find_label_errors(meeting), None):
        raise LivegistError(f"{path}: {message}")
    if minutes_paths := find_minutes_files(meeting.id, minutes_directories):
        meeting.minutes = read_minutes(minutes_paths, meeting.id, len(meeting.utterances))
    return meeting


def _find_label_errors(meeting: LabelledMeeting) -> Iterator[str]:
    utterances = meeting.utterances
    if [u.id for u in utterances] != list(range(len(utterances))):
        yield "utterance ids must be consecutive integers from 0"
    for layer in ("links", "topics", "extracts", "abstract", "entities"):
        if layer in meeting.layers and getattr(meeting, layer) is None:
            yield f"the {layer} layer is listed but missing"
    if "asr" in meeting.layers and not any(get_asr_words(u) for u in utterances if u.words):
        yield "the asr layer is listed but missing"
    for entity in meeting.entities or ():
        if "type" not in entity or any(type(entity.get(k)) is not int for k in _ENTITY_INDEX_KEYS):
            yield "an entity requires 'type', and integers for 'utterance', 'start' and 'end'"
    referenced_ids = {
        "a link": [id_ for link in meeting.links or () for id_ in (link.source, link.target)],
        "a topic": [topic.start for topic in meeting.topics or ()],
        "an extract": [id_ for ids in (meeting.extracts or {}).values() for id_ in ids],
        "an entity": [entity["utterance"] for entity in meeting.entities or ()],
        "the abstract": get_cited_ids(meeting.abstract_sentences),
    }
    for label, ids in referenced_ids.items():
        for id_ in ids:
            if not 0 <= id_ < len(utterances):
                yield f"{label} refers to utterance {id_}, which does not exist"
    if meeting.minutes:
        yield from find_minutes_errors(meeting.minutes, meeting.id, len(utterances))
    for utterance in utterances:
        for word in utterance.words:
            if not word.word.strip() or not 0 <= (word.start or 0) <= MAX_SECONDS:
                yield f"utterance {utterance.id} has an empty word, or a start time out of range"


def get_aligned_words(meeting: LabelledMeeting, formatted: bool = False) -> list[AlignedWord]:
    """Return the words by start time, with capitals and punctuation if `formatted`."""
    words: list[AlignedWord] = []
    for utterance in meeting.utterances:
        texts = get_formatted_words(utterance) if formatted else [w.word for w in utterance.words]
        for index, (labelled, text) in enumerate(zip(utterance.words, texts, strict=True)):
            if labelled.start is None or labelled.end is None:
                start = len(words) * SECONDS_PER_WORD
                word = Word(text, start, start + SECONDS_PER_WORD, estimated=True)
            else:
                end = max(labelled.start, labelled.end)
                word = Word(text, labelled.start, end, prosody=labelled.prosody)
            words.append(AlignedWord(utterance.speaker, word, utterance.id, index))
    return sorted(words, key=lambda item: item.word.start)


def get_formatted_words(utterance: LabelledUtterance) -> list[str]:
    texts = (utterance.text or "").split()
    return texts if len(texts) == len(utterance.words) else [w.word for w in utterance.words]


def get_asr_words(utterance: LabelledUtterance) -> list[str]:
    return [
        text for word in (utterance.asr or "").split() if (text := parse_token(word).normalized)
    ]


def get_cited_ids(sentences: Iterable[AbstractSentence]) -> list[int]:
    return [id_ for sentence in sentences for id_ in sentence.utterances or ()]


def to_records(meeting_id: str, words: Iterable[AlignedWord]) -> Iterator[Record]:
    for seq, (speaker, turn) in enumerate(groupby(words, lambda item: item.speaker)):
        yield Words(meeting=meeting_id, speaker=speaker, seq=seq, words=tuple(w.word for w in turn))
    yield End(meeting=meeting_id)
