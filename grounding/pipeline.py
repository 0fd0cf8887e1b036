"""From a question to a result. The steps yield requests, so they serve blocking and async callers alike."""

import warnings
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from grounding._inventory import (
    ClosedInventoryWarning,
    InputError,
    Item,
    Prefer,
    Ranking,
    Requirement,
    Search,
    Where,
    parse_requirements,
)
from grounding.audit import Auditor
from grounding.checks.protocol import Check
from grounding.choosing import Opinion, Policy, choose, default_policy
from grounding.consulting import Brief, consult
from grounding.drafts import Reader
from grounding.models.protocol import Model, Reply, Request, traits_of
from grounding.outcomes import abstained, failed, grounded
from grounding.profiles import ModelProfile, Profile
from grounding.rendering import storable
from grounding.results import Abstention, Result
from grounding.settings import Settings
from grounding.trace import Candidate, Trace
from grounding.vocabulary import MOST_NAMES_TO_LIST, Vocabulary, allowed_names

_SHORTLIST, _SMALL_MODEL_SHORTLIST = 10, 5
# Below this, search has found nothing, and a model would have only its memory to go on.
_NO_EVIDENCE = 0.1


@dataclass(frozen=True)
class Pipeline:
    auditor: Auditor
    search: Search
    model: Model | None
    settings: Settings
    profile: Profile | None = None
    checks: Sequence[Check] = ()
    critic: Model | None = None
    policy: Mapping[str, Any] = field(default_factory=dict)
    """For each trace."""

    @property
    def model_name(self) -> str:
        return self.model.name if self.model else "none"

    def answer(self, question: str, where: Where, prefer: Prefer) -> Generator[Request, Reply, Result]:
        """The full pipeline: shortlist, ask, check, repair, and weigh the answer against the ranking."""
        ranking, trace = self.shortlist(question, where, prefer)
        tuned = self.tuned(ranking)
        policy, hits = tuned.policy, ranking.hits
        if not ranking.eligible:
            return abstained(trace, self.why_none_eligible())
        brief = self.brief(ranking, trace, tuned)
        draft = None
        if self.model:
            if self.hopeless(ranking, policy):
                return abstained(trace, "no_match")
            run = yield from consult(brief)
            trace, draft = run.recorded_in(trace), run.read
            if run.stopped:
                return failed(trace)
        choice = choose(hits, draft.opinion if draft else Opinion(), policy, self.settings.max_picks)
        if choice.why:
            return abstained(trace, choice.why, draft)
        return grounded(trace, choice, draft, brief.reader)

    def bare(
        self, question: str, where: Where, *, enforced: bool, fill_slots: bool
    ) -> Generator[Request, Reply, Trace]:
        """One reply under the configured mechanisms, with no gate, repair or second opinion."""
        once = {"max_attempts": 1, "reasons": "model", "vote": None}
        ranking, trace = self.shortlist(question, where, None)
        if not self.model or not ranking.eligible:
            raise InputError("An experiment needs a model, and an inventory with at least one eligible item.")
        trace = trace.model_copy(update={"settings": self.settings.model_copy(update=once)})
        items, reader = [hit.item for hit in ranking.hits], self.reader(ranking, trace)
        brief = Brief(trace.settings, items, reader, enforced=enforced, fill_slots=fill_slots)
        return (yield from consult(brief)).recorded_in(trace)

    def shortlist(self, question: str, where: Where, prefer: Prefer) -> tuple[Ranking, Trace]:
        if not question.strip():
            raise InputError("The question is empty. Say what you need.")
        question = storable(question)
        requirements = parse_requirements(where, self.auditor.inventory)
        size = self.settings.shortlist or (
            _SMALL_MODEL_SHORTLIST if traits_of(self.model).small else _SHORTLIST
        )
        ranking = self.search.rank(question, size, where=requirements, prefer=prefer)
        hits = tuple(Candidate(id=h.item.id, name=h.item.name, score=round(h.score, 3)) for h in ranking.hits)
        trace = self.new_trace(question, requirements, self.model_name)
        return ranking, trace.model_copy(update={"embedder": ranking.embedder, "shortlist": hits})

    def new_trace(self, question: str, where: Sequence[Requirement], model: str) -> Trace:
        return Trace(
            question=storable(question),
            where=tuple(map(str, where)),
            inventory=self.auditor.inventory.digest,
            model=model,
            settings=self.settings,
            policy=dict(self.policy),
        )

    def tuned(self, ranking: Ranking) -> ModelProfile:
        """The profile's entry for this model, or else the defaults for its kind."""
        shown = self.settings.config.uses_inventory
        small = traits_of(self.model).small and shown
        policy = default_policy(
            model="small" if small else "other" if self.model else "none",
            lexical=not ranking.embedder,
            items=len(self.auditor.inventory),
        )
        if not self.profile or not ranking.hits or (self.model and not shown):
            return ModelProfile(policy=policy)
        if self.profile.embedder != ranking.embedder:
            message = "The profile was fitted with another embedder, so only its examples are used. Calibrate again."
            warnings.warn(message, ClosedInventoryWarning, stacklevel=1)
        elif own := self.profile.models.get(self.model_name):
            return own
        elif alone := self.profile.models.get("none"):
            kept = policy.model_dump(include={"model_decides", "trust"})
            policy = alone.policy.model_copy(
                update=kept | ({"min_confidence": 0.0} if policy.model_decides else {})
            )
        return ModelProfile(policy=policy)

    def brief(self, ranking: Ranking, trace: Trace, tuned: ModelProfile) -> Brief:
        settings, items = self.settings, [hit.item for hit in ranking.hits]
        if traits_of(self.model).small:
            # A small model fills every slot it is given, and makes up its reasons.
            reasons = "record" if settings.reasons == "auto" else settings.reasons
            settings = settings.model_copy(update={"max_picks": 1, "reasons": reasons})
        ids = {None, *(item.id for item in items)}
        rules = [rule.text for rule in tuned.rules if rule.item in ids]
        return Brief(
            settings,
            items,
            self.reader(ranking, trace),
            rules,
            score_names=True,
            checks=self.checks,
            critic=self.critic,
        )

    def offered(self, ranking: Ranking) -> list[Item]:
        """The items that a prompt or an enum lists as the vocabulary."""
        if self.settings.scope == "shortlist":
            return [hit.item for hit in ranking.hits]
        if ranking.eligible > MOST_NAMES_TO_LIST:
            raise InputError(
                f"A vocabulary of {ranking.eligible:,} names is too large for a prompt or an enum, which may list "
                f"{MOST_NAMES_TO_LIST:,}. Use --scope shortlist, or narrow it with --where. Only a local model "
                "(--model hf:NAME), with no schema of your own, can be held to more."
            )
        inventory = self.auditor.inventory
        items = map(inventory.resolve, inventory.eligible_names(ranking.requirements))
        return [item for item in items if item and item not in ranking.unwanted]

    def why_none_eligible(self) -> Abstention:
        return "requirements" if self.auditor.inventory.eligible() else "empty_inventory"

    def vocabulary(self, ranking: Ranking) -> Vocabulary:
        inventory, plain = self.auditor.inventory, traits_of(self.model).plain_names
        whole = self.settings.scope == "inventory"
        large = whole and ranking.eligible > MOST_NAMES_TO_LIST
        allowed = None
        # Where names get stand-ins and can all be listed, the list itself is the vocabulary.
        if whole and self.settings.config.vocabulary and (large or not plain):
            allowed = allowed_names(inventory, ranking.requirements, ranking.unwanted)
        items = [hit.item for hit in ranking.hits] if large else self.offered(ranking)
        return Vocabulary(items, inventory, plain=plain, allowed=allowed)

    def reader(self, ranking: Ranking, trace: Trace) -> Reader:
        vocabulary = self.vocabulary(ranking)
        return Reader(self.auditor, vocabulary, trace.question, ranking.requirements, ranking.unwanted)

    def hopeless(self, ranking: Ranking, policy: Policy) -> bool:
        """Whether no reply could lead to an answer, so that the model need not be called."""
        if not policy.model_decides:
            return choose(ranking.hits, Opinion(), policy, 1).why == "no_match"
        config = self.settings.config
        sees_all = len(ranking.hits) == ranking.eligible or (
            config.vocabulary and self.settings.scope == "inventory"
        )
        return (
            config.uses_inventory
            and not sees_all
            and max(hit.relevance for hit in ranking.hits) < _NO_EVIDENCE
        )
