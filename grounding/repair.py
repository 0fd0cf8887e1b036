"""The one loop that asks again, within bounds, with what was wrong. It serves `ask` and the wrappers."""

import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from grounding.budgets import Budget
from grounding.drivers import Ask, Got
from grounding.feedback import Advice, Coach
from grounding.models.protocol import Message
from grounding.trace import Attempt, Stop, Trace, Vote

Read = TypeVar("Read")
# Attempts under the strongest feedback that may fail to beat the best before them.
_PATIENCE = 2


class Try(NamedTuple):
    """What one attempt starts from."""

    earlier: Sequence[Attempt] = ()
    feedback: tuple[Message, ...] = ()
    sample: int = 0


Attempter = Callable[[Try], Generator[Ask, Got, tuple[Attempt, Read]]]


@dataclass(frozen=True)
class Run(Generic[Read]):
    attempts: Sequence[Attempt]
    read: Read
    """What was read from the chosen attempt. Fit to use only if the run was not `stopped`."""
    stopped: Stop | None = None
    chosen: int = -1
    vote: Vote | None = None
    warnings: Sequence[str] = ()

    def recorded_in(self, trace: Trace) -> Trace:
        update = {"attempts": tuple(self.attempts), "warnings": (*trace.warnings, *self.warnings)}
        return trace.model_copy(
            update={**update, "stopped": self.stopped, "chosen": self.chosen, "vote": self.vote}
        )


def repair(
    attempt: Attempter[Ask, Got, Read], max_attempts: int, budget: Budget, coach: Coach, sample: int = 0
) -> Generator[Ask, Got, Run[Read]]:
    attempts: list[Attempt] = []
    ladder, advice = coach.ladder(max_attempts - 1), Advice()
    while True:
        started = time.monotonic()
        made, read = yield from attempt(Try(attempts, advice.messages, sample))
        told = {
            "feedback": advice.kind,
            "critique": advice.critique,
            "warnings": made.warnings + advice.warnings,
        }
        seconds = round(time.monotonic() - started, 3)
        attempts.append(made.model_copy(update={**told, "sample": sample, "seconds": seconds}))
        budget.spend(attempts[-1])
        if made.passed:
            return Run(attempts, read)
        left = max_attempts - len(attempts)
        # Until the strongest feedback has been tried, a repeat only shows that more is needed.
        at_top = ladder[: len(attempts) - 1].count(ladder[-1]) if ladder else 0
        stop = _hopeless(made) or (_stuck(attempts, at_top) if at_top else None)
        if stop := stop or (budget.exhausted if left else "attempts"):
            return Run(attempts, read, stop)
        advice = coach.advise(attempts, ladder[-left], budget.remaining(left))


def _hopeless(attempt: Attempt) -> Stop | None:
    if attempt.failure:
        return "model_failed"
    if any(finding.kind == "refused" for finding in attempt.findings):
        return "refused"
    return "unchecked" if any(assessment.escalate for assessment in attempt.assessments) else None


def _stuck(attempts: Sequence[Attempt], at_top: int) -> Stop | None:
    *earlier, last = attempts
    if _words(last) in map(_words, earlier):
        return "repeated_answer"
    if {finding.message for finding in last.findings} == {
        finding.message for finding in earlier[-1].findings
    }:
        return "repeated_error"
    if at_top < _PATIENCE:
        return None
    merits = [attempt.merit for attempt in attempts]
    return "no_progress" if max(merits[-_PATIENCE:]) <= max(merits[:-_PATIENCE]) else None


def _words(attempt: Attempt) -> tuple[list[str], list[str]]:
    """Two tool calls with no text differ only by their findings."""
    text = attempt.reply.text if attempt.reply else ""
    return text.casefold().split(), [] if text else [finding.message for finding in attempt.findings]
