"""One question put to somebody else's agent: brief it, check its answer, and apply the policy."""

from collections.abc import Generator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from grounding._inventory import (
    MAX_QUESTION_LENGTH,
    InputError,
    Ranking,
)
from grounding.checks.running import attempt_fields
from grounding.closing import Closer
from grounding.feedback import Coach
from grounding.models.protocol import Message, Reply, Request
from grounding.outcomes import abstained
from grounding.pipeline import Pipeline
from grounding.rendering import storable
from grounding.repair import Try
from grounding.results import Result
from grounding.schemas.offers import Offer
from grounding.trace import NONE_APPLIED, Attempt, Mechanisms, Trace
from grounding.voting import settle
from grounding.wrapping.briefings import Briefing, briefing_for
from grounding.wrapping.checking import Checked, Checker
from grounding.wrapping.deciding import decided
from grounding.wrapping.policies import AnswerRejected, Terms


@dataclass(frozen=True)
class Turn:
    """A request for the agent's answer. Send back what it returned."""

    feedback: str = ""
    """What was wrong with the last answer. Empty on the first turn."""


@dataclass
class Screening:
    closer: Closer
    question: str
    """May be empty. Names that only echo it pass."""
    terms: Terms = field(default_factory=Terms)
    agent: str = "agent"
    mechanisms: Mechanisms = field(default_factory=NONE_APPLIED.copy)
    """Which parts of the briefing the agent was given, for the record."""

    def __post_init__(self) -> None:
        if not isinstance(self.question, str):
            raise InputError("The question is text, which may be empty.")
        self.check = Checker(self.pipeline, self.question, self.terms)
        self.where = self.check.where
        trace = self.pipeline.new_trace(self.question, self.where, self.agent)
        self._trace = trace.model_copy(update={"policy": {**trace.policy, "wrapper": self.terms.options}})

    @property
    def pipeline(self) -> Pipeline:
        return self.closer.pipeline

    @property
    def needs_whole_answer(self) -> bool:
        """Whether some verdict must wait for the end of the answer, so that none of it may be streamed."""
        settings = self.pipeline.settings
        return bool(
            self.pipeline.checks or settings.vote or (self.closer.panel and settings.max_risk is not None)
        )

    @property
    def gives_feedback(self) -> bool:
        settings = self.pipeline.settings
        return settings.flagged == "regenerate" if settings.vote else self.terms.policy == "retry"

    @cached_property
    def briefing(self) -> Briefing:
        """Searches on first use, so an agent that wants no briefing needs no embedder."""
        ranking, trace = self._shortlist
        self._trace = self._trace.model_copy(
            update={"shortlist": trace.shortlist, "embedder": trace.embedder}
        )
        names = tuple(item.name for item in self.pipeline.offered(ranking))
        items = [hit.item for hit in ranking.hits]
        if not self.terms.output:
            return briefing_for(items, names, self.pipeline.settings)
        offer = Offer(self.pipeline, self.terms.output, trace.question, self.where)
        if offer.has_references:
            items, names = offer.shortlist, () if offer.unfillable else offer.vocabulary.labels
        return replace(briefing_for(items, names, self.pipeline.settings), schema=offer.schema)

    @cached_property
    def _shortlist(self) -> tuple[Ranking, Trace]:
        return self.pipeline.shortlist(self.question[-MAX_QUESTION_LENGTH:].strip() or "?", self.where, None)

    def without_asking(self) -> Result | None:
        """The abstention, if there is no item to offer."""
        if self.briefing.vocabulary:
            return None
        return self.finish(abstained(self._trace, self.pipeline.why_none_eligible()))

    def steps(self, *, once: bool = False) -> Generator[Turn, Any, Result]:
        """For `drive` or `drive_async`. Whatever the agent raises passes through."""

        def attempt(this: Try) -> Generator[Turn, Any, tuple[Attempt, Checked]]:
            checked = self.check((yield Turn(this.feedback[-1].content if this.feedback else "")))
            return self._attempt(checked, this.feedback), checked

        def alternatives() -> list[str]:
            return [hit.item.name for hit in self._shortlist[0].hits] if self.question.strip() else []

        settings = self.pipeline.settings
        if once or self.terms.policy == "observe":
            settings = settings.model_copy(update={"vote": None, "max_attempts": 1})
        elif not self.gives_feedback:
            settings = settings.model_copy(update={"max_attempts": 1})
        coach = Coach(self._trace.question, alternatives, self.pipeline.critic)
        run = yield from settle(
            attempt, settings, coach, lambda read: next((i.id for i in read.picked), None)
        )
        return self.finish(decided(run.recorded_in(self._trace), run.read, self.check))

    def finish(self, result: Result) -> Result:
        """The last step for any result that did not come from `steps`."""
        result = self.closer.close(result, withhold=self.terms.policy != "observe")
        if self.terms.policy == "raise" and result.status == "rejected":
            raise AnswerRejected(result)
        return result

    def trace_of(self, checked: Checked) -> Trace:
        """The record of a run that was this one answer."""
        return self._trace.model_copy(update={"attempts": (self._attempt(checked, ()),)})

    def _attempt(self, checked: Checked, feedback: tuple[Message, ...]) -> Attempt:
        text = storable(checked.answer.text)
        return Attempt(
            request=Request(messages=(Message(role="user", content=self._trace.question), *feedback)),
            reply=Reply(text=text),
            mechanisms=self.mechanisms,
            picks=tuple(checked.call_names),
            **attempt_fields(text, checked.answer.assessments, checked.findings, checked.warnings),
        )
