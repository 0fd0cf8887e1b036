"""Read a model's reply strictly. A cut-off reply is never completed: `["Java` may have meant JavaScript."""

import json
import re
from typing import Any, Literal

from pydantic import BaseModel, ValidationError, model_validator

from grounding.models.protocol import Reply

MAX_REPLY_LENGTH = 200_000
_THINKING = re.compile(r"\s*(?:<(think|thinking|reasoning)>.*?(?:</\1>|\Z)|[^{]*?</think>)", re.DOTALL)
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
    """The picks of a JSON reply. A code fence or a sentence around the object is dropped."""
    text = read_text(reply)
    start = _OBJECT_START.search(text)
    try:
        value, end = json.JSONDecoder(strict=False).raw_decode(text, start.start() if start else 0)
        picks = _Answer.model_validate(value).picks
        "".join(pick.name + pick.reason for pick in picks).encode()  # Half a surrogate pair is not text.
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc'])) or 'the top level'}: {first['msg']}"
        raise UnreadableReply("malformed", f"The JSON has the wrong shape ({problem}).") from None
    except (ValueError, RecursionError):
        raise UnreadableReply("malformed", "The reply is not valid JSON.") from None
    if '"picks"' in text[end:]:
        raise UnreadableReply("malformed", "The reply holds more than one answer.")
    return picks
