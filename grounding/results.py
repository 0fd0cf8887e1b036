"""What `ask` returns."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from grounding._inventory import Item
from grounding.audit.mentions import Mention
from grounding.checks.protocol import Claim, Finding, Flag
from grounding.receipts import Receipt
from grounding.trace import Candidate, Consensus, Failure, Mechanisms, Stop, Trace, Vote

Abstention = Literal["empty_inventory", "requirements", "no_match", "model", "low_confidence"]


class Pick(BaseModel, frozen=True):
    name: str
    """Spelled as the inventory spells it."""
    id: str
    reason: str
    reason_by: Literal["model", "record"]
    confidence: float | None = None
    """The estimated chance that this pick is right, calibrated only by a profile. None for a wrapped agent."""
    forced: bool = False
    """The token mask made a local model choose among names that it would not have written."""
    record: Item


class Result(BaseModel, frozen=True):
    """Safe to show, unless the policy is `observe`. Dumping or printing it leaves out `trace` and its drafts."""

    status: Literal["grounded", "abstained", "rejected", "error"]
    items: tuple[Pick, ...] = ()
    """Empty unless the status is `grounded`."""
    text: str
    output: Any = Field(None, exclude=True, repr=False)
    """The answer in the type that the agent returned or the caller asked for. None if it was withheld."""
    action: Literal["removed", "annotated", "observed"] | None = None
    """What a wrapper's policy did about names that may not be recommended, short of rejecting the answer."""
    why: Abstention | None = None
    """What led to an abstention."""
    closest: tuple[Candidate, ...] = ()
    """An abstention's nearest candidates."""
    mentions: tuple[Mention, ...] = ()
    """Names in `text` that are not listed but passed: declined, echoed, annotated or too doubtful to block."""
    model_pick: str | None = None
    """The model's own first choice, if it made one."""
    overrode_model: bool = False
    """The ranker changed the model's first choice or its decision on whether anything fits."""
    trust: float | None = None
    """The product of the optional checks' scores on the draft. None if there are no such checks."""
    claims: tuple[Claim, ...] = ()
    flags: tuple[Flag, ...] = ()
    """What those checks found in `text`."""
    stopped: Stop | None = None
    """Why the run gave up and escalated."""
    vote: Vote | None = None
    consensus: Consensus | None = None
    receipt: Receipt | None = None
    mechanisms: Mechanisms
    warnings: tuple[str, ...] = ()
    error: Failure | None = None
    trace: Trace = Field(exclude=True, repr=False)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What was wrong with the last draft. The messages quote it, so keep them from end users."""
        return self.trace.final.findings if self.trace.final else ()

    def __str__(self) -> str:
        return self.text
