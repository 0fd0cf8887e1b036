"""The one loop that asks again, within bounds, with what was wrong. It serves `ask` and the wrappers."""

import time
from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

from grounding.drivers import Ask, Got
from grounding.models.protocol import Message
from grounding.parsing import without_thinking
from grounding.prompts import repair_messages
from grounding.trace import Attempt

Read = TypeVar("Read")


def repair(
    attempt: Callable[[Sequence[Attempt], tuple[Message, ...]], Generator[Ask, Got, tuple[Attempt, Read]]],
    max_attempts: int,
) -> Generator[Ask, Got, tuple[list[Attempt], Read]]:
    """Run `attempt`, given the earlier ones and the feedback on them. Returns all, and what the last one read."""
    attempts: list[Attempt] = []
    feedback: tuple[Message, ...] = ()
    while True:
        started = time.monotonic()
        made, read = yield from attempt(attempts, feedback)
        attempts.append(made.model_copy(update={"seconds": round(time.monotonic() - started, 3)}))
        refused = any(finding.kind == "refused" for finding in made.findings)
        if not made.reply or made.passed or refused or len(attempts) == max_attempts:
            return attempts, read
        problems = (finding.message for finding in made.findings)
        feedback = repair_messages(without_thinking(made.reply.text), problems)
