"""Read the question out of a conversation, and add the briefing or feedback to it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from grounding._inventory import MAX_QUESTION_LENGTH
from grounding.serve.wire import Json
from grounding.wrapping.briefings import Briefing
from grounding.wrapping.envelopes import user_turns

_TURNS = 4
_EARLIER_TURN_LENGTH = 2000


def questions_in(messages: Sequence[Json]) -> tuple[str, str]:
    """The user's recent turns together, which "and a free one?" needs, and the last alone."""
    *earlier, last = [turn for turn in user_turns(messages) if turn.strip()][-_TURNS:] or [""]
    together = "\n".join([*(turn[-_EARLIER_TURN_LENGTH:] for turn in earlier), last])
    return together[-MAX_QUESTION_LENGTH:], last[-MAX_QUESTION_LENGTH:]


def merged(first: Briefing, second: Briefing) -> Briefing:
    """Both shortlists: after a change of subject, earlier turns would crowd out what the last one asks for."""
    lines = zip(second.items, second.context.split("\n"), strict=False)
    new = {item: line for item, line in lines if item not in first.items}
    return replace(
        first,
        items=(*first.items, *new),
        context="\n".join(filter(None, [first.context, *new.values()])),
        vocabulary=tuple(dict.fromkeys([*first.vocabulary, *second.vocabulary])),
    )


def briefed(messages: Sequence[Json], instructions: str) -> list[Json]:
    """Many chat templates take only one system message, so the caller's own is extended."""
    first, *rest = messages
    if first.get("role") in ("system", "developer"):
        if isinstance(content := first.get("content"), str):
            return [first | {"content": f"{content}\n\n{instructions}"}, *rest]
        if isinstance(content, list):
            return [first | {"content": [*content, {"type": "text", "text": instructions}]}, *rest]
    return [{"role": "system", "content": instructions}, *messages]


def answered(draft: Json, feedback: str) -> list[Json]:
    """A failed draft and the replies to it. Servers refuse a history in which any call has no reply."""
    not_run = f"This call was not run. {feedback}"
    said: Json = {"role": "assistant", "content": draft["content"]}
    if given := draft.get("tool_calls"):
        calls = [_replayable(call, number) for number, call in enumerate(given)]
        ids = dict.fromkeys(call["id"] for call in calls)
        replies = ({"role": "tool", "tool_call_id": id, "content": not_run} for id in ids)
        return [said | {"tool_calls": calls}, *replies]
    if call := draft.get("function_call"):
        reply = {"role": "function", "name": call.get("name"), "content": not_run}
        return [said | {"function_call": call}, reply]
    return [said, {"role": "user", "content": feedback}]


def _replayable(call: Json, number: int) -> Json:
    """With an id, and with arguments that a chat template can parse."""
    call = call | {"id": str(call.get("id") or f"call{number:05}")}
    if isinstance(function := call.get("function"), dict) and not _is_json(function.get("arguments")):
        call["function"] = function | {"arguments": "{}"}
    return call


def _is_json(text: Any) -> bool:
    try:
        json.loads(text)
    except (TypeError, ValueError, RecursionError):
        return False
    return True
