"""Sort what the upstream sent into what gets checked and what is withheld.

Only known fields pass. Reasoning, log probabilities, audio, citations and whatever a server adds next can
all spell out a name.
"""

from dataclasses import dataclass, field
from typing import Any

from grounding.rendering import storable
from grounding.serve.wire import Json, objects, unreadable

_HEADER = ("id", "object", "created", "model", "system_fingerprint", "service_tier")
_KNOWN_OUTSIDE = {*_HEADER, "choices", "usage", "obfuscation"}
_KNOWN_IN_CHOICE = {"index", "message", "delta", "finish_reason"}
_KNOWN_IN_MESSAGE = {"role", "content", "refusal", "tool_calls", "function_call"}
# The strings of a call that arrive in pieces.
_PIECES = ("name", "arguments", "input")
CUT_OFF = ("length", "max_tokens", "model_length", "content_filter", "abort")


def header_of(reply: Json) -> Json:
    return {name: reply[name] for name in _HEADER if name in reply}


@dataclass
class Said:
    """One choice's message, or one piece of it."""

    text: str = ""
    refusal: str = ""
    tool_calls: list[Json] = field(default_factory=list)
    function_call: Json = field(default_factory=dict)
    withheld: set[str] = field(default_factory=set)
    """The names of the fields that were left out."""

    @property
    def calls(self) -> Json:
        """The fields of a message that hold its calls."""
        both = {"tool_calls": self.tool_calls, "function_call": self.function_call}
        return {name: value for name, value in both.items() if value}

    @property
    def wording(self) -> tuple[str, str]:
        """The field whose text is checked, and that text."""
        return ("refusal", self.refusal) if self.refusal and not self.text else ("content", self.text)

    def finish(self, *, cut_off: bool) -> None:
        """Withhold what cannot be checked, now that nothing more will come."""
        if self.text and self.refusal:
            self.withheld.add("refusal")
        if cut_off:  # Half a call can parse as a whole one with other arguments.
            self.withheld.update(self.calls)
            self.tool_calls, self.function_call = [], {}

    def extend(self, piece: "Said") -> None:
        self.text += piece.text
        self.refusal += piece.refusal
        self.withheld |= piece.withheld
        _join(self.function_call, piece.function_call)
        for part in piece.tool_calls:
            _join(self._call_for(part), part)

    def _call_for(self, part: Json) -> Json:
        """Some servers give no index, or the same one to every call."""
        call = next((c for c in reversed(self.tool_calls) if c.get("index") == part.get("index")), None)
        another = call and part.get("id") and call.get("id") not in (None, "", part["id"])
        if call is None or another or ("index" not in part and not part.get("id") and _is_named(part)):
            self.tool_calls.append(call := {})
        return call


def said_in(reply: Json, choice: Json, key: str) -> Said:
    """`key` is `message`, or `delta` in a stream."""
    message = choice.get(key) or ({} if key == "delta" else None)
    if not isinstance(message, dict) or not isinstance(message.get("function_call") or {}, dict):
        raise unreadable("a choice without a readable message")
    layers = ((reply, _KNOWN_OUTSIDE), (choice, _KNOWN_IN_CHOICE), (message, _KNOWN_IN_MESSAGE))
    said = Said(
        refusal=_text(message.get("refusal")),
        tool_calls=objects(message.get("tool_calls"), "tool calls"),
        function_call=message.get("function_call") or {},
        withheld={name for layer, known in layers for name in layer.keys() - known if layer[name]},
    )
    content = message.get("content")
    # The parts become one string, so that the client reads a name exactly as it was checked.
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, str):
            said.text += _text(part)
        elif isinstance(part, dict) and part.get("type") in (None, "text", "refusal"):
            said.text += _text(part.get("text"))
            said.refusal += _text(part.get("refusal"))
        elif part is not None:
            said.withheld.add("content_parts")
    return said


def summed(total: Any, usage: Any) -> Any:
    """Usage over several calls, in whatever detail the upstream gives."""
    if isinstance(total, dict) and isinstance(usage, dict):
        return {name: summed(total.get(name), usage.get(name)) for name in total | usage}
    if type(total) in (int, float) and type(usage) in (int, float):
        return total + usage
    return total if usage is None else usage


def _text(value: Any) -> str:
    return storable(value) if isinstance(value, str) else ""


def _is_named(part: Json) -> bool:
    return isinstance(function := part.get("function"), dict) and bool(function.get("name"))


def _join(whole: Json, part: Json) -> None:
    for key, value in part.items():
        held = whole.get(key)
        if isinstance(held, dict) and isinstance(value, dict):
            _join(held, value)
        elif key in _PIECES and isinstance(held, str) and isinstance(value, str):
            whole[key] = held if key == "name" and value == held else held + value
        elif value is not None and not held:
            whole[key] = dict(value) if isinstance(value, dict) else value
