"""Simulates a live meeting one second at a time, and records the pipeline's output and latency."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import groupby

from ...processors.discourse.window import DiscourseScores
from ...processors.events import End, Event, Record, Segment, Silence, Tag, Word, Words
from ...processors.pipeline import Pipeline
from ...processors.settings import Settings
from ...processors.summary.candidates import Candidate
from ...processors.text_models import TextModels, UtteranceFeatures
from ...processors.utterances.ordering import IDLE_SECONDS
from ...processors.view import MeetingView
from ..corpus import AlignedWord
from ..inference.proxy import ModelsProxy

_MEETING_ID = "evaluation"


class _FeatureRecorder(ModelsProxy):
    def __init__(self, models: TextModels) -> None:
        super().__init__(models)
        self.features: list[UtteranceFeatures] = []

    def encode_utterance(
        self, utterance: UtteranceFeatures, context_features: Sequence[float]
    ) -> bytes:
        self.features.append(utterance)
        return super().encode_utterance(utterance, context_features)


class _InstrumentedPipeline(Pipeline):
    """Exposes every summary candidate, and queues each once it is eligible for the extract."""

    def __init__(self, settings: Settings, models: TextModels) -> None:
        super().__init__(_MEETING_ID, settings, models)
        self.candidates: list[Candidate] = []
        self.eligible: list[Candidate] = []
        self._awaiting_link: list[Candidate] = []

    def _score_utterances(self) -> DiscourseScores:
        state = self._state
        new = [state.summarizer.pool[i] for i in range(len(self.candidates), state.utterance_count)]
        self.candidates += new
        unresolved, pending_ids = [*self._awaiting_link, *new], state.linker.pending_ids
        self.eligible += [c for c in unresolved if c.text and c.id not in pending_ids]
        self._awaiting_link = [c for c in unresolved if c.id in pending_ids]
        return super()._score_utterances()


class LiveSimulation:
    """One pipeline run. Word indices refer to `words`, and utterance ids are the pipeline's."""

    def __init__(
        self, words: Sequence[AlignedWord], settings: Settings, models: TextModels
    ) -> None:
        self.words = words
        self.view = MeetingView()
        self.withdrawn_count = 0
        self.extract_delays: list[float] = []
        self._extracts: dict[int, set[int]] = {}
        self._close_times: dict[int, float] = {}
        recorder = _FeatureRecorder(models)
        pipeline = _InstrumentedPipeline(settings, recorder)
        for now, record in _generate_live_records(words):
            if events := pipeline.push(record):
                self._apply_events(events, now)
            while pipeline.eligible:
                self.extract_delays.append(max(0.0, now - pipeline.eligible.pop().end))
        self.features = recorder.features
        self.saliences = [candidate.salience for candidate in pipeline.candidates]
        self.utterances, self.segments = self.view.utterances, self.view.segments
        self.cut_delays = [self._close_times[s.id - 1] - s.start for s in self.segments[1:]]
        self.word_indices, self.tags = self._align_words()
        self.extract_ids = [line.utterance for segment in self.segments for line in segment.extract]
        self.extract_word_indices = [i for id_ in self.extract_ids for i in self.word_indices[id_]]

    def _apply_events(self, events: Sequence[Event], now: float) -> None:
        """A line that moves to another segment does not count as withdrawn."""
        previous_ids: set[int] = set()
        current_ids: set[int] = set()
        for event in events:
            self.view.apply(event)
        for id_, segment in {e.id: e for e in events if isinstance(e, Segment)}.items():
            previous_ids |= self._extracts.get(id_, set())
            self._extracts[id_] = {line.utterance for line in segment.extract}
            current_ids |= self._extracts[id_]
            if segment.final:
                self._close_times[id_] = now
        self.withdrawn_count += len(previous_ids - current_ids)

    def _align_words(self) -> tuple[dict[int, list[int]], list[Tag]]:
        """Return each utterance's word indices and each word's tag, matched in speaker order."""
        queues: dict[str, deque[int]] = defaultdict(deque)
        for index, item in enumerate(self.words):
            queues[item.speaker].append(index)
        word_indices: dict[int, list[int]] = {}
        tags: dict[int, Tag] = {}
        for utterance in self.utterances:
            indices = [queues[utterance.speaker].popleft() for _ in utterance.words]
            word_indices[utterance.id] = indices
            tags.update(zip(indices, (word.tag for word in utterance.words), strict=True))
        return word_indices, [tags[index] for index in range(len(self.words))]


def _generate_live_records(words: Sequence[AlignedWord]) -> Iterator[tuple[float, Record]]:
    """Yield each record with the meeting time at which a zero-latency recogniser sends it."""
    now = 0
    for second, items in groupby(words, lambda item: int(item.word.start) + 1):
        for time in range(now + 1, min(second, now + IDLE_SECONDS)):
            yield time, Silence(meeting=_MEETING_ID, speaker=_MEETING_ID, until=time)
        now = second
        batches: dict[str, list[Word]] = defaultdict(list)
        for item in items:
            batches[item.speaker].append(item.word)
        for speaker, batch in batches.items():
            yield now, Words(meeting=_MEETING_ID, speaker=speaker, words=tuple(batch))
        yield now, Silence(meeting=_MEETING_ID, speaker=_MEETING_ID, until=now)
    yield now, End(meeting=_MEETING_ID)
