"""Generates training examples by running the pipeline's stages on a noisy copy of a meeting.

A network is therefore trained on exactly the windows that it receives at inference time.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...processors.discourse.context import ConversationContext
from ...processors.discourse.window import WINDOW_SIZE
from ...processors.events import Words
from ...processors.linking.answers import MAX_SEARCH_UTTERANCES, find_search_window
from ...processors.linking.linker import CONTEXT_UTTERANCES
from ...processors.settings import Settings
from ...processors.text_models import (
    DiscourseLabel,
    LinkLabel,
    Scores,
    TextModels,
    UtteranceFeatures,
    WordLabel,
    WordWindow,
)
from ...processors.topics.segmentation import NEIGHBORHOOD_SECONDS
from ...processors.utterances.ordering import ReorderBuffer
from ...processors.utterances.questions import CANDIDATE_LOGIT
from ...processors.utterances.segmentation import LONG_PAUSE_SECONDS, Span, UtteranceSegmenter
from ...processors.utterances.tagging import Tagger
from ..corpus import AlignedWord, LabelledMeeting, get_aligned_words, read_meeting, to_records
from ..inference.loader import OnnxTextModels
from ..inference.proxy import ModelsProxy
from ..inference.utterance_features import encode_discourse_row, encode_link_rows
from ..noise import NoiseProfile, simulate_asr
from ..reference import Reference, align_utterances
from .labels import UNKNOWN, build_distillation_labels, build_utterance_labels, build_word_labels
from .storage import Dataset, Example, stack_examples

NOISE_PROFILES = (
    NoiseProfile(),
    NoiseProfile(word_error_rate=0.12, filler_drop_rate=0.6, jitter=True),
    NoiseProfile(word_error_rate=0.06, filler_drop_rate=0.85, jitter=True, formatted=True),
    NoiseProfile(),
    NoiseProfile(word_error_rate=0.3, filler_drop_rate=0.6, jitter=True),
    NoiseProfile(word_error_rate=0.03, filler_drop_rate=0.5, formatted=True, estimated=True),
    NoiseProfile(word_error_rate=0.05, jitter=True),
)
# The discourse model also segments other languages, so this profile uses language="other".
_NON_ENGLISH_PROFILE = NOISE_PROFILES[-1]
_ENGLISH, _NON_ENGLISH = Settings(language="english"), Settings(language="other")

_get_models = cache(OnnxTextModels)


class NoisyCopy(NamedTuple):
    """One augmented copy of the meeting at `path`. `seed` also selects the noise profile."""

    path: Path
    seed: int
    model_directory: Path
    soft_label_directory: Path | None

    @property
    def noise(self) -> NoiseProfile:
        return NOISE_PROFILES[self.seed % len(NOISE_PROFILES)]


class _WindowRecorder(ModelsProxy):
    """Records the word windows. The segmenter's choice of windows is independent of the scores."""

    def __init__(self, models: TextModels) -> None:
        super().__init__(models)
        self.windows: list[WordWindow] = []

    def score_words(self, window: WordWindow) -> Scores:
        self.windows.append(window)
        return np.ones((len(window.words), len(WordLabel)), np.float32)


def encode_speaker_tracks(
    meeting: LabelledMeeting, models: OnnxTextModels
) -> tuple[list[AlignedWord], NDArray[np.int32]]:
    """Return the words sorted by speaker, and the word model's feature row for each."""
    words = get_aligned_words(meeting)
    contexts = {id(c.word): c for window in _record_windows(words, models) for c in window.words}
    words.sort(key=lambda item: item.speaker)
    window = WordWindow([contexts[id(item.word)] for item in words], LONG_PAUSE_SECONDS, 0, False)
    return words, models.encoder.encode_window(window)


def get_soft_label_path(directory: Path, meeting: LabelledMeeting) -> Path:
    """The name is a content hash, because meeting ids need not be unique or valid file names."""
    return directory / f"{sha256(msgspec.json.encode(meeting.utterances)).hexdigest()}.npy"


def build_word_datasets(copy: NoisyCopy) -> dict[str, Dataset]:
    meeting = read_meeting(copy.path)
    words, models = simulate_asr(meeting, copy.noise, copy.seed), _get_models(copy.model_directory)
    directory = copy.soft_label_directory
    if directory and (path := get_soft_label_path(directory, meeting)).exists():
        labels = build_distillation_labels(meeting, words, np.load(path), copy.noise.formatted)
    else:
        labels = build_word_labels(meeting, words)
    indices = {id(item.word): index for index, item in enumerate(words)}
    examples = (
        (models.encoder.encode_window(window), labels[[indices[id(c.word)] for c in window.words]])
        for window in _record_windows(words, models)
    )
    return {"words": stack_examples(examples)}


def build_utterance_datasets(copy: NoisyCopy) -> dict[str, Dataset]:
    meeting = read_meeting(copy.path)
    if meeting.layers.isdisjoint(("links", "topics", "extracts")):
        return {"links": {}, "discourse": {}}
    words, models = simulate_asr(meeting, copy.noise, copy.seed), _get_models(copy.model_directory)
    settings = _NON_ENGLISH if copy.noise is _NON_ENGLISH_PROFILE else _ENGLISH
    utterances, sources = segment_utterances(words, models, settings)
    # For each predicted utterance, `overlaps` counts its words by reference utterance.
    overlaps = [Counter(ids) for ids in sources]
    discourse_examples = _build_discourse_examples(meeting, utterances, overlaps, copy.seed)
    return {
        "links": stack_examples(_build_link_examples(meeting, utterances, overlaps)),
        "discourse": stack_examples(discourse_examples),
    }


