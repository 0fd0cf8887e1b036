"""The one record that a run leaves. It holds the model's drafts, checked or not: keep it from end users."""

from typing import Literal

from pydantic import BaseModel

from grounding.audit.mentions import Mention
from grounding.checks.protocol import Finding as Finding
from grounding.errors import FailureKind
from grounding.models.protocol import Enforcement, Reply, Request
from grounding.settings import Settings

Mechanisms = dict[Literal["context", "vocabulary", "schema"], Enforcement]
NONE_APPLIED: Mechanisms = {"context": "off", "vocabulary": "off", "schema": "off"}


class Failure(BaseModel, frozen=True):
    kind: FailureKind
    message: str

    @property
    def lasting(self) -> bool:
        """Whether the next question would fail in the same way, so that a batch should stop."""
        return self.kind in ("load", "auth", "quota", "not_found")


class Attempt(BaseModel, frozen=True):
    request: Request
    reply: Reply | None = None
    failure: Failure | None = None
    """Set when there is no reply."""
    mechanisms: Mechanisms
    """How each mechanism was really applied, judged by the reply as well as by the model's claim."""
    picks: tuple[Mention, ...] = ()
    """The names that the reply put forward, in its order, with offsets into the name itself."""
    findings: tuple[Finding, ...] = ()
    warnings: tuple[str, ...] = ()
    seconds: float = 0.0

    @property
    def passed(self) -> bool:
        return not self.failure and not self.findings


class Candidate(BaseModel, frozen=True):
    """An item that search put forward."""

    id: str
    name: str
    score: float


class Trace(BaseModel, frozen=True):
    format: Literal[1] = 1
    question: str
    where: tuple[str, ...] = ()
    inventory: str
    """The digest of the inventory that the run read."""
    model: str
    embedder: str | None = None
    settings: Settings
    shortlist: tuple[Candidate, ...] = ()
    attempts: tuple[Attempt, ...] = ()
