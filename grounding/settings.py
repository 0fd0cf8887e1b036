"""Everything that can be set on a `Grounder`, and is recorded in each trace."""

from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError, field_validator

from grounding._inventory import InputError
from grounding.configs import CONFIGS, Config, config_named


class Settings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    config: Config = CONFIGS["C5"]
    """A name such as "C5", or a `Config` of switches."""
    allow_c3: bool = False
    max_picks: int = Field(3, ge=1, le=20)
    shortlist: int | None = Field(None, ge=1)
    """How many items search hands to the model. By default 10, or 5 for a small local model."""
    context_tokens: int = Field(2000, ge=50)
    scope: Literal["shortlist", "inventory"] = "shortlist"
    """Which names make up the vocabulary."""
    reasons: Literal["auto", "model", "record"] = "auto"
    """Who writes the reasons. `auto` is the record for a small local model, and otherwise the model."""
    max_attempts: int = Field(3, ge=1, le=10)
    budget_tokens: int | None = Field(None, ge=1)
    budget_seconds: float | None = Field(None, gt=0)
    """For all the calls about one question. The first is always made, and none is interrupted."""
    vote: int | None = Field(None, ge=1, le=20)
    """Sample until one first pick leads by this many votes."""
    max_samples: int = Field(9, ge=1, le=100)
    flagged: Literal["drop", "downweight", "regenerate"] = "drop"
    """What becomes of a sample that fails a check."""
    max_risk: float | None = Field(None, ge=0, le=1)
    """With a panel, an answer whose risk is higher is withheld."""
    instructions: str = "You recommend tools."
    """The start of the system prompt."""
    request_template: str = Field("Request: {question}", pattern=r"\{question\}")
    """The end of the user's message. The question is put in as a quoted string."""
    temperature: float = Field(0.0, ge=0, le=2)
    seed: int | None = None
    max_tokens: int | None = Field(None, ge=1)

    @field_validator("config", mode="before")
    @classmethod
    def _by_name(cls, config: Any) -> Any:
        return config_named(config) if isinstance(config, str) else config


def read_settings(given: dict[str, Any]) -> Settings:
    if unknown := [name for name in given if name not in Settings.model_fields]:
        raise InputError(
            f"Unknown setting {unknown[0]!r}. The settings are: {', '.join(Settings.model_fields)}."
        )
    try:
        return Settings(**given)
    except ValidationError as error:
        problems = (
            f"{each['loc'][0]}: {each['msg'].removeprefix('Value error, ')}" for each in error.errors()
        )
        raise InputError("; ".join(problems)) from None
