"""Find the answers, question, id and other fields in one record, flat or in one of OpenAI's shapes."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from grounding._inventory import InputError, header_key

ANSWER_FIELDS = ("text", "answer", "response", "output_text", "output", "completion", "reply", "content")
_QUESTION_FIELDS = ("question", "prompt", "query", "messages", "input")
# A batch line's own id is OpenAI's; `custom_id` is the one that its sender knows.
_ID_FIELDS = ("custom_id", "id")
_TIME_FIELDS = ("date", "created", "created_at", "timestamp", "time")
_ENVELOPES = ("response", "body", "request", "metadata")
_DATE_LENGTHS = {"date": 10, "month": 7}
_MAX_VALUE_LENGTH = 200
_MISSING: Any = object()

Record = Mapping[str, Any]


def answers_in(record: Any, field: str | None) -> list[tuple[str, str]]:
    """Each answer with its question. Empty for a record that rightly holds none, such as a tool call."""
    if not isinstance(record, dict):
        raise InputError('expected an object, such as {"id": 1, "text": "..."}.')
    question = _question(record)
    if field is None:
        found = _replies(record, question)
    elif (value := _at(record, field)) is _MISSING:
        found = None
    else:
        found = _in_value(value, question)
        if found is None:  # A structured answer, logged as an object.
            found = [(json.dumps(value, ensure_ascii=False), question)]
    if found is None:
        wanted = f"field {field!r}" if field else "answer"
        raise InputError(
            f"there is no {wanted} among {', '.join(record)!r:.100}. Name its field with --field."
        )
    return found


def _replies(record: Record, question: str) -> list[tuple[str, str]] | None:
    """None when the shape is unknown."""
    if record.get("role", "assistant") in ("user", "system", "developer", "tool"):
        return []
    if isinstance(choices := record.get("choices"), list) and not isinstance(record.get("text"), str):
        if any(isinstance(choice, dict) and "delta" in choice for choice in choices):
            raise InputError("this is one chunk of a streamed reply. Log the whole reply.")
        replies = [_replies(choice, question) if isinstance(choice, dict) else None for choice in choices]
        if None not in replies:
            return [reply for each in replies for reply in each or ()]
    known = bool(record.get("error") or record.get("tool_calls"))
    for name in (*ANSWER_FIELDS, "refusal", "message", "body", "messages"):
        if (value := _get(record, name)) is not _MISSING:
            if found := _in_value(value, question):
                return found
            # Messages with no reply among them are a request, whose answer is in some other field.
            known |= found is not None and name != "messages"
    return [] if known else None


def _in_value(value: Any, question: str) -> list[tuple[str, str]] | None:
    if value is None or value == []:
        return []
    if isinstance(value, str):
        return [(value, question)]
    if isinstance(value, dict):
        return _replies(value, question)
    if not isinstance(value, list) or not all(isinstance(part, dict) for part in value):
        return None
    if any("role" in part for part in value):
        return list(_turns(value, question))
    if all("type" in part and "description" not in part for part in value):
        text = _content(value)
        if text or all(re.search("call|tool|reasoning", str(part["type"])) for part in value):
            return [(text, question)] if text else []
    return None


def _turns(messages: list[dict[str, Any]], question: str) -> Iterator[tuple[str, str]]:
    for message in messages:
        text = _content(message.get("content") or message.get("refusal"))
        if message.get("role") == "user":
            question = text
        elif message.get("role") == "assistant" and text:
            yield text, question


def _content(content: Any) -> str:
    """The parts of a message are joined with nothing between, as in the SDK's `output_text`."""
    if isinstance(content, list):
        parts = (part.get("text") or part.get("refusal") for part in content if isinstance(part, dict))
        return "".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def _question(record: Record) -> str:
    for value in _values(record, _QUESTION_FIELDS):
        if isinstance(value, list):
            asked = [each for each in value if isinstance(each, dict) and each.get("role") == "user"]
            value = _content(asked[-1].get("content")) if asked else None
        if isinstance(value, str):
            return value
    return ""


def id_of(record: Record) -> Any:
    return next(_values(record, _ID_FIELDS), None)


def group_of(record: Record, field: str) -> str:
    """The field as text, or "" without it. `date` and `month` come from any usual time field."""
    value = next(_values(record, (field,)), "")
    if length := _DATE_LENGTHS.get(field):
        moment = value or next(_values(record, _TIME_FIELDS), "")
        value = _day(moment)[:length] or moment
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return whole_characters(text.strip()[:_MAX_VALUE_LENGTH])


def _day(moment: Any) -> str:
    text = str(moment).strip()
    if re.match(r"\d{4}-\d\d-\d\d", text):
        return text[:10]
    if re.fullmatch(r"\d{10}(\d{3})?(\.\d*)?", text):  # Seconds or milliseconds since 1970.
        return datetime.fromtimestamp(int(text[:10]), UTC).date().isoformat()
    return ""


def whole_characters(text: str) -> str:
    """Replace half an emoji, which JSON allows and UTF-8 does not. Offsets stay the same."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def _values(record: Record, paths: tuple[str, ...]) -> Iterator[Any]:
    """What the record, and then the envelopes in it, hold under these paths."""
    layers = [record]
    for layer in layers:
        for path in paths:
            if (value := _at(layer, path)) is not _MISSING and value not in (None, ""):
                yield value
        layers += [inner for name in _ENVELOPES if isinstance(inner := layer.get(name), dict)]


def _at(record: Record, path: str) -> Any:
    """The value under a key, or under a path such as choices.0.text."""
    if (value := _get(record, path)) is not _MISSING or "." not in path:
        return value
    value = record
    for step in path.split("."):
        if isinstance(value, Mapping):
            value = _get(value, step)
            continue
        inner = _MISSING
        with suppress(ValueError, IndexError):
            inner = value[int(step)] if isinstance(value, list) else _MISSING
        value = inner
    return value


def _get(record: Record, name: str) -> Any:
    if name in record:
        return record[name]
    wanted = header_key(name)
    return next((value for key, value in record.items() if header_key(key) == wanted), _MISSING)
