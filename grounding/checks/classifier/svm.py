"""Fit the linear SVM and Platt's sigmoid. The only module that needs scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from grounding.checks.classifier.features import Description, Floats, Vocabulary

_COST = 0.12
_FEATURE_SCALE = 0.2
"""The spread of each feature, beside a TF-IDF vector of length 1."""


@dataclass(frozen=True)
class Fit:
    vocabulary: Vocabulary
    weights: dict[str | None, Floats]
    """By domain, with None for the global ones: the terms, then the unscaled features, then the bias."""

    def margins(self, descriptions: Sequence[Description]) -> dict[str | None, Floats]:
        matrix = _matrix(self.vocabulary, descriptions, np.array([d.features for d in descriptions]))
        return {domain: matrix @ weights for domain, weights in self.weights.items()}


def fit(
    descriptions: Sequence[Description], labels: NDArray[np.bool_], members: dict[str, NDArray[np.bool_]]
) -> Fit:
    """`members` marks the rows of each domain that gets weights of its own."""
    vocabulary = Vocabulary.fit(descriptions)
    features = np.array([d.features for d in descriptions])
    centre, spread = features.mean(axis=0), features.std(axis=0)
    scale = np.divide(_FEATURE_SCALE, spread, out=np.zeros_like(spread), where=spread > 1e-9)
    matrix = _matrix(vocabulary, descriptions, (features - centre) * scale)
    weights: dict[str | None, Floats] = {None: _solve(matrix, labels)}
    if members:
        # A cue can point opposite ways in two domains. Each gets a copy of the columns, to correct shared weights.
        copies = [sparse.diags(rows.astype(float)) @ matrix for rows in members.values()]
        shared, *own = np.split(_solve(sparse.hstack([matrix, *copies], "csr"), labels), 1 + len(members))
        weights.update((domain, shared + correction) for domain, correction in zip(members, own, strict=True))
    for each in weights.values():
        of_features = each[len(vocabulary.terms) : -1]
        of_features *= scale
        each[-1] -= of_features @ centre
    return Fit(vocabulary, weights)


def _matrix(vocabulary: Vocabulary, descriptions: Sequence[Description], features: Floats) -> Any:
    places, values = zip(*map(vocabulary.vector, descriptions), strict=True)
    starts = np.cumsum([0, *map(len, places)])
    shape = len(descriptions), len(vocabulary.terms)
    terms = sparse.csr_matrix((np.concatenate(values), np.concatenate(places), starts), shape)
    return sparse.hstack([terms, features, np.ones((len(descriptions), 1))], "csr")


def _solve(matrix: Any, labels: NDArray[np.bool_]) -> Floats:
    svm = LinearSVC(C=_COST, fit_intercept=False, dual=True, tol=1e-3, max_iter=10_000, random_state=0)
    return np.array(svm.fit(matrix, labels).coef_[0])


def platt(margins: Floats, labels: NDArray[np.bool_]) -> tuple[float, float]:
    """Platt's targets stop short of 0 and 1, so that a few separable answers do not give certainty."""
    positives, negatives = labels.sum(), (~labels).sum()
    targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    line = LogisticRegression(C=1e6, tol=1e-8, max_iter=1000).fit(
        np.tile(margins, 2)[:, None], np.repeat([1, 0], len(labels)), np.concatenate([targets, 1 - targets])
    )
    if line.coef_[0, 0] <= 0:  # Worse than chance is noise, not a signal to turn round.
        return 0.0, float(np.log(targets.mean() / (1 - targets.mean())))
    return float(line.coef_[0, 0]), float(line.intercept_[0])
