"""The one record that a run leaves. It holds the model's drafts, checked or not: keep it from end users."""

import math
from typing import Any, Literal

from pydantic import BaseModel, field_validator

from grounding.audit.mentions import Mention
from grounding.checks.protocol import Assessment, Claim, Finding, Flag
from grounding.errors import FailureKind
from grounding.models.protocol import Enforcement, Reply, Request
from grounding.settings import Settings

__all__ = ["Attempt", "Ballot", "Candidate", "Consensus", "Failure", "Trace", "Vote"]

Mechanisms = dict[Literal["context", "vocabulary", "schema"], Enforcement]
NONE_APPLIED: Mechanisms = {"context": "off", "vocabulary": "off", "schema": "off"}
Feedback = Literal["plain", "evidence", "critic"]
Stop = Literal[
    "attempts",
    "tokens",
    "time",
    "repeated_answer",
    "repeated_error",
    "no_progress",
    "refused",
    "model_failed",
    "unchecked",
    "all_flagged",
    "disagreement",
]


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
    checked: str = ""
    assessments: tuple[Assessment, ...] = ()
    """What the optional checks made of the text in `checked`. Their findings are among the attempt's."""
    sample: int = 0
    """Its number in a vote, from 1."""
    feedback: Feedback | None = None
    """The kind that the request ends with, if it asks again."""
    critique: Reply | None = None
    """The critic's part in that feedback."""
    warnings: tuple[str, ...] = ()
    seconds: float = 0.0

    @field_validator("request")
    @classmethod
    def _without_the_inventory(cls, request: Request) -> Request:
        return request.model_copy(update={"allowed": None}) if request.allowed else request

    @property
    def passed(self) -> bool:
        return not self.failure and not self.findings

    @property
    def trust(self) -> float:
        """The product of the checks' scores, or 0 for a wrong name or form."""
        graded = {finding for assessment in self.assessments for finding in assessment.findings}
        if self.failure or not graded.issuperset(self.findings):
            return 0.0
        return round(math.prod((assessment.score for assessment in self.assessments), start=1.0), 3)

    @property
    def claims(self) -> tuple[Claim, ...]:
        return tuple(dict.fromkeys(claim for each in self.assessments for claim in each.claims))

    @property
    def flags(self) -> tuple[Flag, ...]:
        return tuple(dict.fromkeys(flag for each in self.assessments for flag in each.flags))

    @property
    def merit(self) -> tuple[bool, float, int]:
        """Orders attempts from worst to best."""
        return self.passed, self.trust, -len(self.findings)


class Vote(BaseModel, frozen=True):
    tally: dict[str, float]
    """By the id of the first pick, most votes first."""
    abstentions: float
    samples: int
    flagged: int
    decided: bool
    """One candidate led by the margin asked for, before the cap."""


class Ballot(BaseModel, frozen=True):
    model: str
    pick: str | None
    """An item's id, or None if nothing fits."""
    agreement: float
    """σ: the share of the other models that picked the same."""
    noise: float
    """η: how often this model picks wrongly, from the profile; 1 if it was not calibrated."""
    risk: float
    """(1 - σ)·η"""


class Consensus(BaseModel, frozen=True):
    answer: Ballot
    panel: tuple[Ballot, ...]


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
    policy: dict[str, Any] = {}
    """Whatever else decides verdicts: the options of the auditor, checks and wrapper, and the profile."""
    shortlist: tuple[Candidate, ...] = ()
    attempts: tuple[Attempt, ...] = ()
    chosen: int = -1
    """Which attempt the outcome rests on: the last, unless there was a vote."""
    stopped: Stop | None = None
    """Why the run gave up."""
    vote: Vote | None = None
    consensus: Consensus | None = None
    warnings: tuple[str, ...] = ()

    @property
    def final(self) -> Attempt | None:
        return self.attempts[self.chosen] if self.attempts else None
