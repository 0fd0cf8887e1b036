"""Weigh the ranking against the model's opinion: which item comes first, how surely, and whether any does."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from grounding._inventory import Hit, Item

# With no rival in sight, a lead counts for no more than this.
_LONGEST_LEAD = 0.3
_RUNNER_UP_CONFIDENCE = 0.35
_TYPICAL_ITEMS = 175


class ConfidenceWeights(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """A logistic model of whether a pick is right."""

    bias: float = -2.5
    relevance: float = 3.1
    lead: float = 8.7
    support: float = 0.0
    doubt: float = 0.0

    def chance(self, features: Sequence[float]) -> float:
        weights = (self.bias, self.relevance, self.lead, self.support, self.doubt)
        total = sum(weight * feature for weight, feature in zip(weights, features, strict=True))
        return 0.5 + 0.5 * math.tanh(total / 2)


class Policy(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """`trust`, `deference` and `min_score` are in the units of a search score."""

    model_decides: bool = False
    """Keep the model's picks and abstentions, whatever search thinks of them."""
    trust: float = Field(0.0, ge=0)
    """Added to the score of the item that the model prefers."""
    deference: float = Field(0.0, ge=0)
    """Taken off the best score when the model says that nothing fits."""
    min_score: float = 0.35
    min_confidence: float = Field(0.0, ge=0, le=1)
    confidence: ConfidenceWeights = ConfidenceWeights()


def default_policy(*, model: Literal["none", "small", "other"], lexical: bool, items: int) -> Policy:
    """For an inventory with no profile. docs/choosing.md says where the numbers come from."""
    # The fewer the items, the lower the best score that mere chance gives.
    halvings = min(4.0, max(0.0, math.log2(_TYPICAL_ITEMS / max(1, items))))
    policy = Policy(min_score=0.15 if lexical else Policy().min_score - 0.025 * halvings)
    if model == "small":
        return policy.model_copy(update={"trust": 0.03})
    if model == "other":
        return policy.model_copy(update={"model_decides": True, "trust": 0.15})
    return policy


@dataclass(frozen=True)
class Opinion:
    """What a model made of the shortlist. The default stands for no model."""

    picks: Sequence[Item] = ()
    support: Mapping[Item, float] = field(default_factory=dict)
    """The model's probability for each item, or 1 for its first pick if it gives none."""
    doubt: float = 0.0
    """Its probability that nothing fits."""


@dataclass(frozen=True)
class Choice:
    picks: Sequence[tuple[Item, float]] = ()
    """Each with its confidence."""
    why: Literal["no_match", "model", "low_confidence"] | None = None


class Contest:
    """The shortlist, and any pick from outside it, as one policy scores them."""

    def __init__(self, hits: Sequence[Hit], opinion: Opinion, policy: Policy) -> None:
        self._opinion = opinion
        # An item from outside the shortlist scored no better than the last one on it.
        floor = min((hit.relevance for hit in hits), default=0.0)
        self.relevance = {hit.item: hit.relevance for hit in hits}
        # An item that was found for one part of the question does not beat the best for all of it.
        self.scores = {hit.item: min(hit.score, hits[0].score) for hit in hits}
        for item in opinion.picks:
            self.relevance.setdefault(item, floor)
            self.scores.setdefault(item, floor)
        self._totals = {
            item: s + policy.trust * opinion.support.get(item, 0) for item, s in self.scores.items()
        }
        self.order = sorted(self._totals, key=self._totals.__getitem__, reverse=True)
        whole = [hit.relevance for hit in hits if not hit.need]
        self.fit = max(whole, default=0.0) - policy.deference * opinion.doubt

    def features(self, item: Item, *, beside: Sequence[Item] = ()) -> tuple[float, ...]:
        """What confidence is read from. Items `beside` it meet other needs, and so are not its rivals."""
        rival = next(
            (self._totals[other] for other in self.order if other != item and other not in beside), -1.0
        )
        lead = max(-_LONGEST_LEAD, min(_LONGEST_LEAD, self._totals[item] - rival))
        return 1.0, self.relevance[item], lead, self._opinion.support.get(item, 0.0), self._opinion.doubt


def choose(hits: Sequence[Hit], opinion: Opinion, policy: Policy, max_picks: int) -> Choice:
    contest = Contest(hits, opinion, policy)
    needs = [hit.item for hit in hits if hit.need and hit.relevance >= policy.min_score]

    def confidence(item: Item) -> float:
        beside = contest.order[:1] if item in needs else ()
        return round(policy.confidence.chance(contest.features(item, beside=[*needs, *beside])), 3)

    if policy.model_decides:
        if not opinion.picks:
            return Choice(why="model")
        items = list(opinion.picks)
    elif not contest.order or contest.fit < policy.min_score:
        return Choice(why="model" if policy.deference and opinion.doubt > 0.5 else "no_match")
    elif len(opinion.picks) > 1 and opinion.picks[0] == contest.order[0]:
        items = list(opinion.picks)
    else:
        close = [item for item in contest.order[1:] if confidence(item) >= _RUNNER_UP_CONFIDENCE]
        items = list(dict.fromkeys([contest.order[0], *needs, *close]))
    if confidence(items[0]) < policy.min_confidence:
        return Choice(why="low_confidence")
    return Choice([(item, confidence(item)) for item in items[:max_picks]])
