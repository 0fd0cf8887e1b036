"""Sample until one answer leads by a margin. Votes are for an item's id, or for "nothing fits"."""

from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Sequence
from typing import Generic, NamedTuple

from grounding.budgets import Budget
from grounding.drivers import Ask, Got
from grounding.feedback import Coach
from grounding.repair import Attempter, Read, Run, repair
from grounding.settings import Settings
from grounding.trace import Attempt, Vote

Tally = dict[str | None, float]


class _Sample(NamedTuple, Generic[Read]):
    at: int
    attempt: Attempt
    read: Read
    candidate: str | None


def settle(
    attempt: Attempter[Ask, Got, Read], settings: Settings, coach: Coach, ballot: Callable[[Read], str | None]
) -> Generator[Ask, Got, Run[Read]]:
    """Get an answer that passes: by a vote if the settings ask for one, and otherwise by repair alone."""
    budget = Budget(settings)
    if not settings.vote:
        return (yield from repair(attempt, settings.max_attempts, budget, coach))
    attempts: list[Attempt] = []
    samples: list[_Sample[Read]] = []
    tally: Tally = defaultdict(float)
    most = settings.max_attempts if settings.flagged == "regenerate" else 1
    for number in range(1, settings.max_samples + 1):
        run = yield from repair(attempt, most, budget, coach, number)
        attempts += run.attempts
        made = attempts[-1]
        if made.failure:
            break
        samples.append(_Sample(len(attempts) - 1, made, run.read, ballot(run.read)))
        if weight := made.trust if settings.flagged == "downweight" else float(made.passed):
            tally[samples[-1].candidate] += weight
        if budget.exhausted or (_lead(tally) >= settings.vote and _best_for_leader(samples, tally)):
            break
    winner = _best_for_leader(samples, tally)
    vote = Vote(
        tally={id: round(tally[id], 3) for id in sorted(tally, key=lambda id: -tally[id]) if id is not None},
        abstentions=round(tally.get(None, 0.0), 3),
        samples=len(samples),
        flagged=sum(not sample.attempt.passed for sample in samples),
        decided=bool(winner) and _lead(tally) >= settings.vote,
    )
    warnings = _shared_faults([each for each in attempts if each.reply and not each.feedback])
    if not winner:
        if made.failure:
            return Run(attempts, run.read, "model_failed", -1, vote, warnings)
        flagged = next(sample for sample in reversed(samples) if not sample.attempt.passed)
        return Run(attempts, flagged.read, "all_flagged", flagged.at, vote, warnings)
    if not vote.decided:
        cause = f" Sampling ended early: {made.failure.message}" if made.failure else ""
        warnings.append(f"No answer led by {settings.vote} votes, so the one with most was taken.{cause}")
    return Run(attempts, winner.read, None, winner.at, vote, warnings)


def _lead(tally: Tally) -> float:
    first, second, *_ = *sorted(tally.values(), reverse=True), 0.0, 0.0
    return round(first - second, 6)


def _best_for_leader(samples: Sequence[_Sample[Read]], tally: Tally) -> _Sample[Read] | None:
    """A flagged sample may help its candidate to win, but is never the answer."""
    top = max(tally.values(), default=0.0)
    clean = (
        sample for sample in samples if sample.attempt.passed and tally.get(sample.candidate, 0.0) == top
    )
    return max(clean, key=lambda sample: sample.attempt.trust, default=None)


def _shared_faults(attempts: Sequence[Attempt]) -> list[str]:
    def faults(attempt: Attempt) -> set[str]:
        flags = {flag.kind for flag in attempt.flags}
        return flags | {finding.kind for finding in attempt.findings if finding.kind != "red_flag"}

    counts = Counter(fault for attempt in attempts for fault in faults(attempt))
    shared = sorted(fault for fault, count in counts.items() if count >= max(2, len(attempts) / 2))
    if not shared:
        return []
    return [
        f"Half or more of the samples share a fault ({', '.join(shared)}), so their votes are not independent."
    ]
