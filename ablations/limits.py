"""Hold a model's calls to a rate limit, and a run to its budget."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

from ablations.manifest import ModelEntry
from ablations.planning import TYPICAL_REPLY_TOKENS, tokens_in
from ablations.records import Response
from grounding import InputError, ModelError
from grounding.cluster import Lost
from grounding.models import Model, Reply, Request, Traits
from grounding.models.protocol import traits_of
from grounding.prompts import estimate_tokens

_MOST_LOSSES = 3


class Halted(Exception):
    """The call was not made, because the run or the model has stopped."""


class Unsupported(Exception):
    """The backend cannot express this arm."""


@dataclass
class Allowance:
    """What a run may still spend. Calls in flight count at the cost of the longest reply so far."""

    money: float | None
    calls: int | None
    exhausted: str = ""
    longest_reply: int = TYPICAL_REPLY_TOKENS
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def reserve(self, cost: float) -> None:
        with self._lock:
            if self.calls == 0:
                self.exhausted = "The limit on calls was reached."
            elif self.money is not None and cost > max(self.money, 0):
                self.exhausted = "The budget is spent."
            else:
                self.calls = self.calls and self.calls - 1
                self.money = None if self.money is None else self.money - cost
                return
        raise Halted

    def refund(self, amount: float) -> None:
        with self._lock:
            self.money = None if self.money is None else self.money + amount


class Pace:
    """Spaces the calls to one model evenly, until `stop` is set."""

    def __init__(self, per_minute: float | None) -> None:
        self.stop = threading.Event()
        self._gap = 60 / per_minute if per_minute else 0
        self._next = 0.0
        self._lock = threading.Lock()

    def wait(self) -> float:
        with self._lock:
            delay = max(0, self._next - time.monotonic())
            self._next = time.monotonic() + delay + self._gap
        if self.stop.wait(delay):
            raise Halted
        return delay


def cost_of(response: Response, entry: ModelEntry) -> float:
    """What a stored response took from the budget, with tokens estimated where the server reported none."""
    attempts = [each for each in (response.trace or {}).get("attempts", []) if each["reply"]]
    sent = "".join(message["content"] for each in attempts for message in each["request"]["messages"])
    received = "".join(each["reply"]["text"] for each in attempts)
    tokens = (
        response.prompt_tokens or estimate_tokens(sent),
        response.completion_tokens or estimate_tokens(received),
    )
    return entry.cost(*tokens) or 0


@dataclass
class Metered:
    """A model for the length of one response, whose every call passes the limits."""

    model: Model
    entry: ModelEntry
    pace: Pace
    allowance: Allowance
    waited: float = 0.0

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def traits(self) -> Traits:
        return traits_of(self.model)

    def complete(self, request: Request) -> Reply:
        for _ in range(_MOST_LOSSES):
            with suppress(Lost):
                return self._call(request)
        raise ModelError(f"{_MOST_LOSSES} workers in turn were lost during this call.", "connection")

    def _call(self, request: Request) -> Reply:
        prompt_tokens, allowance = tokens_in(request), self.allowance
        reserved = self.entry.cost(prompt_tokens, request.max_tokens or allowance.longest_reply) or 0
        allowance.reserve(reserved)
        spent = 0.0
        try:
            self.waited += self.pace.wait()
            reply = self.model.complete(request)
            reply_tokens = reply.completion_tokens or estimate_tokens(reply.text)
            allowance.longest_reply = max(allowance.longest_reply, reply_tokens)
            spent = self.entry.cost(reply.prompt_tokens or prompt_tokens, reply_tokens) or 0
            return reply
        except Lost:
            spent = reserved  # The server may have billed it.
            raise
        except InputError as error:
            raise Unsupported(str(error)) from None
        finally:
            allowance.refund(reserved - spent)
