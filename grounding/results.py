"""What `ask` returns."""

from typing import Literal

from pydantic import BaseModel, Field

from grounding._inventory import Item
from grounding.audit.mentions import Mention
from grounding.trace import Candidate, Failure, Mechanisms, Trace

Abstention = Literal["empty_inventory", "requirements", "no_match", "model", "low_confidence"]


class Pick(BaseModel, frozen=True):
    name: str
    """Spelled as the inventory spells it."""
    id: str
    reason: str
    reason_by: Literal["model", "record"]
    confidence: float
    """The estimated chance that this pick is right. Only a profile makes it a calibrated one."""
    forced: bool = False
    """The token mask made a local model choose among names that it would not have written."""
    record: Item


class Result(BaseModel, frozen=True):
    """Safe to show. Only `trace`, which dumping or printing a result leaves out, holds unchecked text."""

    status: Literal["grounded", "abstained", "rejected", "error"]
    items: tuple[Pick, ...] = ()
    """Empty unless the status is `grounded`."""
    text: str
    why: Abstention | None = None
    """What led to an abstention."""
    closest: tuple[Candidate, ...] = ()
    """An abstention's nearest candidates."""
    mentions: tuple[Mention, ...] = ()
    """Names in `text` that are not listed but passed, because they are only declined or echoed."""
    model_pick: str | None = None
    """The model's own first choice, if it made one."""
    overrode_model: bool = False
    """The ranker changed the model's first choice or its decision on whether anything fits."""
    mechanisms: Mechanisms
    warnings: tuple[str, ...] = ()
    error: Failure | None = None
    trace: Trace = Field(exclude=True, repr=False)

    def __str__(self) -> str:
        return self.text
