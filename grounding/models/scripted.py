"""A model that says what a test tells it to."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from grounding._inventory import InputError
from grounding.models.protocol import Reply, Request

Line = str | Mapping[str, Any] | Reply | Exception


class ScriptedModel:
    """Gives its replies in order and then repeats the last, keeping every request in `requests`.

    A reply is text, a mapping to send as JSON, a `Reply`, an exception to raise, or a function from the
    request to one of these. Nothing is enforced, so a script can misbehave as a real server might.
    """

    name = "scripted"

    def __init__(self, *replies: Line | Callable[[Request], Line]) -> None:
        if not replies:
            raise InputError("A ScriptedModel needs at least one reply.")
        self._replies = replies
        self._lock = threading.Lock()
        self.requests: list[Request] = []

    @staticmethod
    def picks(*names: str, reason: str = "It fits the request.") -> dict[str, Sequence[dict[str, str]]]:
        """A well-formed reply that picks these names; with none, that nothing fits."""
        return {"picks": [{"name": name, "reason": reason} for name in names]}

    def complete(self, request: Request) -> Reply:
        with self._lock:
            scripted = self._replies[min(len(self.requests), len(self._replies) - 1)]
            self.requests.append(request)
        line = scripted(request) if callable(scripted) else scripted
        if isinstance(line, Exception):
            raise line
        if isinstance(line, Reply):
            return line
        return Reply(text=line if isinstance(line, str) else json.dumps(dict(line), ensure_ascii=False))
