"""Statistics of a speaker's voice, which can be merged by weighted averaging.

The embedding discriminates speakers best, but needs at least a second of speech. Cepstra also
capture the microphone and the room, and can score a single word.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .encoder import MEL_BAND_COUNT
from .signals import Floats, multiply_matrices

CEPSTRUM_SIZE = 30
PRIOR_SECONDS = 3.0  # the weight of the pooled covariance in each speaker's own

_DCT_MATRIX = (
    np.cos(
        np.outer(np.arange(MEL_BAND_COUNT) + 0.5, np.arange(1, CEPSTRUM_SIZE + 1))
        * np.pi
        / MEL_BAND_COUNT
    )
    * (2 / MEL_BAND_COUNT) ** 0.5
).astype(np.float32)
_REGULARIZATION = np.eye(CEPSTRUM_SIZE, dtype=np.float32) * 0.02


def compute_cepstra(mels: Floats) -> Floats:
    """Return each frame's MFCCs, without the energy coefficient."""
    floor = mels.mean() * np.float32(1e-4) + np.float32(1e-20)
    return multiply_matrices(np.log(mels + floor), _DCT_MATRIX)


@dataclass(frozen=True, slots=True)
class Voiceprint:
    """The mean embedding, and the mean and covariance of the cepstra, over `duration` seconds."""

    duration: float
    embedding: Floats
    mean: Floats
    covariance: Floats

    @classmethod
    def from_features(cls, duration: float, embedding: Floats, cepstra: Floats) -> Self:
        mean = cepstra.mean(axis=0)
        centered = cepstra - mean
        covariance = multiply_matrices(centered.T, centered) / np.float32(len(cepstra))
        return cls(duration, embedding, mean, covariance)

    def score_frames(self, cepstra: Floats, pooled_covariance: Floats) -> Floats:
        """Return each frame's Gaussian log likelihood, up to a constant."""
        weight = self.duration / (self.duration + PRIOR_SECONDS)
        whitening = compute_whitening(weight * self.covariance + (1 - weight) * pooled_covariance)
        distances = (multiply_matrices(cepstra - self.mean, whitening) ** 2).sum(axis=1)
        scores: Floats = np.log(whitening.diagonal()).sum() - distances / 2
        return scores


def merge_voiceprints(voiceprints: Sequence[Voiceprint]) -> Voiceprint:
    """The covariance stays within-segment, so that misassigned segments do not inflate it."""
    durations = np.array([item.duration for item in voiceprints], np.float32)
    return Voiceprint(
        float(durations.sum()),
        np.average([item.embedding for item in voiceprints], axis=0, weights=durations),
        np.average([item.mean for item in voiceprints], axis=0, weights=durations),
        np.average([item.covariance for item in voiceprints], axis=0, weights=durations),
    )


def compute_points(voiceprints: Sequence[Voiceprint], cepstral_weight: float) -> Floats:
    """Return a row for each voiceprint: its embedding, then its whitened mean cepstrum.

    `cepstral_weight` scales the cepstra's squared distances relative to the embeddings'.
    """
    whitening = compute_whitening(merge_voiceprints(voiceprints).covariance)
    scale = whitening * np.float32(cepstral_weight**0.5)
    means = np.array([item.mean for item in voiceprints]) @ scale
    return np.hstack([[item.embedding for item in voiceprints], means - means.mean(axis=0)])


def compute_whitening(covariance: Floats) -> Floats:
    """Return the triangular matrix that gives cepstra of this covariance unit variance."""
    return np.linalg.inv(np.linalg.cholesky(covariance + _REGULARIZATION)).T.astype(np.float32)
