"""One question put to somebody else's agent: brief it, check its answer, and apply the policy."""

import contextlib
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from grounding._inventory import MAX_QUESTION_LENGTH, Item, Ranking, Requirement, parse_requirements
from grounding.audit import Mention
from grounding.checks.protocol import Subject
from grounding.checks.running import assess, attempt_fields
from grounding.closing import Closer
from grounding.drafts import findings_on
from grounding.feedback import Coach
from grounding.models.protocol import Message, Reply, Request
from grounding.outcomes import abstained, failed, listed_pick, result_of
from grounding.pipeline import Pipeline
from grounding.repair import Try
from grounding.results import Result
from grounding.schemas.marks import marked_schema
from grounding.schemas.offers import Offer
from grounding.trace import NONE_APPLIED, Attempt, Finding, Mechanisms, Trace
from grounding.voting import settle
from grounding.wrapping.answers import Answer, read_answer
from grounding.wrapping.briefings import Briefing, briefing_for
from grounding.wrapping.envelopes import Envelope, answer_in, envelope_of, with_answer
from grounding.wrapping.policies import AnswerRejected, Terms
from grounding.wrapping.tool_calls import check_calls, offered_names

# Taking one sentence out can change how the next one reads.
_REMOVAL_ROUNDS = 3


@dataclass(frozen=True)
class Turn:
    """A request for the agent's answer. Send back what it returned."""

    feedback: str = ""
    """What was wrong with the last answer. Empty on the first turn."""


@dataclass(frozen=True)
class Checked:
    returned: Any
    envelope: Envelope
    answer: Answer
    call_findings: Sequence[Finding] = ()
    call_names: Sequence[Mention] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        graded = (finding for assessment in self.answer.assessments for finding in assessment.findings)
        return tuple(dict.fromkeys([*self.call_findings, *findings_on(self.answer.mentions), *graded]))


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
        self.where = self._requirements(self.terms.where)
        self._marked = marked_schema(self.terms.output) if self.terms.output else None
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
            attempt, settings, coach, lambda read: next((i.id for i in self._picked(read)), None)
        )
        return self.finish(self._decided(run.recorded_in(self._trace), run.read))

    def finish(self, result: Result) -> Result:
        """The last step for any result that did not come from `steps`."""
        result = self.closer.close(result, withhold=self.terms.policy != "observe")
        if self.terms.policy == "raise" and result.status == "rejected":
            raise AnswerRejected(result)
        return result

    def check(self, returned: Any, *, names_only: bool = False) -> Checked:
        envelope = envelope_of(returned)
        content = answer_in(returned, envelope)
        answer = read_answer(
            content, self.pipeline.auditor, self.question, self.where, self.terms.name_fields, self._marked
        )
        if not names_only:
            subject = Subject(answer.text, self.pipeline.auditor.inventory, answer.mentions, self.question)
            answer = replace(answer, assessments=assess(self.pipeline.checks, subject))
        if not envelope.tool_calls:
            return Checked(returned, envelope, answer)
        auditor, terms = self.pipeline.auditor, self.terms
        assert isinstance(terms.arguments, Mapping)
        arguments = {path: self.where + self._requirements(own) for path, own in terms.arguments.items()}
        offered = auditor.passing_names(self.where) if terms.tools is None else offered_names(terms.tools)
        return Checked(
            returned, envelope, answer, *check_calls(envelope.tool_calls, offered, arguments, auditor)
        )

    def trace_of(self, checked: Checked) -> Trace:
        """The record of a run that was this one answer."""
        return self._trace.model_copy(update={"attempts": (self._attempt(checked, ()),)})

    def passed(
        self, trace: Trace, checked: Checked, *, marked_from: Checked | None = None, **fields: Any
    ) -> Result:
        """The result for an answer that reaches the caller. A name that only a mark suggests is no pick."""
        answer = checked.answer
        picks = tuple(map(listed_pick, self._picked(marked_from or checked)))
        verdict: dict[str, Any] = {"status": "abstained", "why": "model"}
        if fields.get("action") == "observed":
            verdict = {"status": "rejected"}
        elif picks or checked.envelope.tool_calls:
            verdict = {"status": "grounded", "items": picks}
        marked = tuple(mention for mention in answer.mentions if mention.status != "listed")
        shown = {"text": answer.text, "output": checked.returned, "mentions": marked}
        if verdict["status"] != "rejected":
            trace = trace.model_copy(update={"stopped": None})
        return result_of(trace, **(verdict | shown | fields))

    def _picked(self, checked: Checked) -> list[Item]:
        names = (
            mention.item
            for mention in (*checked.answer.mentions, *checked.call_names)
            if mention.item and mention.status == "listed" and mention.stance == "recommended"
        )
        return [
            item for name in dict.fromkeys(names) if (item := self.pipeline.auditor.inventory.resolve(name))
        ]

    def _decided(self, trace: Trace, checked: Checked) -> Result:
        policy = self.terms.policy
        if not checked.findings and not (policy == "annotate" and checked.answer.suspects):
            return self.passed(trace, checked)
        if policy == "observe":
            return self.passed(trace, checked, action="observed")
        if trace.stopped == "all_flagged":
            return failed(trace)
        # A tool call cannot be marked, and the other calls of its turn may depend on it.
        with contextlib.suppress(ValueError):
            if policy == "annotate" and not checked.call_findings:
                marked = self._with(checked, checked.answer.annotated(), names_only=True)
                return self.passed(trace, marked, marked_from=checked, action="annotated")
            if policy == "remove" and not checked.call_findings:
                for _ in range(_REMOVAL_ROUNDS):
                    checked = self._with(checked, checked.answer.without_suspects())
                    if not checked.findings:
                        result = self.passed(trace, checked, action="removed")
                        return result if result.status == "grounded" else failed(trace)
        return failed(trace) if trace.stopped else self.passed(trace, checked)

    def _with(self, checked: Checked, content: Any, *, names_only: bool = False) -> Checked:
        return self.check(with_answer(checked.returned, checked.envelope, content), names_only=names_only)

    def _attempt(self, checked: Checked, feedback: tuple[Message, ...]) -> Attempt:
        text = checked.answer.text.encode(errors="replace").decode()
        return Attempt(
            request=Request(messages=(Message(role="user", content=self._trace.question), *feedback)),
            reply=Reply(text=text),
            mechanisms=self.mechanisms,
            picks=tuple(checked.call_names),
            **attempt_fields(text, checked.answer.assessments, checked.findings),
        )

    def _requirements(self, where: Any) -> tuple[Requirement, ...]:
        return parse_requirements(where, self.pipeline.auditor.inventory)
