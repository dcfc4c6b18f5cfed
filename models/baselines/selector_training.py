"""Trains Zhu and Penn's logistic regression and SVM with scikit-learn."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from .selector import Matrix, Selector

# The paper has 3,665 utterances, and a model of about 30 weights does not improve beyond this.
MAX_EXAMPLES = 10_000
# An exact kernel SVM's training time is quadratic in the sample count, so the RBF kernel is
# approximated with this many Nystroem components.
_MAX_COMPONENTS = 48
# The kernel's gamma times the feature count. A small one keeps the score monotonic in the tails,
# which decide a short summary.
_RELATIVE_GAMMA = 0.2


def train_selector(name: str, rows: Matrix, labels: NDArray[np.bool_]) -> Selector:
    """`name` is "logistic" or "svm". `labels` must have both classes."""
    # Stratified subsampling, so that both classes remain.
    sample = np.argsort(labels, kind="stable")[::-1][:: math.ceil(len(labels) / MAX_EXAMPLES)]
    rows, labels = rows[sample], labels[sample]
    mean, deviation = rows.mean(axis=0), rows.std(axis=0)
    # A feature that is constant in training, such as pitch without audio, is ignored at run time.
    scale = np.divide(1, deviation, out=np.zeros_like(mean), where=deviation > 1e-9)
    if name == "logistic":
        model = _fit_logistic((rows - mean) * scale, labels)
        return Selector(mean, scale, rows[:0], model.coef_[0], model.intercept_)
    scale *= math.sqrt(_RELATIVE_GAMMA / rows.shape[1])
    kernel = Nystroem(gamma=1, n_components=min(_MAX_COMPONENTS, len(rows)), random_state=0)
    mapped = kernel.fit_transform((rows - mean) * scale)
    svm = LinearSVC(dual=False, class_weight="balanced", tol=1e-3).fit(mapped, labels)
    # Platt scaling converts the margin to a logit, because the budget requires probabilities.
    platt = _fit_logistic(svm.decision_function(mapped)[:, None], labels)
    slope = platt.coef_.item()
    weights = slope * kernel.normalization_.T @ svm.coef_[0]
    intercept = slope * svm.intercept_ + platt.intercept_
    return Selector(mean, scale, kernel.components_, weights, intercept)


def _fit_logistic(rows: Matrix, labels: NDArray[np.bool_]) -> Any:
    return LogisticRegression(solver="newton-cholesky").fit(rows, labels)
