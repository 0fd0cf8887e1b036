"""Build the result for each way that a run can end."""

from collections.abc import Sequence
from typing import Any, TypeVar

from grounding._inventory import Item
from grounding.audit import Mention
from grounding.checks.protocol import Claim, Flag
from grounding.choosing import Choice
from grounding.drafts import Draft, Reader
from grounding.rendering import answer_lines, counted, record_reason
from grounding.results import Abstention, Pick, Result
from grounding.trace import NONE_APPLIED, Attempt, Trace

Note = TypeVar("Note", Claim, Flag)
_CLOSEST = 3
FROM_RECORD = "quoted from a listed item's record"
_ABSTENTIONS: dict[Abstention, str] = {
    "empty_inventory": "Nothing fits: the inventory has no active items.",
    "requirements": "Nothing fits: the requirements rule out every item.",
    "no_match": "Nothing fits: no listed item matches the request closely enough.",
    "model": "Nothing fits: the model found no listed item for the request.",
    "low_confidence": "Nothing fits surely enough: the best pick is below the confidence that the profile asks for.",
}
# In fixed words: a finding's own message quotes the draft.
_REJECTIONS = {
    "unlisted": "named something outside the inventory",
    "near_miss": "named something outside the inventory",
    "excluded": "recommended an item that is ruled out",
    "malformed": "was not in the required form",
    "cut_off": "was cut off at the token limit",
    "refused": "was a refusal",
    "tool_call": "made a tool call that is not allowed",
    "contradicted": "said something that the evidence contradicts",
    "unverifiable": "said too much that could not be verified",
    "red_flag": "showed signs of being unreliable",
    "unchecked": "could not be checked",
}


def abstained(trace: Trace, why: Abstention, draft: Draft | None = None) -> Result:
    closest = tuple(candidate for candidate in trace.shortlist[:_CLOSEST] if candidate.score > 0)
    return _result(trace, draft, None, status="abstained", text=_ABSTENTIONS[why], why=why, closest=closest)


def failed(trace: Trace) -> Result:
    last, count = trace.attempts[trace.chosen], len(trace.attempts)
    trace = trace.model_copy(update={"stopped": trace.stopped or "attempts"})
    if last.failure:
        return result_of(trace, status="error", text="No answer: the model failed.", error=last.failure)
    faults = " and ".join(
        dict.fromkeys(_REJECTIONS.get(f.kind, "was judged unreliable") for f in last.findings)
    )
    text = f"No answer passed the checks in {counted(count, 'attempt')}: the last reply {faults}."
    return result_of(trace, status="rejected", text=text)


def grounded(trace: Trace, choice: Choice, draft: Draft | None, reader: Reader) -> Result:
    checked = draft or Draft()
    picks = tuple(
        Pick(
            name=item.name,
            id=item.id,
            reason=checked.reasons.get(item) or record_reason(item),
            reason_by="model" if checked.reasons.get(item) else "record",
            confidence=confidence,
            forced=checked.forced and item in checked.reasons,
            record=item,
        )
        for item, confidence in choice.picks
    )
    if checked.prose and [pick.record for pick in picks] == list(checked.reasons):
        text, mentions = checked.prose, reader.audit(checked.prose)
    else:
        text, mentions = _listing(picks, reader)
    marked = tuple(mention for mention in mentions if mention.status != "listed")
    return _result(trace, draft, picks[0].name, status="grounded", items=picks, text=text, mentions=marked)


def listed_pick(item: Item) -> Pick:
    """For an answer whose form leaves no place for a reason or a confidence."""
    return Pick(name=item.name, id=item.id, reason=record_reason(item), reason_by="record", record=item)


def _listing(picks: Sequence[Pick], reader: Reader) -> tuple[str, list[Mention]]:
    lines = answer_lines((pick.name, pick.reason) for pick in picks)
    mentions, offset = [], 0
    for pick, line in zip(picks, lines, strict=True):
        for mention in reader.audit_entry(pick.name, pick.reason):
            update: dict[str, Any] = {"start": mention.start + offset, "end": mention.end + offset}
            if pick.reason_by == "record":
                update |= {"stance": "echo", "fails": False, "reason": FROM_RECORD}
            mentions.append(mention.model_copy(update=update))
        offset += len(line) + 1
    return "\n".join(lines), mentions


def result_of(trace: Trace, **fields: Any) -> Result:
    """A result for an answer that no ranking had a say in."""
    return _result(trace, None, None, **fields)


def _result(trace: Trace, draft: Draft | None, first: str | None, **fields: Any) -> Result:
    mechanisms = dict(NONE_APPLIED)
    for attempt in trace.attempts:
        # One good reply does not undo the proof that a server ignores a constraint.
        mechanisms |= {
            name: how
            for name, how in attempt.mechanisms.items()
            if how != "off" and mechanisms[name] != "prompt"
        }
    model_pick = next((item.name for item in draft.reasons), None) if draft else None
    warned = (w for attempt in trace.attempts for w in attempt.warnings)
    return Result(
        stopped=trace.stopped,
        vote=trace.vote,
        consensus=trace.consensus,
        **_assessed(trace.final, fields["text"]),
        model_pick=model_pick,
        overrode_model=draft is not None and model_pick != first,
        mechanisms=mechanisms,
        warnings=tuple(dict.fromkeys([*warned, *trace.warnings])),
        trace=trace,
        **fields,
    )


def _assessed(attempt: Attempt | None, text: str) -> dict[str, Any]:
    if not attempt or not attempt.assessments:
        return {}
    return {
        "trust": attempt.trust,
        "claims": _still_in(text, attempt.checked, attempt.claims),
        "flags": _still_in(text, attempt.checked, attempt.flags),
    }


def _still_in(text: str, checked: str, notes: Sequence[Note]) -> tuple[Note, ...]:
    """Notes quote the draft, so only those whose whole lines reach the caller are kept, with new offsets."""
    if text == checked:
        return tuple(notes)
    kept = []
    for note in notes:
        start, end = checked.rfind("\n", 0, note.start) + 1, checked.find("\n", note.end)
        if (at := f"\n{text}\n".find(f"\n{checked[start : end if end >= 0 else None]}\n")) >= 0:
            kept.append(
                note.model_copy(update={"start": note.start + at - start, "end": note.end + at - start})
            )
    return tuple(kept)
