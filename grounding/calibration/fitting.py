"""Fit a policy. Every weight starts at its default, so a few questions move it only a little."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import logsumexp

from grounding._inventory import Hit, Item
from grounding.choosing import ConfidenceWeights, Contest, Opinion, Policy, choose

Array = NDArray[np.float64]
_PRIOR_SPREAD = 5.0
_SCORE_WEIGHT = 12.0
_COST_OF_WRONG = 2.0
_FEWEST_ANSWERS = 5


@dataclass(frozen=True)
class Case:
    """One labelled question, as search and the model saw it."""

    question: str
    expected: frozenset[Item]
    hits: Sequence[Hit]
    opinion: Opinion = field(default_factory=Opinion)

    @property
    def within_reach(self) -> bool:
        return not self.expected.isdisjoint([*self.opinion.picks, *(hit.item for hit in self.hits)])

    def first_pick(self, policy: Policy) -> tuple[bool, float] | None:
        """Whether the policy's first pick is right, and its confidence. None for an abstention."""
        picks = choose(self.hits, self.opinion, policy, 1).picks
        return (picks[0][0] in self.expected, picks[0][1]) if picks else None

    def worth(self, policy: Policy) -> float:
        """No answer beats a wrong one."""
        pick = self.first_pick(policy)
        return 0.0 if pick is None else 1.0 if pick[0] else -_COST_OF_WRONG


def fit_policy(cases: Sequence[Case], default: Policy, max_refused: float, max_error: float | None) -> Policy:
    policy = default.model_copy(update={"model_decides": False})
    if any(case.opinion.support or case.opinion.doubt for case in cases):
        policy = policy.model_copy(update={"trust": _trust(cases, policy), "deference": _deference(cases)})
    policy = policy.model_copy(update={"min_score": _min_score(cases, policy, max_refused)})
    policy = policy.model_copy(update={"confidence": _confidence(cases, policy)})
    if max_error is not None:
        policy = policy.model_copy(update={"min_confidence": _min_confidence(cases, policy, max_error)})
    return policy


def fit_noise(cases: Sequence[Case], policy: Policy) -> float:
    """How often the model's own first pick or abstention is wrong; with no model, that of search."""
    if any(case.opinion.support or case.opinion.doubt for case in cases):
        policy = Policy(model_decides=True)
    picks = ((case, case.first_pick(policy)) for case in cases)
    wrong = sum(not pick[0] if pick else bool(case.expected) for case, pick in picks)
    return round((wrong + 1) / (len(cases) + 2), 3)  # Never quite 0, which would hide every disagreement.


def _most_likely(loss: Callable[[Array], float], prior: Sequence[float]) -> Array:
    start = np.array(prior)
    fitted: Array = minimize(lambda w: loss(w) + ((w - start) ** 2).sum() / (2 * _PRIOR_SPREAD**2), start).x
    return fitted


def _logistic(rows: Sequence[Sequence[float]], truths: Sequence[bool], prior: Sequence[float]) -> Array:
    signed = np.array(rows).reshape(-1, len(prior)) * np.where(truths, 1, -1)[:, None]
    return _most_likely(lambda weights: float(np.logaddexp(0, -signed @ weights).sum()), prior)


def _trust(cases: Sequence[Case], policy: Policy) -> float:
    """What the model's support is worth in search score, by a softmax over each shortlist."""
    contests = [
        (case, Contest(case.hits, case.opinion, policy).scores) for case in cases if case.within_reach
    ]
    shape = len(contests), max((len(scores) for _, scores in contests), default=1)
    features, present, right = np.zeros((*shape, 2)), np.zeros(shape), np.zeros(shape)
    for row, (case, scores) in enumerate(contests):
        for column, (item, score) in enumerate(scores.items()):
            features[row, column] = score, case.opinion.support.get(item, 0.0)
            present[row, column], right[row, column] = 1, item in case.expected

    def loss(weights: Array) -> float:
        logits = features @ weights
        return float((logsumexp(logits, 1, b=present) - logsumexp(logits, 1, b=right)).sum())

    return _in_score_units(*_most_likely(loss, [_SCORE_WEIGHT, _SCORE_WEIGHT * policy.trust]))


def _deference(cases: Sequence[Case]) -> float:
    rows = [(1.0, Contest(case.hits, Opinion(), Policy()).fit, -case.opinion.doubt) for case in cases]
    _, score, doubt = _logistic(rows, [case.within_reach for case in cases], [-4.0, _SCORE_WEIGHT, 0.0])
    return _in_score_units(score, doubt)


def _in_score_units(score_weight: float, weight: float) -> float:
    return round(float(np.clip(weight / max(score_weight, 1.0), 0, 2)), 3)


def _min_score(cases: Sequence[Case], policy: Policy, max_refused: float) -> float:
    """The threshold worth most, among those that refuse few enough answerable questions."""
    always = policy.model_copy(update={"min_score": -np.inf})
    fits = np.array([Contest(case.hits, case.opinion, policy).fit for case in cases])
    worths = np.array([case.worth(always) for case in cases])
    # A model is right to refuse when search gave it nothing that fits.
    refusable = np.array([bool(c.expected) and (c.within_reach or c.opinion.doubt <= 0.5) for c in cases])
    levels = np.unique(fits)
    thresholds = [min(levels[0] - 0.02, policy.min_score), *((levels[1:] + levels[:-1]) / 2)]
    allowed = [t for t in thresholds if (refusable & (fits < t)).sum() <= max_refused * refusable.sum()]
    return round(float(max(allowed, key=lambda threshold: worths[fits >= threshold].sum())), 4)


def _confidence(cases: Sequence[Case], policy: Policy) -> ConfidenceWeights:
    contests = [(case, Contest(case.hits, case.opinion, policy)) for case in cases]
    answered = [(case, contest) for case, contest in contests if contest.fit >= policy.min_score]
    prior = policy.confidence.model_dump()
    weights = _logistic(
        [contest.features(contest.order[0]) for _, contest in answered],
        [contest.order[0] in case.expected for case, contest in answered],
        list(prior.values()),
    )
    return ConfidenceWeights(**dict(zip(prior, weights.round(3).tolist(), strict=True)))


def _min_confidence(cases: Sequence[Case], policy: Policy, max_error: float) -> float:
    """The lowest confidence that keeps to the error rate, or failing that the one that comes nearest."""
    picks = np.array([pick for case in cases if (pick := case.first_pick(policy))]).reshape(-1, 2)
    errors = {
        float(level): max(max_error, 1 - picks[picks[:, 1] >= level, 0].mean())
        for level in np.unique([0, *picks[:, 1]])
        if (picks[:, 1] >= level).sum() >= _FEWEST_ANSWERS
    }
    return min(errors, key=errors.__getitem__, default=0.0)
