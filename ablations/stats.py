"""Intervals and tests for rates whose unit of sampling is the question, not the name or the repeat."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

ALPHA = 0.05
_RESAMPLES = 4999
# Arms that agreed on every question so far may yet differ, so a correlation counts as if this many had none.
_UNCORRELATED_QUESTIONS = 4
# A few events say little about how they cluster, so the worst case weighs as much as this many questions.
_WORST_CASE_QUESTIONS = 3

Counts = NDArray[np.float64]
"""A row for each question: the events, and the chances of one."""


class Interval(BaseModel, frozen=True):
    """An estimate with its 95% limits."""

    value: float
    low: float
    high: float


class Contrast(NamedTuple):
    interval: Interval
    p: float


def pooled(counts: Counts) -> float:
    return float(counts[:, 0].sum() / counts[:, 1].sum())


def rate(counts: Counts) -> Interval | None:
    """Korn and Graubard's interval: Clopper-Pearson at the sample size that the clustering leaves."""
    from scipy import stats

    counts = counts[counts[:, 1] > 0]
    if not len(counts):
        return None
    value, size = pooled(counts), _effective_size(counts)
    events, others = value * size, (1 - value) * size
    low = stats.beta.ppf(ALPHA / 2, events, others + 1) if value > 0 else 0
    high = stats.beta.isf(ALPHA / 2, events + 1, others) if value < 1 else 1
    return Interval(value=value, low=low, high=high)


def _effective_size(counts: Counts) -> float:
    from scipy import stats

    value, questions, total = pooled(counts), len(counts), counts[:, 1].sum()
    # The design effect if all of a question's events went together, which is assumed until data say otherwise.
    worst = (counts[:, 1] ** 2).sum() / total
    if value in (0, 1) or questions == 1:
        return float(total / worst)
    variance = (_influence(counts, value) ** 2).sum() * questions / (questions - 1)
    seen = max(1, variance / (value * (1 - value) / (total - 1)))
    telling = int(min((counts[:, 0] > 0).sum(), (counts[:, 0] < counts[:, 1]).sum()))
    design_effect = np.average([seen, max(seen, worst)], weights=[telling, _WORST_CASE_QUESTIONS])
    few_questions = (stats.t.isf(ALPHA / 2, total - 1) / stats.t.isf(ALPHA / 2, questions - 1)) ** 2
    return float(total / design_effect * few_questions)


def _influence(counts: Counts, value: float) -> NDArray[np.float64]:
    """Each question's part in the distance from `value` to the pooled rate."""
    parts: NDArray[np.float64] = (counts[:, 0] - value * counts[:, 1]) / counts[:, 1].sum()
    return parts


def correlation(arms: Sequence[Counts]) -> NDArray[np.float64]:
    """Between the rates of arms that were asked the same questions, in the same order."""
    parts = np.array([_influence(counts, pooled(counts)) for counts in arms])
    parts /= np.maximum(np.linalg.norm(parts, axis=1, keepdims=True), 1e-9)
    matrix: NDArray[np.float64] = parts @ parts.T * max(0, 1 - _UNCORRELATED_QUESTIONS / len(arms[0]))
    np.fill_diagonal(matrix, 1)
    return matrix


def weighted_sum(
    terms: Sequence[Interval], weights: Sequence[float], correlations: NDArray[np.float64] | None = None
) -> Interval:
    """Combine limits as Newcombe does for two rates (MOVER), which keeps a width at zero events."""
    matrix = np.eye(len(terms)) if correlations is None else correlations
    pairs = list(zip(terms, weights, strict=True))
    value = sum(weight * term.value for term, weight in pairs)
    down = np.array([w * (t.value - t.low if w > 0 else t.high - t.value) for t, w in pairs])
    up = np.array([w * (t.high - t.value if w > 0 else t.value - t.low) for t, w in pairs])
    return Interval(
        value=value, low=value - math.sqrt(down @ matrix @ down), high=value + math.sqrt(up @ matrix @ up)
    )


def paired_sum(arms: Sequence[Counts], weights: Sequence[float]) -> Interval | None:
    """A weighted sum of the rates of arms on the same questions. None if an arm has no rate."""
    rates = [each for counts in arms if (each := rate(counts))]
    return weighted_sum(rates, weights, correlation(arms)) if len(rates) == len(arms) else None


def contrast(arms: Sequence[Counts], weights: Sequence[float]) -> Contrast | None:
    """`paired_sum`, with a sign-flip test by question: McNemar's exact test, for one yes or no each."""
    from scipy import stats

    if not (interval := paired_sum(arms, weights)):
        return None
    # The rates nearest to the observed ones at which the contrast is zero.
    shift = interval.value / sum(weight**2 for weight in weights)
    parts = np.sum(
        [w * _influence(c, pooled(c) - w * shift) for c, w in zip(arms, weights, strict=True)], axis=0
    )
    parts = parts[np.abs(parts) > 1e-12]
    if len(parts) < 2:
        return Contrast(interval, 1.0)
    if np.allclose(np.abs(parts), abs(parts[0])):
        return Contrast(interval, float(stats.binomtest(int((parts > 0).sum()), len(parts)).pvalue))
    # Resampling cannot give the small p that Holm's correction needs, but Hoeffding's bound on it can.
    if (bound := 2 * math.exp(-(parts.sum() ** 2) / (2 * parts @ parts))) < 2 / _RESAMPLES:
        return Contrast(interval, bound)
    seeded = np.random.default_rng(0)
    test = stats.permutation_test(
        (parts,), np.sum, permutation_type="samples", n_resamples=_RESAMPLES, batch=1000, random_state=seeded
    )
    return Contrast(interval, float(test.pvalue))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, which scipy lacks."""
    adjusted, highest = list(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        highest = adjusted[index] = max(highest, min(1, p_values[index] * (len(p_values) - rank)))
    return adjusted


def cohens_h(first: float, second: float) -> float:
    return 2 * (math.asin(math.sqrt(first)) - math.asin(math.sqrt(second)))
