"""Find the question in what an agent is given, and the answer in what it returns, whatever its framework."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from grounding._inventory import InputError
from grounding.results import Result
from grounding.wrapping.structures import Path, children, rebuilt, value_at

_QUESTION_KEYS = ("question", "query", "input", "prompt")


class Envelope(NamedTuple):
    path: Path = ()
    """Where the answer is. The rest, such as the model's name and token counts, is not the agent's wording."""
    tool_calls: Sequence[Any] = ()
    is_message: bool = False
    earlier: Sequence[Path] = ()
    """Texts that come before the one at `path`. They are read with it, and an edit moves them into it."""
    unread: Sequence[str] = ()
    """The fields that the user added to a graph's state. They may hold documents, or another answer."""


def question_in(given: Any) -> str:
    """Text as it is, or the user's last turn in chat messages. Empty if there is none."""
    if isinstance(given, str):
        return given
    if isinstance(given, Mapping):
        return question_in(next((given[key] for key in ("messages", *_QUESTION_KEYS) if key in given), None))
    turns = user_turns(given) if isinstance(given, list | tuple) else []
    return turns[-1] if turns else ""


def user_turns(messages: Sequence[Any]) -> list[str]:
    turns = []
    for message in messages:
        fields = children(message) or {}
        role = fields.get("role") or fields.get("type") or fields.get(0)
        if isinstance(message, str):
            turns.append(message)
        elif role in ("user", "human"):
            turns.append(text_of(fields.get("content", fields.get(1))))
    return turns


def text_of(content: Any) -> str:
    """A message's content, which may be a list of parts."""
    if isinstance(content, list):
        texts = (part if isinstance(part, str) else (children(part) or {}).get("text") for part in content)
        return "\n".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""


def answer_in(returned: Any, envelope: Envelope) -> Any:
    if envelope.is_message:
        return text_of((children(value_at(returned, envelope.path[:-1])) or {}).get("content"))
    if envelope.earlier:
        return "\n\n".join(value_at(returned, path) for path in (*envelope.earlier, envelope.path))
    return value_at(returned, envelope.path)


def with_answer(returned: Any, envelope: Envelope, answer: Any) -> Any:
    for path in envelope.earlier:
        returned = _replaced(returned, path, "")
    return _replaced(returned, envelope.path, answer)


def _replaced(value: Any, path: Path, new: Any) -> Any:
    """An SDK never validated its object, which may not pass, so this does not either."""
    if not path:
        return new
    inner = _replaced(value_at(value, path[:1]), path[1:], new)
    if isinstance(value, BaseModel):
        return value.model_copy(update={path[0]: inner})
    return rebuilt(value, {path[:1]: inner})


def envelope_of(returned: Any) -> Envelope:
    fields = children(returned)
    if fields is None:
        if isinstance(returned, str):
            return Envelope()
        raise InputError(
            f"The agent returned {type(returned).__name__}. Return text, a dict, a list, a dataclass or a "
            "pydantic model. To check a stream, use the proxy (`grounding serve`)."
        )
    kind = type(returned).__name__
    if isinstance(returned, Result):
        raise InputError(
            "The agent returned a Result, which is checked already. Return its `text` or `output`."
        )
    if kind == "AgentRunResult":
        return _of_pydantic_ai(fields["output"])
    if kind == "GraphOutput":  # LangGraph
        return _under(("value",), envelope_of(fields["value"]))
    if fields.get("object") == "response" and isinstance(fields.get("output"), list):
        return _of_response(fields["output"])
    if fields.get("object") == "chat.completion":
        if len(fields.get("choices") or ()) != 1:
            raise InputError("The agent returned a completion with several choices, or none. Return one.")
        path = ("choices", 0, "message")
        message = value_at(returned, path)
        return _under(path, _of_message(message)) if _is_reply(message) else Envelope()
    if _is_reply(fields.get("raw")) and "parsed" in fields:  # LangChain's `include_raw`
        parsed = fields["parsed"] is not None
        return Envelope(("parsed",)) if parsed else _under(("raw",), _of_message(fields["raw"]))
    history = fields.get("messages")
    # A LangChain agent ends with a tool's message when that tool gives the structured or the direct answer.
    if isinstance(history, list) and history and _is_reply(history[-1], "tool"):
        own = (key for key in fields if key not in ("messages", "structured_response"))
        unread = [str(key) for key in own if isinstance(fields[key], str) or children(fields[key])]
        if fields.get("structured_response") is not None:
            return Envelope(("structured_response",), unread=unread)
        return _under(("messages", len(history) - 1), _of_message(history[-1]))._replace(unread=unread)
    return _of_message(returned) if _is_reply(returned) else Envelope()


def _of_message(message: Any) -> Envelope:
    fields = children(message) or {}
    calls = [call for key in ("tool_calls", "invalid_tool_calls") for call in fields.get(key) or ()]
    calls += [fields["function_call"]] if fields.get("function_call") else []
    content = fields.get("content")
    parts = [children(part) or {"text": part} for part in content] if isinstance(content, list) else []
    if not calls:  # Anthropic's are parts of the content. LangChain gives them in both places.
        calls = [
            {"name": p.get("name"), "args": p.get("input")} for p in parts if p.get("type") == "tool_use"
        ]
    if fields.get("parsed") is not None:
        return Envelope(("parsed",), calls)
    if isinstance(content, list):
        is_data = any(part.keys().isdisjoint(("type", "text")) for part in parts)
    else:
        is_data = children(content) is not None
    return Envelope(("content",), calls, is_message=not is_data)


def _of_response(output: Sequence[Any]) -> Envelope:
    """OpenAI's Responses API. Calls of built-in tools have already run, and are not the caller's to make."""
    entries = [children(entry) or {} for entry in output]
    calls = [entry for entry in entries if entry.get("type") in ("function_call", "custom_tool_call")]
    texts = [
        ("output", at, "content", number, key)
        for at, entry in enumerate(entries)
        if entry.get("type") == "message"
        for number, part in enumerate(entry.get("content") or ())
        if (key := _first_filled(part, "parsed", "text", "refusal"))
    ]
    if len(texts) > 1:
        texts = [(*path[:-1], "text") if path[-1] == "parsed" else path for path in texts]
    return Envelope(texts[-1], calls, earlier=texts[:-1]) if texts else _without_text(calls)


def _of_pydantic_ai(output: Any) -> Envelope:
    if type(output).__name__ == "DeferredToolRequests":
        waiting = (*output.calls, *output.approvals)
        return _without_text([{"name": call.tool_name, "args": call.args} for call in waiting])
    return _without_text() if output is None else Envelope(("output",))


def _without_text(calls: Sequence[Any] = ()) -> Envelope:
    """Read as a message whose content is missing."""
    return Envelope(("content",), calls, is_message=True)


def _under(path: Path, envelope: Envelope) -> Envelope:
    return envelope._replace(path=(*path, *envelope.path))


def _first_filled(value: Any, *keys: str) -> str | None:
    fields = children(value) or {}
    return next((key for key in keys if fields.get(key) not in (None, "")), None)


def _is_reply(message: Any, *other_roles: str) -> bool:
    fields = children(message) or {}
    role = fields.get("role") or fields.get("type")
    is_agents = role in ("assistant", "ai", "AIMessageChunk", *other_roles)
    return is_agents and ("content" in fields or "tool_calls" in fields)
