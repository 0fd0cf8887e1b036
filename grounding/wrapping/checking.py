"""Check one answer of somebody else's agent: its wording, its form and its tool calls."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from grounding._inventory import Inventory, Item, parse_requirements
from grounding.audit import Mention
from grounding.checks.protocol import Finding, Subject
from grounding.checks.running import assess
from grounding.drafts import findings_on
from grounding.parsing import UnreadableReply
from grounding.pipeline import Pipeline
from grounding.schemas.marks import Output, marked_schema, requirements_of
from grounding.schemas.references import references
from grounding.schemas.validating import names_held, validated
from grounding.wrapping.answers import Answer, read_answer
from grounding.wrapping.envelopes import Envelope, answer_in, envelope_of, with_answer
from grounding.wrapping.policies import Terms
from grounding.wrapping.structures import DROP, rebuilt
from grounding.wrapping.tool_calls import check_calls, offered_names

_OBJECT_START = re.compile(r'\{\s*"')


@dataclass(frozen=True)
class Checked:
    inventory: Inventory
    returned: Any
    envelope: Envelope
    answer: Answer
    unmendable: Sequence[Finding] = ()
    """What no edit of the wording can settle. A call cannot be marked, and its turn's others may depend on it."""
    call_names: Sequence[Mention] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        graded = (finding for assessment in self.answer.assessments for finding in assessment.findings)
        return tuple(dict.fromkeys([*self.unmendable, *findings_on(self.answer.mentions), *graded]))

    @property
    def picked(self) -> list[Item]:
        names = (
            mention.item
            for mention in (*self.answer.mentions, *self.call_names)
            if mention.item and mention.status == "listed" and mention.stance == "recommended"
        )
        return [item for name in dict.fromkeys(names) if (item := self.inventory.resolve(name))]

    @property
    def warnings(self) -> list[str]:
        unread = ", ".join(self.envelope.unread)
        return [f"Only the answer was checked, and not these fields of the state: {unread}."] * bool(unread)


class Checker:
    """For the answers to one question, under one wrapper's terms."""

    def __init__(self, pipeline: Pipeline, question: str, terms: Terms) -> None:
        self._auditor, self._checks = pipeline.auditor, pipeline.checks
        self._question, self.terms = question, terms
        inventory = self._auditor.inventory
        self.where = parse_requirements(terms.where, inventory)
        self._marked = marked_schema(terms.output) if terms.output else None
        assert isinstance(terms.arguments, Mapping)
        self._arguments = {
            path: self.where + parse_requirements(own, inventory) for path, own in terms.arguments.items()
        }

    def __call__(self, returned: Any, *, names_only: bool = False) -> Checked:
        auditor, terms, envelope = self._auditor, self.terms, envelope_of(returned)
        answer = read_answer(
            answer_in(returned, envelope),
            auditor,
            self._question,
            self.where,
            terms.name_fields,
            self._marked,
        )
        if not names_only:
            subject = Subject(answer.text, auditor.inventory, answer.mentions, self._question)
            answer = replace(answer, assessments=assess(self._checks, subject))
        misfits = self._misfits(answer, terms.output) if terms.output else []
        if not envelope.tool_calls:
            return Checked(auditor.inventory, returned, envelope, answer, misfits)
        offered = auditor.passing_names(self.where) if terms.tools is None else offered_names(terms.tools)
        findings, names = check_calls(envelope.tool_calls, offered, self._arguments, auditor)
        return Checked(auditor.inventory, returned, envelope, answer, misfits + findings, names)

    def edited(self, checked: Checked, content: Any, *, names_only: bool = False) -> Checked:
        return self(with_answer(checked.returned, checked.envelope, content), names_only=names_only)

    def _misfits(self, answer: Answer, output: Output) -> list[Finding]:
        """In data of another shape the marks would find nothing, and so pass it. Small talk has no shape."""
        if answer.data is None:
            if not _OBJECT_START.search(answer.text):
                return []
            return [Finding(kind="malformed", message="The reply is not valid JSON.")]
        if not isinstance(answer.data, Mapping | list):
            return []
        data = json.loads(answer.text)
        placed = references(data, self._marked)
        # The schema that an agent is given allows null in any reference.
        empty = [each for each in placed if each.name is None]
        if not all(each.optional for each in empty):
            return []
        try:
            value = validated(rebuilt(data, {each.path: DROP for each in empty}), output, by_name=True)
        except UnreadableReply as error:
            return [Finding(kind=error.kind, message=str(error))]
        auditor, judged = self._auditor, {each.name for each in placed}
        return findings_on(
            auditor.judge(name, where=(*self.where, *requirements_of(mark, auditor.inventory)))
            for name, mark in names_held(value, output)
            if name not in judged
        )
