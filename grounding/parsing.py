"""Read a model's reply strictly. A cut-off reply is never completed: `["Java` may have meant JavaScript."""

import json
import re
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, ValidationError, model_validator

from grounding.models.protocol import Reply

MAX_REPLY_LENGTH = 200_000
MAX_REPLY_DEPTH = 32
_THINKING = re.compile(r"\s*+(?:<(think|thinking|reasoning)>.*?(?:</\1>|\Z)|[^{]*?</think>)", re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*"')


class UnreadableReply(Exception):
    """The message is written for the model, as feedback."""

    def __init__(self, kind: Literal["cut_off", "refused", "malformed"], message: str) -> None:
        super().__init__(message)
        self.kind = kind


class RawPick(BaseModel):
    """A pick as the model wrote it, not yet checked."""

    name: str
    reason: str = ""

    @model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data


class _Answer(BaseModel):
    picks: list[RawPick]


def read_text(reply: Reply) -> str:
    """The finished reply, without its thinking."""
    if reply.finish == "refusal":
        raise UnreadableReply("refused", "The model declined to answer.")
    if reply.finish == "length" or len(reply.text) > MAX_REPLY_LENGTH:
        raise UnreadableReply("cut_off", "The reply ran past the length limit. Keep it much shorter.")
    if not (text := without_thinking(reply.text)):
        raise UnreadableReply("malformed", "The reply was empty.")
    return text


def without_thinking(text: str) -> str:
    thinking = _THINKING.match(text)
    return text[thinking.end() if thinking else 0 :].strip()


def read_picks(reply: Reply) -> list[RawPick]:
    try:
        return _Answer.model_validate(read_object(reply)).picks
    except ValidationError as error:
        raise wrong_shape(error.errors()[0]["loc"], error.errors()[0]["msg"]) from None


def read_object(reply: Reply) -> Any:
    """What a JSON reply holds. A code fence or a sentence around the object is dropped."""
    text = read_text(reply)
    start = _OBJECT_START.search(text)
    try:
        value, end = json.JSONDecoder(strict=False).raw_decode(text, start.start() if start else 0)
        json.dumps(value, ensure_ascii=False).encode()  # Half a surrogate pair is not text.
    except (ValueError, RecursionError):
        raise UnreadableReply("malformed", "The reply is not valid JSON.") from None
    if _depth(value) > MAX_REPLY_DEPTH:
        raise UnreadableReply("malformed", "The JSON is nested too deeply.")
    if isinstance(value, dict) and any(json.dumps(key) in text[end:] for key in list(value)[:1]):
        raise UnreadableReply("malformed", "The reply holds more than one answer.")
    return value


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        level = [part for each in level for part in (each.values() if isinstance(each, dict) else each)]
    return depth


def wrong_shape(place: Iterable[object], problem: str) -> UnreadableReply:
    where = ".".join(map(str, place)) or "the top level"
    return UnreadableReply("malformed", f"The JSON has the wrong shape ({where}: {problem}).")
