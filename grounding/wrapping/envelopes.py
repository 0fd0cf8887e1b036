"""Find the question in what an agent is given, and the answer in what it returns, whatever its framework."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from grounding._inventory import InputError
from grounding.wrapping.structures import Path, children, value_at

_QUESTION_KEYS = ("question", "query", "input", "prompt")


class Envelope(NamedTuple):
    path: Path = ()
    """Where the answer is. The rest, such as the model's name and token counts, is not the agent's wording."""
    tool_calls: Sequence[Any] = ()
    is_message: bool = False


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
        if role in ("user", "human"):
            turns.append(text_of(fields.get("content", fields.get(1))))
    return turns


def text_of(content: Any) -> str:
    """A message's content, which may be a list of parts."""
    if isinstance(content, list):
        texts = (part if isinstance(part, str) else (children(part) or {}).get("text") for part in content)
        return "\n".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""


def envelope_of(returned: Any) -> Envelope:
    fields = children(returned)
    if fields is None:
        if isinstance(returned, str):
            return Envelope()
        raise InputError(
            f"The agent returned {type(returned).__name__}. Return text, a dict, a list, a dataclass or a "
            "pydantic model. To check a stream, use the proxy (`grounding serve`)."
        )
    if type(returned).__name__ == "AgentRunResult":  # Pydantic AI
        return Envelope(("output",))
    path: Path = ()
    if fields.get("object") == "chat.completion":
        if len(fields.get("choices") or ()) != 1:
            raise InputError("The agent returned a completion with several choices, or none. Return one.")
        path = ("choices", 0, "message")
    elif (
        isinstance(history := fields.get("messages"), list) and history and _is_reply(history[-1])
    ):  # LangChain
        if "structured_response" in fields:
            return Envelope(("structured_response",))
        path = ("messages", len(history) - 1)
    message = value_at(returned, path)
    if not _is_reply(message):
        return Envelope()
    fields = children(message) or {}
    calls = [call for key in ("tool_calls", "invalid_tool_calls") for call in fields.get(key) or ()]
    calls += [fields["function_call"]] if fields.get("function_call") else []
    return Envelope((*path, "content"), calls, is_message=True)


def _is_reply(message: Any) -> bool:
    fields = children(message) or {}
    role = fields.get("role") or fields.get("type")
    return role in ("assistant", "ai") and ("content" in fields or "tool_calls" in fields)
