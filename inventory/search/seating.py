"""Choose the items to return, given their scores."""

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]

# A clause is a need of its own if its best item fits it well, and far better than those already chosen.
_NEED_FLOOR, _NEED_GAP = 0.3, 0.15
_SEATS_BEFORE_NEEDS = 3
_BLOCK = 512


def highest(scores: Scores, k: int) -> NDArray[np.intp]:
    """Where the `k` highest finite scores stand, best first, and the earlier of equals first."""
    if len(scores) > k * _BLOCK:
        # They all lie in the `k` blocks with the highest peaks, so one quick pass rules out the rest.
        peaks = np.maximum.reduceat(scores, np.arange(0, len(scores), _BLOCK))
        blocks = np.sort(np.argsort(-peaks, kind="stable")[:k])
        candidates = (blocks[:, None] * _BLOCK + np.arange(_BLOCK)).ravel()
        candidates = candidates[candidates < len(scores)]
    else:
        candidates = np.arange(len(scores))
    held = scores[candidates]
    floor = np.sort(held)[-min(k, len(held))]
    kept = np.flatnonzero((held >= floor) & (held > -np.inf))
    return candidates[kept[np.argsort(-held[kept], kind="stable")[:k]]]


def seat(totals: Scores, k: int) -> list[tuple[int, int]]:
    """The columns to return, each with the query it answers: the whole question (0), or one of its needs."""
    order = [int(column) for column in highest(totals[0], k)]
    needs: dict[int, int] = {}
    for query, scores in enumerate(totals[1:], 1):
        best = int(scores.argmax())
        served = scores[[order[0], *needs]].max()
        if scores[best] >= _NEED_FLOOR and scores[best] - served >= _NEED_GAP and len(needs) < k - 1:
            needs[best] = query
    head = order[: min(_SEATS_BEFORE_NEEDS, k - len(needs))]
    return [(column, needs.get(column, 0)) for column in dict.fromkeys([*head, *needs, *order])][:k]
