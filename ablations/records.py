"""What a run stores: its arms, and one record for each response."""

from typing import Any, Literal

from pydantic import BaseModel

from grounding import Result, Trace
from grounding.rendering import storable

Finish = Literal["stop", "length", "refusal", "error"]


class Arm(BaseModel, frozen=True):
    """One row of the results."""

    model: str
    """A model's label, an agent's name, or `none` for `retrieval`."""
    config: str
    """C0 to C7, `retrieval`, `full` or `agent`. Imported responses may bring any other."""
    enforced: bool = True
    """False when vocabulary and schema are only asked for in the prompt."""
    fill_slots: bool = False
    effort: str | None = None

    @property
    def factors(self) -> list[str]:
        """How the arm departs from the usual way to run its configuration."""
        named = ["prompted" * (not self.enforced), "filled" * self.fill_slots]
        return [*filter(None, named), *([f"effort={self.effort}"] if self.effort else [])]

    @property
    def variant(self) -> str:
        return " ".join([self.config, *self.factors])

    @property
    def label(self) -> str:
        return self.variant if self.model == "none" else f"{self.model} {self.variant}"


class Recorded(BaseModel, frozen=True):
    """The names that someone else's detector found in an imported response."""

    mentioned: tuple[str, ...]
    hallucinated: tuple[str, ...]


class Response(BaseModel, frozen=True):
    """Holds nothing that a detector decided about a bare reply, so any later one can score it."""

    arm: Arm
    question: str
    """The question's id."""
    repeat: int = 1
    text: str = ""
    """The reply as given; for `full` and `retrieval`, what the caller would see."""
    finish: Finish = "stop"
    error: str = ""
    status: str | None = None
    items: tuple[str, ...] | None = None
    """The status and the picks of a `Result`. Bare replies have neither."""
    mechanisms: dict[str, str] = {}
    calls: int = 1
    transport_retries: int = 0
    first_try: bool | None = None
    """Whether the first reply passed the checks. None for a bare reply, or if no model was asked."""
    stopped: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    seconds: float | None = None
    recorded: Recorded | None = None
    trace: dict[str, Any] | None = None
    """Kept as plain JSON, so that a run opens whatever later releases make of `Trace`."""

    @property
    def key(self) -> tuple[Arm, str, int]:
        return self.arm, self.question, self.repeat


def fields_of(answer: Trace | Result | str) -> dict[str, Any]:
    """The fields of a `Response` for a bare trace, a result, or an agent's text."""
    if isinstance(answer, str):
        return {"text": storable(answer)}
    trace = answer if isinstance(answer, Trace) else answer.trace
    replies = [attempt.reply for attempt in trace.attempts if attempt.reply]
    fields: dict[str, Any] = {"trace": trace.model_dump(mode="json"), "calls": len(trace.attempts)}
    fields["transport_retries"] = sum(reply.transport_retries for reply in replies)
    replies += [attempt.critique for attempt in trace.attempts if attempt.critique]
    for tokens in ("prompt_tokens", "completion_tokens"):
        counts = [getattr(reply, tokens) for reply in replies]
        fields[tokens] = None if None in counts else sum(counts)
    if trace.final and (failure := trace.final.failure):
        return fields | {"finish": "error", "error": failure.message}
    if isinstance(answer, Trace):
        fields |= {"finish": replies[-1].finish, "mechanisms": trace.attempts[-1].mechanisms}
        return fields | fields_of(replies[-1].text)
    items = [pick.name for pick in answer.items]
    return fields | {
        "text": answer.text,
        "status": answer.status,
        "items": items,
        "mechanisms": answer.mechanisms,
        "first_try": trace.attempts[0].passed if trace.attempts else None,
        "stopped": answer.stopped,
    }
