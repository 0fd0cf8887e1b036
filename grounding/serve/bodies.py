"""The bodies of requests and replies, for validation and OpenAPI."""

import json
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, StrictBool

from grounding._inventory import MAX_QUESTION_LENGTH, Inventory, Requirement, Where, parse_requirements
from grounding.audit import Mention

MAX_CHOICES = 128
_MAX_FILTER_LENGTH = 2000


def _short(conditions: Any) -> Any:
    if len(json.dumps(conditions, ensure_ascii=False)) > _MAX_FILTER_LENGTH:
        raise ValueError(f"the conditions are over the limit of {_MAX_FILTER_LENGTH:,} characters")
    return conditions


_Condition = Annotated[str, Field(min_length=1)]
_Value = str | bool | int | float
Conditions = Annotated[
    str | list[str] | dict[str, _Value | list[_Value]] | None,
    AfterValidator(_short),
    Field(description="Requirements that items must meet, besides the server's.", examples=["price=free"]),
]


class Filter(BaseModel, extra="forbid"):
    where: Conditions = None

    def narrowing(self, servers: Where, inventory: Inventory) -> tuple[Requirement, ...]:
        """An item must meet both, so a request can never widen what the server allows."""
        return parse_requirements(servers, inventory) + parse_requirements(self.where, inventory)


class ChatBody(BaseModel, extra="allow"):
    """OpenAI's request. Every field but `grounding` goes to the upstream."""

    messages: list[dict[str, Any]] = Field(min_length=1)
    stream: StrictBool | None = None
    n: int | None = Field(None, ge=1, le=MAX_CHOICES)
    tools: list[dict[str, Any]] | None = None
    functions: list[dict[str, Any]] | None = None
    grounding: Filter | None = None


class AskBody(Filter):
    question: str = Field(max_length=MAX_QUESTION_LENGTH)
    prefer: Annotated[str | list[_Condition] | dict[_Condition, float] | None, AfterValidator(_short)] = None


class AuditBody(Filter):
    text: str
    question: str = Field("", max_length=MAX_QUESTION_LENGTH)


class AuditReply(BaseModel):
    passed: bool
    inventory: str
    mentions: list[Mention]


class Error(BaseModel, extra="allow"):
    message: str
    type: str | None
    param: str | None
    code: str | int | None


class ErrorReply(BaseModel):
    error: Error
