"""Assigns a speaker to each word of a mono stream, from the audio received so far."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...processors.events import Word
from .bisection import MIN_SEGMENT_SECONDS, bisect_speaker
from .encoder import compute_embeddings
from .segments import TURN_PAUSE_SECONDS, Segment, WordFeatureExtractor, split_segments
from .signals import Floats, sanitize_samples
from .tracker import SpeakerTracker
from .voiceprint import Voiceprint, compute_cepstra, merge_voiceprints

MIN_ENROLLMENT_SECONDS = 0.7  # shorter segments are labelled but not clustered

# Viterbi scores: weights per second of a word, and the penalty for a speaker change.
EMBEDDING_WEIGHT = 60.0
LIKELIHOOD_WEIGHT = 4.0
CHANGE_PENALTY_RANGE = (10.0, 0.5)  # from no pause to twice `TURN_PAUSE_SECONDS`

# 16 kHz mono samples, their start time in seconds, and their words.
type Passage = tuple[Floats, float, Sequence[Word]]


class _PassageFeatures(NamedTuple):
    """`segments` may begin with words of the previous passage; `pauses` has one per own word."""

    segments: list[Segment]
    embeddings: Floats
    cepstra: list[Floats]
    pauses: list[float]


class Diarizer:
    """Processes one stream. `speaker_count` is the number of speakers, if known."""

    def __init__(self, speaker_count: int | None = None) -> None:
        self._speaker_count = speaker_count
        self._extractor = WordFeatureExtractor()
        self._tracker = SpeakerTracker(speaker_count)
        self._short_segment: Segment = []
        self._is_contiguous = False
        self._last_id = 0
        self._index_by_id: dict[int, int] = {}

    def assign_speakers(self, samples: Floats, offset: float, words: Sequence[Word]) -> list[int]:
        """Return each word's speaker index, counted from 0 in order of first appearance.

        `samples` are 16 kHz mono and start at `offset` seconds. Calls must be in time order; each
        may contain several speakers, or continue a phrase from the previous call.
        """
        return self.assign_speakers_jointly([(samples, offset, words)])[0]

    def assign_speakers_jointly(
        self, passages: Sequence[Passage], is_complete: bool = False
    ) -> list[list[int]]:
        """Like `assign_speakers` for each passage, but cluster all before labelling the first.

        `is_complete` means that the passages are the entire recording.
        """
        features = [self._extract_features(*passage) for passage in passages if passage[2]]
        labels = iter(self._label_passages(features, is_complete))
        return [next(labels) if words else [] for _, _, words in passages]

    def _label_passages(
        self, features: list[_PassageFeatures], is_complete: bool
    ) -> list[list[int]]:
        self._tracker.add_segments(self._create_voiceprints(features, MIN_ENROLLMENT_SECONDS))
        speakers = self._tracker.voiceprints
        if is_complete and len(speakers) == 1 and self._speaker_count != 1:
            segments = self._create_voiceprints(features, MIN_SEGMENT_SECONDS)
            halves = bisect_speaker(segments, expects_several=bool(self._speaker_count))
            speakers = dict(enumerate(halves)) or speakers
        return [self._label_words(item, speakers) for item in features]

    def _extract_features(
        self, samples: Floats, offset: float, words: Sequence[Word]
    ) -> _PassageFeatures:
        features = list(self._extractor.extract_features(sanitize_samples(samples), offset, words))
        carried_over = self._short_segment if features[0].pause < TURN_PAUSE_SECONDS else []
        segments = split_segments(carried_over + features)
        is_short = _sum_durations(segments[-1]) < MIN_ENROLLMENT_SECONDS
        self._short_segment = segments[-1] if is_short else []
        spectrograms = [np.concatenate([word.mels for word in segment]) for segment in segments]
        return _PassageFeatures(
            segments,
            compute_embeddings(spectrograms),
            [compute_cepstra(mels) for mels in spectrograms],
            [word.pause for word in features],
        )

    def _create_voiceprints(
        self, features: list[_PassageFeatures], min_seconds: float
    ) -> list[tuple[Voiceprint, bool]]:
        """Pair each long enough segment's voiceprint with whether it continues the previous."""
        voiceprints = []
        for item in features:
            for segment, embedding, cepstra in zip(
                item.segments, item.embeddings, item.cepstra, strict=True
            ):
                self._is_contiguous &= segment[0].pause < TURN_PAUSE_SECONDS
                if (duration := _sum_durations(segment)) >= min_seconds:
                    voiceprint = Voiceprint.from_features(duration, embedding, cepstra)
                    voiceprints.append((voiceprint, self._is_contiguous))
                    self._is_contiguous = True
        return voiceprints

    def _label_words(
        self, features: _PassageFeatures, speakers: dict[int, Voiceprint]
    ) -> list[int]:
        segments, embeddings, cepstra, pauses = features
        ids = list(speakers) or [self._last_id]
        if len(ids) == 1:
            path = [0] * len(pauses)
        else:
            scores = _score_words(
                list(speakers.values()), segments, embeddings, np.concatenate(cepstra)
            )
            penalties = np.interp(pauses, [0, 2 * TURN_PAUSE_SECONDS], CHANGE_PENALTY_RANGE)
            is_last_speaker = np.array(ids) == self._last_id
            path = _decode_viterbi(scores[-len(pauses) :], penalties.tolist(), is_last_speaker)
        self._last_id = ids[path[-1]]
        indices = self._index_by_id
        return [indices.setdefault(ids[column], len(indices)) for column in path]


def _score_words(
    speakers: list[Voiceprint], segments: list[Segment], embeddings: Floats, cepstra: Floats
) -> Floats:
    """Return an array of words by speakers, from segment embeddings and frame likelihoods."""
    centroids = np.array([item.embedding / np.linalg.norm(item.embedding) for item in speakers])
    similarity = np.repeat(embeddings @ centroids.T, list(map(len, segments)), axis=0)
    covariance = merge_voiceprints(speakers).covariance
    likelihood = np.column_stack([item.score_frames(cepstra, covariance) for item in speakers])
    words = [word for segment in segments for word in segment]
    lengths = np.array([len(word.mels) for word in words])
    likelihood = np.add.reduceat(likelihood, lengths.cumsum() - lengths) / lengths[:, None]
    weights = np.array([[word.duration] for word in words])
    scores: Floats = weights * (EMBEDDING_WEIGHT * similarity + LIKELIHOOD_WEIGHT * likelihood)
    return scores


def _sum_durations(segment: Segment) -> float:
    return sum(word.duration for word in segment)


def _decode_viterbi(
    scores: Floats, penalties: list[float], is_initial: NDArray[np.bool_]
) -> list[int]:
    """Return the column for each row that maximises the total score minus change penalties."""
    totals = np.where(is_initial, 0, -penalties[0])
    backpointers = []
    for row, penalty in zip(scores, penalties, strict=True):
        best = int(totals.argmax())
        after_change = totals[best] - penalty
        backpointers.append(np.where(totals >= after_change, np.arange(len(totals)), best))
        totals = np.maximum(totals, after_change) + row
    path = [int(totals.argmax())]
    for pointers in reversed(backpointers[1:]):
        path.append(int(pointers[path[-1]]))
    return path[::-1]
