"""Captions: the recognised words that the pipeline has not yet emitted as utterances."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from ....processors.events import Utterance, Word, Words
from ....processors.redaction.captions import CaptionRedactor
from ..messages import Caption

MAX_CAPTION_WORDS = 200


@dataclass
class _SpeakerState:
    words: list[Word] = field(default_factory=list)
    interim: str = ""
    # The latest (start, end) seen. Kafka can deliver a batch twice, or after its utterance.
    watermark: tuple[float, float] = (-1.0, -1.0)


class CaptionTracker:
    def __init__(
        self,
        meeting: str,
        on_change: Callable[[Caption], None],
        redacted_kinds: Collection[str],
    ) -> None:
        self._redactor = CaptionRedactor(redacted_kinds)
        self._meeting, self._on_change = meeting, on_change
        self._speakers: defaultdict[str, _SpeakerState] = defaultdict(_SpeakerState)

    def add_words(self, record: Words) -> None:
        state = self._speakers[record.speaker]
        if new_words := [word for word in record.words if (word.start, word.end) > state.watermark]:
            self._redactor.add_words(record.speaker, new_words)
            state.words = [*state.words, *new_words][-MAX_CAPTION_WORDS:]
            state.watermark, state.interim = max((word.start, word.end) for word in new_words), ""
            self._on_change(self._build_caption(record.speaker))

    def mask_interim(self, speaker: str, interim: str) -> str:
        """A hypothesis has no times, so it is assumed to follow the meeting's last word."""
        start = max((state.watermark[1] for state in self._speakers.values()), default=0.0)
        return self._redactor.mask_interim(speaker, interim, max(start, 0.0))

    def set_interim(self, speaker: str, interim: str) -> None:
        interim = self.mask_interim(speaker, interim)
        if interim != self._speakers[speaker].interim:
            self._speakers[speaker].interim = interim
            self._on_change(self._build_caption(speaker))

    def remove_utterance(self, utterance: Utterance) -> None:
        state = self._speakers[utterance.speaker]
        last_span = max((word.start, word.end) for word in utterance.words)
        state.watermark = max(state.watermark, last_span)
        remaining = [word for word in state.words if (word.start, word.end) > last_span]
        if len(remaining) != len(state.words):
            state.words = remaining
            self._on_change(self._build_caption(utterance.speaker))

    def get_current(self) -> list[Caption]:
        return [
            self._build_caption(speaker)
            for speaker, state in self._speakers.items()
            if state.words or state.interim
        ]

    def _build_caption(self, speaker: str) -> Caption:
        state = self._speakers[speaker]
        end = max(state.watermark[1], 0.0)
        return Caption(
            meeting=self._meeting,
            speaker=speaker,
            start=state.words[0].start if state.words else end,
            end=end,
            text=self._redactor.format_words(state.words),
            interim=state.interim,
        )
