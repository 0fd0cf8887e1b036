"""The tokens and time that all the calls about one question may take."""

import time
from typing import Literal

from grounding.prompts import estimate_tokens
from grounding.rendering import counted
from grounding.settings import Settings
from grounding.trace import Attempt


class Budget:
    def __init__(self, settings: Settings) -> None:
        self._tokens, self._seconds = settings.budget_tokens, settings.budget_seconds
        self._started = time.monotonic()
        self._spent = self._last = 0

    def spend(self, attempt: Attempt) -> None:
        self._last = tokens_of(attempt)
        self._spent += self._last

    @property
    def exhausted(self) -> Literal["tokens", "time"] | None:
        """Tokens run out when one more call like the last would not fit."""
        if self._tokens and self._spent + self._last > self._tokens:
            return "tokens"
        return "time" if self._seconds and time.monotonic() - self._started >= self._seconds else None

    def remaining(self, attempts: int) -> str:
        """In words for the model."""
        parts = [counted(attempts, "attempt")]
        if self._tokens:
            parts.append(f"about {self._tokens - self._spent} tokens")
        if self._seconds:
            parts.append(f"{max(1, round(self._seconds - time.monotonic() + self._started))} seconds")
        return f"You have {' and '.join(parts)} left."


def tokens_of(attempt: Attempt) -> int:
    """In and out, the critic's included. Estimated where the model or agent reports none."""
    reply, critique = attempt.reply, attempt.critique
    if not reply:
        return 0
    prompt = reply.prompt_tokens or sum(estimate_tokens(each.content) for each in attempt.request.messages)
    critic = (critique.prompt_tokens or 0) + (critique.completion_tokens or 0) if critique else 0
    return prompt + (reply.completion_tokens or estimate_tokens(reply.text)) + critic
