"""One question put to somebody else's agent: brief it, check its answer, and apply the policy."""

import contextlib
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from grounding._inventory import MAX_QUESTION_LENGTH, Ranking, Requirement, parse_requirements
from grounding.audit import Mention
from grounding.drafts import findings_on
from grounding.models.protocol import Message, Reply, Request
from grounding.outcomes import abstained, failed, result_of
from grounding.pipeline import Pipeline
from grounding.rendering import record_reason
from grounding.repair import repair
from grounding.results import Pick, Result
from grounding.trace import NONE_APPLIED, Attempt, Finding, Mechanisms, Trace
from grounding.wrapping.answers import Answer, read_answer
from grounding.wrapping.briefings import Briefing, briefing_for
from grounding.wrapping.envelopes import Envelope, envelope_of, text_of
from grounding.wrapping.policies import AnswerRejected, Terms
from grounding.wrapping.structures import Leaf, Path, children, rebuilt, value_at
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
        return tuple(dict.fromkeys([*self.call_findings, *findings_on(self.answer.mentions)]))


@dataclass
class Screening:
    pipeline: Pipeline
    question: str
    """May be empty. Names that only echo it pass."""
    terms: Terms = field(default_factory=Terms)
    agent: str = "agent"
    mechanisms: Mechanisms = field(default_factory=NONE_APPLIED.copy)
    """Which parts of the briefing the agent was given, for the record."""

    def __post_init__(self) -> None:
        self.where = self._requirements(self.terms.where)
        self._trace = Trace(
            question=self.question.encode(errors="replace").decode(),
            where=tuple(map(str, self.where)),
            inventory=self.pipeline.auditor.inventory.digest,
            model=self.agent,
            settings=self.pipeline.settings,
        )

    @cached_property
    def briefing(self) -> Briefing:
        """Searches on first use, so an agent that wants no briefing needs no embedder."""
        ranking, trace = self._shortlist
        self._trace = self._trace.model_copy(
            update={"shortlist": trace.shortlist, "embedder": trace.embedder}
        )
        names = tuple(item.name for item in self.pipeline.offered(ranking))
        return briefing_for(ranking, names, self.pipeline.settings)

    @cached_property
    def _shortlist(self) -> tuple[Ranking, Trace]:
        return self.pipeline.shortlist(self.question[-MAX_QUESTION_LENGTH:].strip() or "?", self.where, None)

    def without_asking(self) -> Result | None:
        """The abstention, if there is no item to offer."""
        return None if self.briefing.vocabulary else abstained(self._trace, self.pipeline.why_none_eligible())

    def steps(self) -> Generator[Turn, Any, Result]:
        """For `drive` or `drive_async`. Whatever the agent raises passes through."""

        def attempt(
            _: Sequence[Attempt], feedback: tuple[Message, ...]
        ) -> Generator[Turn, Any, tuple[Attempt, Checked]]:
            checked = self.check((yield Turn(feedback[-1].content if feedback else "")))
            return self._attempt(checked, feedback), checked

        most = self.pipeline.settings.max_attempts if self.terms.policy == "retry" else 1
        attempts, checked = yield from repair(attempt, most)
        return self._decided(self._trace.model_copy(update={"attempts": tuple(attempts)}), checked)

    def check(self, returned: Any) -> Checked:
        envelope = envelope_of(returned)
        if envelope.is_message:
            content = text_of((children(value_at(returned, envelope.path[:-1])) or {}).get("content"))
        else:
            content = value_at(returned, envelope.path)
        answer = read_answer(content, self.pipeline.auditor, self.question, self.where, self._name_fields)
        if not envelope.tool_calls:
            return Checked(returned, envelope, answer)
        auditor, terms = self.pipeline.auditor, self.terms
        assert isinstance(terms.arguments, Mapping)
        arguments = {path: self.where + self._requirements(own) for path, own in terms.arguments.items()}
        if terms.tools is None:
            offered = [i.name for i in auditor.inventory if not auditor.judge(i.name, where=self.where).fails]
        else:
            offered = offered_names(terms.tools)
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
        inventory, answer = self.pipeline.auditor.inventory, checked.answer
        names = (
            mention.item
            for mention in (*(marked_from or checked).answer.mentions, *checked.call_names)
            if mention.status == "listed" and mention.stance == "recommended"
        )
        items = (inventory.resolve(name) for name in dict.fromkeys(names) if name)
        picks = tuple(
            Pick(name=item.name, id=item.id, reason=record_reason(item), reason_by="record", record=item)
            for item in items
            if item
        )
        verdict: dict[str, Any] = {"status": "abstained", "why": "model"}
        if fields.get("action") == "observed":
            verdict = {"status": "rejected"}
        elif picks or checked.envelope.tool_calls:
            verdict = {"status": "grounded", "items": picks}
        marked = tuple(mention for mention in answer.mentions if mention.status != "listed")
        shown = {"text": answer.text, "output": checked.returned, "mentions": marked}
        return result_of(trace, **(verdict | shown | fields))

    def _decided(self, trace: Trace, checked: Checked) -> Result:
        policy = self.terms.policy
        if not checked.findings and not (policy == "annotate" and checked.answer.suspects):
            return self.passed(trace, checked)
        if policy == "observe":
            return self.passed(trace, checked, action="observed")
        if policy == "raise":
            raise AnswerRejected(failed(trace))
        # A tool call cannot be marked, and the other calls of its turn may depend on it.
        with contextlib.suppress(ValueError):
            if policy == "annotate" and not checked.call_findings:
                marked = self._with(checked, checked.answer.annotated())
                return self.passed(trace, marked, marked_from=checked, action="annotated")
            if policy == "remove" and not checked.call_findings:
                for _ in range(_REMOVAL_ROUNDS):
                    checked = self._with(checked, checked.answer.without_suspects())
                    if not checked.findings:
                        result = self.passed(trace, checked, action="removed")
                        return result if result.status == "grounded" else failed(trace)
        return failed(trace) if trace.attempts[-1].findings else self.passed(trace, checked)

    def _with(self, checked: Checked, content: Any) -> Checked:
        return self.check(rebuilt(checked.returned, {checked.envelope.path: content}))

    def _attempt(self, checked: Checked, feedback: tuple[Message, ...]) -> Attempt:
        return Attempt(
            request=Request(messages=(Message(role="user", content=self._trace.question), *feedback)),
            reply=Reply(text=checked.answer.text.encode(errors="replace").decode()),
            mechanisms=self.mechanisms,
            picks=tuple(checked.call_names),
            findings=checked.findings,
        )

    def _name_fields(self, data: Any, leaves: Sequence[Leaf]) -> dict[Path, Sequence[Requirement]]:
        fields = set(self.terms.name_fields)

        def is_name(path: Path) -> bool:
            keys = [step for step in path if isinstance(step, str)]
            return keys == ["picks", "name"] or not fields.isdisjoint(keys[-1:])

        return {leaf.path: () for leaf in leaves if is_name(leaf.path)}

    def _requirements(self, where: Any) -> tuple[Requirement, ...]:
        return parse_requirements(where, self.pipeline.auditor.inventory)
