"""Zhu and Penn's utterance selector (section 2.3): a binary classifier on groups of features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...processors.selector.features import GROUP_SIZES
from ...processors.text_models import FeatureGroups

GROUP_NAMES = tuple(GROUP_SIZES)

type Matrix = NDArray[np.float64]


class Selector(NamedTuple):
    """A linear model of the scaled features, or of their RBF kernel with each of `landmarks`."""

    mean: Matrix
    scale: Matrix
    landmarks: Matrix
    """Empty for logistic regression."""
    weights: Matrix
    intercept: Matrix

    def compute_logits(self, rows: Matrix) -> Matrix:
        inputs = (rows - self.mean) * self.scale
        if len(self.landmarks):
            squared_norms = np.square(inputs).sum(axis=1)[:, None]
            products = 2 * inputs @ self.landmarks.T
            inputs = np.exp(products - squared_norms - np.square(self.landmarks).sum(axis=1))
        logits: Matrix = inputs @ self.weights + self.intercept
        return logits


def stack_groups(features: FeatureGroups, group_names: Sequence[str] = GROUP_NAMES) -> Matrix:
    return np.hstack([features[name] for name in group_names], dtype=float)
