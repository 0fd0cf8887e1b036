"""What a check is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from pydantic import BaseModel, field_validator

from grounding._inventory import Inventory
from grounding.audit.mentions import Mention
from grounding.rendering import storable


@dataclass(frozen=True)
class Subject:
    """An answer to check: prose, Markdown or JSON. Every offset refers to `text` as it is here."""

    text: str
    inventory: Inventory
    mentions: Sequence[Mention] = ()
    """The names that the auditor found in it."""
    question: str = ""


class Finding(BaseModel, frozen=True):
    """Something that keeps an answer from passing. The message goes back to the model."""

    kind: str
    """`unlisted`, `near_miss`, `excluded`, `malformed`, `cut_off`, `refused`, `tool_call`, or a check's own."""
    message: str
    start: int | None = None
    end: int | None = None
    """The words at fault, if removing or marking them would settle it."""
    label: str = ""
    """A few words to mark them with."""

    @field_validator("message")
    @classmethod
    def _storable(cls, message: str) -> str:
        """It may quote half a surrogate pair, which no trace could be written with."""
        return storable(message)


class Evidence(BaseModel, frozen=True):
    text: str
    source: str
    """`record`, or the name of a document."""


class Claim(BaseModel, frozen=True):
    text: str
    """One statement, made to stand alone."""
    start: int
    end: int
    item: str | None
    """The listed name of what it is about."""
    verdict: Literal["supported", "contradicted", "unverifiable"]
    score: float
    """How far the evidence supports it, from 0 to 1."""
    evidence: tuple[Evidence, ...] = ()
    correction: str = ""
    by: Literal["rules", "verifier"] = "rules"


class Flag(BaseModel, frozen=True):
    kind: str
    start: int
    end: int
    severity: Literal["low", "medium", "high"]
    message: str
    action: str
    """What to do about it."""


class Assessment(BaseModel, frozen=True):
    check: str
    score: float
    """From 0 to 1, where 1 is no cause for distrust."""
    findings: tuple[Finding, ...] = ()
    """Empty if the answer passes this check."""
    escalate: bool = False
    """Asking again would not settle it, as when the check itself could not be made."""
    claims: tuple[Claim, ...] = ()
    flags: tuple[Flag, ...] = ()
    warnings: tuple[str, ...] = ()


@runtime_checkable
class Check(Protocol):
    """It may block, and is called from several threads."""

    @property
    def name(self) -> str: ...

    @property
    def options(self) -> dict[str, object]:
        """Whatever changes its verdicts, as JSON with no secrets. Traces and receipts record it."""
        ...

    def __call__(self, subject: Subject) -> Assessment: ...
