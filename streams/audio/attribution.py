"""Assigns a speaker and prosodic features to recognised words."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ...processors.events import MAX_NAME_LENGTH, Word
from ..diarization.diarizer import Diarizer, Passage
from ..diarization.prosody import ProsodyExtractor
from .samples import SAMPLE_RATE, Samples

type SpeakerWord = tuple[str, Word]

# This much speech at the start of a recording is clustered before any of it is labelled.
LOOKAHEAD_SECONDS = 60


def format_speaker_label(index: int, stream_name: str = "") -> str:
    prefix = f"{stream_name[: MAX_NAME_LENGTH - 20]} " if stream_name else ""
    return f"{prefix}Speaker {index + 1}"


class SpeakerAttributor:
    """Processes one track. If `speaker` is None, the track is a mix and is diarized."""

    def __init__(
        self, speaker: str | None, speaker_count: int | None, stream_name: str = ""
    ) -> None:
        self.first_speaker = speaker or format_speaker_label(0, stream_name)
        self._stream_name = stream_name
        self._prosody = ProsodyExtractor()
        self._diarizer = Diarizer(speaker_count) if speaker is None and speaker_count != 1 else None

    def attribute_words(
        self, samples: Samples, offset: float, words: list[Word]
    ) -> list[SpeakerWord]:
        """`samples` contain the words and start at `offset` seconds."""
        return self.attribute_passages([(samples, offset, words)])

    def attribute_passages(
        self, passages: Sequence[Passage], is_complete: bool = False
    ) -> list[SpeakerWord]:
        """Diarize the passages jointly. `is_complete` means that they are the entire track."""
        labels = [[self.first_speaker] * len(words) for _, _, words in passages]
        if self._diarizer:
            labels = [
                [format_speaker_label(index, self._stream_name) for index in indices]
                for indices in self._diarizer.assign_speakers_jointly(passages, is_complete)
            ]
        return [
            pair
            for passage, speakers in zip(passages, labels, strict=True)
            for pair in zip(speakers, self._prosody.annotate_words(*passage, speakers), strict=True)
        ]


class RecordingAttributor:
    """Processes one track of a file, and delays a mix until its opening can be diarized jointly."""

    def __init__(self, speaker: str | None, speaker_count: int | None) -> None:
        self._attributor = SpeakerAttributor(speaker, speaker_count)
        self._is_buffering = speaker is None and speaker_count != 1
        self._opening: list[Passage] = []

    def push(self, passage: Passage) -> list[SpeakerWord]:
        if not self._is_buffering:
            return self._attributor.attribute_passages([passage])
        self._opening.append(passage)
        if sum(len(samples) for samples, _, _ in self._opening) < LOOKAHEAD_SECONDS * SAMPLE_RATE:
            return []
        opening, self._opening, self._is_buffering = self._opening, [], False
        return self._attributor.attribute_passages(opening)

    def flush(self) -> list[SpeakerWord]:
        opening, self._opening = self._opening, []
        return self._attributor.attribute_passages(opening, is_complete=True)


def group_by_speaker(words: list[SpeakerWord]) -> Iterator[tuple[str, tuple[Word, ...]]]:
    for speaker, run in groupby(words, key=lambda item: item[0]):
        yield speaker, tuple(word for _, word in run)
