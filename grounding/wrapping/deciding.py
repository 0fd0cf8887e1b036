"""Apply a wrapper's policy to an answer that has been checked."""

import contextlib
from typing import Any

from grounding.outcomes import failed, listed_pick, result_of
from grounding.rendering import storable
from grounding.results import Result
from grounding.trace import Trace
from grounding.wrapping.checking import Checked, Checker

# Taking one sentence out can change how the next one reads.
_REMOVAL_ROUNDS = 3


def decided(trace: Trace, checked: Checked, check: Checker) -> Result:
    policy = check.terms.policy
    if not checked.findings and not (policy == "annotate" and checked.answer.suspects):
        return passed(trace, checked)
    if policy == "observe":
        return passed(trace, checked, action="observed")
    if trace.stopped == "all_flagged":
        return failed(trace)
    with contextlib.suppress(ValueError):
        if policy == "annotate" and not checked.unmendable:
            marked = check.edited(checked, checked.answer.annotated(), names_only=True)
            return passed(trace, marked, marked_from=checked, action="annotated")
        if policy == "remove" and not checked.unmendable:
            for _ in range(_REMOVAL_ROUNDS):
                checked = check.edited(checked, checked.answer.without_suspects())
                if not checked.findings:
                    result = passed(trace, checked, action="removed")
                    return result if result.status == "grounded" else failed(trace)
    return failed(trace) if trace.stopped else passed(trace, checked)


def passed(trace: Trace, checked: Checked, *, marked_from: Checked | None = None, **fields: Any) -> Result:
    """The result for an answer that reaches the caller. A name that only a mark suggests is no pick."""
    answer = checked.answer
    picks = tuple(map(listed_pick, (marked_from or checked).picked))
    verdict: dict[str, Any] = {"status": "abstained", "why": "model"}
    if fields.get("action") == "observed":
        verdict = {"status": "rejected"}
    elif picks or checked.envelope.tool_calls:
        verdict = {"status": "grounded", "items": picks}
    marked = tuple(mention for mention in answer.mentions if mention.status != "listed")
    text = storable(answer.text)
    shown = {"text": text, "output": checked.returned, "mentions": marked}
    if verdict["status"] != "rejected":
        trace = trace.model_copy(update={"stopped": None})
    return result_of(trace, **(verdict | shown | fields))
