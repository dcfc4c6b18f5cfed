"""One meeting's state machine: records in, events out. `_run_stages` lists the stages in order."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from .discourse.window import DiscourseScores, DiscourseWindow
from .errors import LivegistError
from .events import (
    MAX_SPEAKERS,
    Describe,
    End,
    Event,
    Leave,
    Link,
    Record,
    Silence,
    Status,
    Words,
)
from .linking.linker import Linker
from .notes.calls import CallSummary
from .notes.detector import NoteDetector
from .selector.window import SelectorWindow
from .settings import Settings
from .summary.candidates import add_candidate, merge_regions
from .summary.relevance import update_saliences
from .summary.summarizer import Summarizer
from .text_models import SELECTOR_NAMES, TextModels
from .topics.headings import score_title_words
from .topics.segmentation import TopicSegmenter
from .utterances.ordering import Frame
from .utterances.redacting_buffer import RedactingBuffer
from .utterances.segmentation import Span, UtteranceSegmenter
from .utterances.tagging import Tagger

SNAPSHOT_VERSION = 1
# The summary is updated at this interval of meeting time, or after this many utterances.
UPDATE_SECONDS = 5
UPDATE_UTTERANCES = 12
# The interval when there is nothing new to quote, so that only notes and boundaries can change.
IDLE_UPDATE_SECONDS = 10
STATUS_SECONDS = 30
_END_TIME = math.inf


class PipelineState(Struct):
    """A snapshot's content. `name=` here and in each stage gives a field's key in the snapshot."""

    reorder_buffer: RedactingBuffer = field(default_factory=RedactingBuffer, name="sequencer")
    segmenter: UtteranceSegmenter = field(default_factory=UtteranceSegmenter)
    linker: Linker = field(default_factory=Linker)
    discourse: DiscourseWindow = field(default_factory=DiscourseWindow)
    topic_segmenter: TopicSegmenter = field(default_factory=TopicSegmenter, name="cutter")
    note_detector: NoteDetector = field(default_factory=NoteDetector, name="note_taker")
    summarizer: Summarizer = field(default_factory=Summarizer)
    selector: SelectorWindow = field(default_factory=SelectorWindow)
    call: CallSummary = field(default_factory=CallSummary)
    title: str | None = None
    names: dict[str, str] = {}
    ended: bool = False
    has_new_content: bool = field(default=False, name="news")
    duration: float = 0.0
    utterance_count: int = field(default=0, name="utterances")
    link_count: int = field(default=0, name="links")
    note_count: int = field(default=0, name="notes")
    status_count: int = field(default=0, name="statuses")
    status_due: float = 0.0


class Pipeline:
    def __init__(
        self, meeting: str, settings: Settings, models: TextModels, snapshot: bytes | None = None
    ) -> None:
        self._meeting, self._settings, self._models = meeting, settings, models
        self._tagger = Tagger(meeting, models, settings)
        self._state = PipelineState() if snapshot is None else _decode_snapshot(snapshot, models)
        self._events: list[Event] = []

    @property
    def ended(self) -> bool:
        return self._state.ended

    @property
    def clock(self) -> float:
        """The latest meeting time in the log."""
        return self._state.reorder_buffer.clock

    @property
    def late_words(self) -> int:
        return self._state.reorder_buffer.late_words

    @property
    def has_undecided_digits(self) -> bool:
        """Whether a snapshot would have digits that may yet prove to be part of a card."""
        return bool(self._state.reorder_buffer.redactor.cards.get_holds())

    def create_snapshot(self) -> bytes:
        self._state.note_count = self._state.note_detector.registry.note_count
        return msgspec.msgpack.encode((SNAPSHOT_VERSION, self._state))

    def push(self, record: Record) -> list[Event]:
        """Process the log's next record, and return the events that it causes."""
        state, buffer = self._state, self._state.reorder_buffer
        self._events, kinds = [], self._settings.redacted_kinds
        match record:
            case Words() if record.words and buffer.redact_batch(record, kinds):
                if state.ended:
                    state.ended, state.status_due = False, 0.0
            case Silence() if not state.ended:
                buffer.add_silence(record)
            case Leave():
                buffer.remove_speaker(record.speaker)
            case Describe():
                self._update_metadata(record)
            case End() if not state.ended:
                self._end_meeting()
        if not state.ended:
            self._run_stages(buffer.pop_ready_frames())
        if buffer.clock >= state.status_due:
            self._emit_status()
        return self._events

    def _run_stages(self, frames: Iterable[Frame]) -> None:
        """The whole pipeline, in order. `frames` holds the masked, sorted words by second."""
        for now, words in frames:
            spans = self._state.segmenter.process_frame(now, words, self._models, self._settings)
            for batch, watermark in self._batch_spans(spans, now):
                self._tag_utterances(batch)
                self._link_questions(watermark)
                if self._is_update_due(now):
                    scores = self._score_utterances()
                    self._detect_notes(scores, now)
                    self._segment_topics(scores, now)
                    self._update_extract(now)

    def _batch_spans(self, spans: list[Span], now: float) -> Iterator[tuple[list[Span], float]]:
        """Split `spans` wherever UPDATE_UTTERANCES is reached. Each batch has its watermark."""
        while len(spans) >= (count := UPDATE_UTTERANCES - self._state.discourse.unscored_count):
            batch, spans = spans[:count], spans[count:]
            yield batch, min(word.start for word in batch[-1].words)
        yield spans, self._state.segmenter.get_watermark(now)

    def _tag_utterances(self, spans: Iterable[Span]) -> None:
        """Tag disfluencies and questions, and add each utterance to the later stages."""
        state = self._state
        for span in spans:
            speakers = state.discourse.conversation.speakers
            tagged = self._tagger.tag_span(span, state.utterance_count, speakers)
            features = tagged.features
            state.utterance_count += 1
            if features.terms or not state.summarizer.segment.extract_ids:
                state.has_new_content = True
            state.duration = max(state.duration, features.end)
            if features.english:
                score = round(self._models.embed_text(features.text).salience, 3)
                tagged = tagged._replace(utterance=replace(tagged.utterance, score=score))
            self._events.append(tagged.utterance)
            state.linker.add_utterance(tagged, self._settings)
            state.discourse.add_utterance(features, self._models)
            if self._settings.ranker in SELECTOR_NAMES:
                state.selector.add_utterance(features, tagged.utterance)
            add_candidate(
                state.summarizer.pool, features, score_title_words(features, speakers, self._models)
            )

    def _link_questions(self, watermark: float) -> None:
        state, meeting, pool = self._state, self._meeting, self._state.summarizer.pool
        results = state.linker.resolve_questions(watermark, self._models, self._settings)
        for question, answer, unanswered, revised in results:
            state.has_new_content = True
            if revised:
                self._events.append(revised)
                pool[question].text = revised.text
            if answer:
                link = Link(meeting=meeting, id=state.link_count, question=question, answer=answer)
                state.link_count += 1
                self._events.append(link)
                merge_regions(pool, question, answer)
            elif unanswered and pool[question].role == "statement":
                pool[question].role, pool[question].unanswered = "question", True

    def _is_update_due(self, now: float) -> bool:
        state = self._state
        if now == _END_TIME:
            return bool(state.summarizer.pool) or state.summarizer.segment.start is not None
        interval = UPDATE_SECONDS if state.has_new_content else IDLE_UPDATE_SECONDS
        is_periodic = now % interval == 0 and state.topic_segmenter.next_id < state.utterance_count
        return is_periodic or state.discourse.unscored_count >= UPDATE_UTTERANCES

    def _score_utterances(self) -> DiscourseScores:
        """Run the context models. A salience is final once the note detector has passed it."""
        state, start_id = self._state, self._state.note_detector.next_id
        state.has_new_content = False
        scores = state.discourse.compute_scores(self._models)
        update_saliences(state.summarizer.pool, scores, start_id, state.segmenter.language.english)
        # With `ranker` "logistic" or "svm", Zhu and Penn's selector replaces the salience.
        overrides = state.selector.compute_saliences(start_id, self._models, self._settings)
        for id_, salience in overrides:
            state.summarizer.pool[id_].salience = salience
        return scores

    def _detect_notes(self, scores: DiscourseScores, now: float) -> None:
        state, pool = self._state, self._state.summarizer.pool
        stop_id = min(state.linker.pending_ids, default=state.utterance_count)
        ready_ids = state.note_detector.pop_ready_ids(scores, now, stop_id)
        for id_ in ready_ids:
            state.summarizer.budget.record_utterance(pool[id_].salience, pool[id_].word_count)
        detector = state.note_detector
        if not state.segmenter.language.english:
            self._events += detector.detect_unanswered(self._meeting, ready_ids, pool)
            return
        self._events += detector.detect_notes(self._meeting, ready_ids, scores, pool, self._models)
        if state.call.update_passages(ready_ids, scores, pool):
            state.status_due = 0.0

    def _segment_topics(self, scores: DiscourseScores, now: float) -> None:
        topics, summarizer = self._state.topic_segmenter, self._state.summarizer
        stop_id, settings = self._state.note_detector.next_id, self._get_summary_settings()
        english = self._state.segmenter.language.english
        for id_ in topics.find_boundaries(scores, now, stop_id, summarizer.can_split, english):
            self._events.append(summarizer.close_segment(self._meeting, id_, False, settings))
        summarizer.commit_utterances(topics.next_id, settings)

    def _update_extract(self, now: float) -> None:
        state, summarizer, meeting = self._state, self._state.summarizer, self._meeting
        settings, stop_id = self._get_summary_settings(), state.utterance_count
        if now == _END_TIME:
            self._events.append(summarizer.close_segment(meeting, stop_id, True, settings))
        elif segment := summarizer.update_segment(meeting, state.linker.pending_ids, settings):
            self._events.append(segment)

    def _get_summary_settings(self) -> Settings:
        """Learned salience is valid only for English."""
        english = self._state.segmenter.language.english
        return self._settings if english else replace(self._settings, ranker="mmr")

    def _update_metadata(self, record: Describe) -> None:
        state = self._state
        names = state.names | record.names
        if len(names) > MAX_SPEAKERS:
            raise LivegistError(f"a meeting can name at most {MAX_SPEAKERS} speakers")
        state.title, state.names, state.status_due = record.title or state.title, names, 0.0

    def _end_meeting(self) -> None:
        state, buffer = self._state, self._state.reorder_buffer
        frames = chain(buffer.pop_all_frames(), buffer.iter_trailing_frames(), [(_END_TIME, [])])
        self._run_stages(frames)
        state.linker, state.discourse = Linker(), DiscourseWindow(next_id=state.utterance_count)
        state.topic_segmenter = TopicSegmenter(next_id=state.utterance_count)
        state.ended, state.status_due = True, 0.0

    def _emit_status(self) -> None:
        state, registry = self._state, self._state.note_detector.registry
        status = Status(
            meeting=self._meeting,
            id=0,
            revision=state.status_count,
            state="ended" if state.ended else "live",
            title=state.title,
            names=state.names,
            english=state.segmenter.language.english,
            duration=state.duration if state.ended else max(state.duration, self.clock),
            words=state.reorder_buffer.word_count,
            late_words=self.late_words,
            utterances=state.utterance_count,
            links=state.link_count,
            segments=state.summarizer.closed_count + (state.summarizer.segment.revision > 0),
            notes=registry.note_count,
            suggestions=registry.suggestion_count,
            reason=state.call.reason.lines,
            outcome=state.call.outcome.lines,
        )
        self._events.append(status)
        state.status_count += 1
        state.status_due = self.clock + STATUS_SECONDS


def _decode_snapshot(snapshot: bytes, models: TextModels) -> PipelineState:
    """A snapshot from before the minutes model has no note registry and no embeddings."""
    try:
        version, body = msgspec.msgpack.decode(snapshot, type=tuple[int, msgspec.Raw])
        if version != SNAPSHOT_VERSION:
            raise LivegistError(f"the snapshot has format {version}, from a newer livegist")
        state = msgspec.msgpack.decode(body, type=PipelineState)
    except msgspec.DecodeError as error:
        raise LivegistError(f"the snapshot is damaged: {error}") from error
    state.note_detector.registry.note_count = state.note_count
    if len(state.discourse.embeddings) != len(state.discourse.rows):
        texts = {id_: candidate.text for id_, candidate in state.summarizer.pool.items()}
        state.discourse.compute_embeddings(texts, models)
    return state