def segment_utterances(
    words: Sequence[AlignedWord], models: TextModels, settings: Settings = _ENGLISH
) -> tuple[list[UtteranceFeatures], list[list[int]]]:
    """Return the pipeline's utterances, and for each the reference utterance id of every word."""
    tagger = Tagger("training", models, settings)
    reference_ids = {id(item.word): item.utterance_id for item in words}
    spans = list(_segment_words(words, models, settings))
    return (
        [tagger.tag_span(span, index).features for index, span in enumerate(spans)],
        [[reference_ids[id(word)] for word in span.words] for span in spans],
    )


def _record_windows(words: Sequence[AlignedWord], models: TextModels) -> list[WordWindow]:
    recorder = _WindowRecorder(models)
    for _ in _segment_words(words, recorder, _ENGLISH):
        pass
    return recorder.windows


def _segment_words(
    words: Sequence[AlignedWord], models: TextModels, settings: Settings
) -> Iterator[Span]:
    buffer, segmenter = ReorderBuffer(), UtteranceSegmenter()
    for record in to_records("training", words):
        accepted = isinstance(record, Words) and buffer.add_batch(record)
        for now, frame in buffer.pop_ready_frames() if accepted else buffer.pop_all_frames():
            yield from segmenter.process_frame(now, frame, models, settings)
    yield from segmenter.flush(models, settings)


def _build_link_examples(
    meeting: LabelledMeeting,
    utterances: Sequence[UtteranceFeatures],
    overlaps: Sequence[Counter[int]],
) -> Iterator[Example]:
    if "links" not in meeting.layers:
        return
    is_question = build_utterance_labels(meeting)[:, WordLabel.QUESTION]
    aligned = align_utterances(enumerate(overlaps))
    answers: dict[int, set[int]] = {aligned[i]: set() for i in aligned if is_question[i] == 1}
    for link in meeting.links or ():
        if is_question[link.source] == 1 and {link.source, link.target} <= aligned.keys():
            answers[aligned[link.source]].add(aligned[link.target])
    for index, question in enumerate(utterances):
        if not question.text or question.logits[WordLabel.QUESTION] <= CANDIDATE_LOGIT:
            continue
        if is_question[next(iter(overlaps[index]))] == UNKNOWN:
            continue
        before = utterances[max(0, index - CONTEXT_UTTERANCES) : index]
        following = utterances[index + 1 : index + 2 + MAX_SEARCH_UTTERANCES]
        after = find_search_window(question, following, _ENGLISH).utterances
        is_answer = [
            u.id in answers.get(index, ()) and u.speaker != question.speaker for u in after
        ]
        labels = np.full((len(before) + 1 + len(after), len(LinkLabel)), UNKNOWN, np.float16)
        labels[len(before), LinkLabel.QUESTION] = index in answers
        labels[len(before), LinkLabel.ANSWERED] = any(is_answer)
        labels[len(before) + 1 :, LinkLabel.ANSWER] = is_answer
        yield encode_link_rows([*before, question, *after], len(before)), labels


def _build_discourse_examples(
    meeting: LabelledMeeting,
    utterances: Sequence[UtteranceFeatures],
    overlaps: Sequence[Counter[int]],
    seed: int,
) -> Iterator[Example]:
    """The last label column is each utterance's word count, which weights the loss."""
    if not (meeting.topics or meeting.extracts):
        return
    context = ConversationContext()
    rows = np.array([encode_discourse_row(u, context.add_utterance(u)) for u in utterances])
    labels = np.full((len(utterances), len(DiscourseLabel) + 1), UNKNOWN, np.float16)
    labels[:, -1] = [utterance.word_count for utterance in utterances]
    reference_labels = build_utterance_labels(meeting)
    names = ("SALIENT", "DECISION", "ACTION", "CITED")
    targets = reference_labels[:, [WordLabel[name] for name in names]]
    labels[:, [DiscourseLabel[name] for name in names]] = [
        np.average(targets[list(overlap)], 0, list(overlap.values())) for overlap in overlaps
    ]
    if meeting.topics:
        starts = [utterance.start for utterance in utterances]
        labels[:, [DiscourseLabel.OPENS_TOPIC, DiscourseLabel.NEAR_CUT]] = 0
        for boundary in Reference(meeting).topic_boundaries:
            first_index = min(bisect_left(starts, boundary - 0.2), len(starts) - 1)
            labels[first_index, DiscourseLabel.OPENS_TOPIC] = 1
            is_near = np.abs(np.array(starts) - boundary) <= NEIGHBORHOOD_SECONDS
            labels[is_near, DiscourseLabel.NEAR_CUT] = 1
    full_window_ends = range(WINDOW_SIZE + seed * 7 % 24, len(rows), 24)
    for end in (WINDOW_SIZE // 8, WINDOW_SIZE // 3, *full_window_ends, len(rows)):
        if end <= len(rows):
            yield rows[:end][-WINDOW_SIZE:], labels[:end][-WINDOW_SIZE:]
