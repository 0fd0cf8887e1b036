"""How well a policy answers and abstains."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

_BINS = 10
_COVERAGES = (1.0, 0.8, 0.6, 0.4, 0.2)
FirstPick = tuple[bool, float] | None
"""Whether the first pick was right and its confidence, or None for an abstention."""


class CoveragePoint(BaseModel, frozen=True):
    min_confidence: float
    coverage: float
    """The share of all questions that get an answer."""
    accuracy: float
    """The share of those answers whose first pick is right."""


class Measures(BaseModel, frozen=True):
    """A share is None when there was nothing to take it over."""

    questions: int
    first_pick_right: float | None
    wrongly_abstained: float | None
    """Both over the answerable questions."""
    rightly_abstained: float | None
    error_rate: float | None
    calibration_error: float | None
    """Both over the answers given."""
    curve: tuple[CoveragePoint, ...]


def measure(outcomes: Sequence[tuple[bool, FirstPick]]) -> Measures:
    """Each outcome says whether the question was answerable, and what was picked."""
    answerable = [pick for can, pick in outcomes if can]
    right, confidence = np.array([pick for _, pick in outcomes if pick]).reshape(-1, 2).T
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    levels = np.quantile(confidence, 1 - np.array(_COVERAGES), method="lower") if len(right) else []
    return Measures(
        questions=len(outcomes),
        first_pick_right=_share([bool(pick and pick[0]) for pick in answerable]),
        wrongly_abstained=_share([pick is None for pick in answerable]),
        rightly_abstained=_share([pick is None for can, pick in outcomes if not can]),
        error_rate=_share([not each for each in right]),
        calibration_error=abs(np.bincount(bins, right - confidence)).sum() / len(right)
        if len(right)
        else None,
        curve=tuple(
            CoveragePoint(
                min_confidence=level,
                coverage=(confidence >= level).sum() / len(outcomes),
                accuracy=right[confidence >= level].mean(),
            )
            for level in np.unique(levels)
        ),
    )


def _share(flags: Sequence[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None
