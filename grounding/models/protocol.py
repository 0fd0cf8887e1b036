"""What the pipeline asks of a model, and what it gets back."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol, runtime_checkable

from pydantic import BaseModel, Field, InstanceOf
from pydantic.json_schema import SkipJsonSchema

from grounding.models.name_trie import AllowedNames
from grounding.models.shapes import closed_object

Enforcement = Literal["token_mask", "server", "prompt", "off"]
Finish = Literal["stop", "length", "refusal"]
NOTHING_FITS = "Nothing fits."


class Message(BaseModel, frozen=True):
    role: Literal["system", "user", "assistant"]
    content: str


class AnswerForm(BaseModel, frozen=True):
    """The shape that a reply must take, for a model that can enforce one."""

    as_json: bool = False
    names: tuple[str, ...] | None = None
    """The vocabulary, or None for any name."""
    unshown: int = 0
    """How many more names are allowed, when the vocabulary is too large to list and `names` is the shortlist."""
    max_picks: int = 3
    reasons: bool = True
    fill_slots: bool = False
    """Demands exactly `max_picks` names, with no way to abstain. For experiments only."""
    enforced: bool = True
    """When false, the form is left to the prompt. For experiments only."""
    shape: dict[str, Any] | None = None
    """A user's own schema, inline and with the vocabulary in its enums, in place of a list of picks."""

    @property
    def constrains(self) -> bool:
        return self.enforced and bool(self.as_json or self.names)

    def json_schema(self) -> dict[str, Any]:
        """A schema that every provider reads alike: all inline, all required, and `[]` for "nothing fits"."""
        if self.shape:
            return self.shape
        fields: dict[str, Any] = {"name": {"type": "string"}}
        if self.names is not None:
            fields["name"]["enum"] = list(self.names)
        if self.reasons:
            fields["reason"] = {"type": "string"}
        picks = {"type": "array", "items": closed_object(fields), "maxItems": self.max_picks}
        return closed_object({"picks": picks | ({"minItems": self.max_picks} if self.fill_slots else {})})


class Request(BaseModel, frozen=True):
    messages: tuple[Message, ...]
    form: AnswerForm = AnswerForm()
    allowed: SkipJsonSchema[InstanceOf[AllowedNames] | None] = Field(None, exclude=True, repr=False)
    """The vocabulary when it is the whole inventory, shown or not. A trace does not keep it."""
    score_names: bool = False
    """Asks a model that can do so to weigh each whole name of the vocabulary, and to start with the best."""
    temperature: float = 0.0
    seed: int | None = None
    max_tokens: int | None = None


class NameScores(BaseModel, frozen=True):
    """Natural-log probabilities under the model with no mask."""

    names: dict[str, float]
    """Of each whole name, given that the model names something."""
    nothing_fits: float
    """Of abstaining rather than naming something."""


class Reply(BaseModel, frozen=True):
    text: str
    finish: Finish = "stop"
    vocabulary_by: Enforcement = "prompt"
    schema_by: Enforcement = "prompt"
    """How the model held the reply to the form. A claim only: every reply is checked."""
    scores: NameScores | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    transport_retries: int = 0
    """How often the SDK sent the request again. These are not attempts."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Traits:
    """What the pipeline must know about a model before it builds a request."""

    plain_names: bool = False
    """The vocabulary may hold no quotes or backslashes, and no two names that differ only by case."""
    small: bool = False
    """Known to choose worse than search does, and to write unreliable reasons."""
    concurrency: int = 1
    """How many questions `ask_many` puts to it at once."""


@runtime_checkable
class Model(Protocol):
    """Anything with a name and `complete`. It may also have `traits` and an async `acomplete`."""

    @property
    def name(self) -> str: ...

    def complete(self, request: Request) -> Reply:
        """Reply once, or raise `ModelError`."""
        ...


def traits_of(model: Model | None) -> Traits:
    traits: Traits = getattr(model, "traits", Traits())
    return traits
