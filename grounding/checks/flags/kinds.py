"""The kinds of flag, what to do about each, and how they add up to a score."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from grounding.checks.protocol import Flag
from grounding.rendering import quoted

Severity = Literal["low", "medium", "high"]

# At the default threshold, one high flag fails an answer, and so do two medium ones.
PENALTIES: dict[Severity, float] = {"low": 0.05, "medium": 0.2, "high": 0.5}
# A long answer collects low flags by chance, so only the worst few of a kind count.
_COUNTED_OF_A_KIND = 3
_QUOTED_CHARACTERS = 80


class Kind(NamedTuple):
    action: str
    label: str = ""
    """Empty if removing or marking the words would not settle it."""


KINDS = {
    "too_long": Kind("Answer more briefly."),
    "malformed": Kind("Give one whole, well-formed answer."),
    "confusion": Kind("Work the answer out afresh and give only the result, or ask what is meant."),
    "circular": Kind("Say each thing once, with a reason that adds something."),
    "contradiction": Kind("Check which statement holds, and keep only that one."),
    "incoherent": Kind("Answer again in plain sentences."),
    "missing_steps": Kind("Give every step, in order."),
    "assumption": Kind("Check it and state the result, or leave it out.", "assumed, not checked"),
    "unscaled_rating": Kind("Say what the scale measures, or drop the rating.", "rating with no scale"),
    "unsourced_percentage": Kind("Name the source, or drop the figure.", "figure with no source"),
    "miscount": Kind("Correct the number or the list.", "wrong count"),
    "completeness": Kind(
        "Say what was checked and how, or drop the claim.", "unbacked claim of completeness"
    ),
    "schedule": Kind("Give the order of the steps, without dates or durations.", "time estimate"),
}
OFF_BY_DEFAULT = frozenset({"schedule"})
UNJUDGED = "unjudged"


class Hit(NamedTuple):
    """What a rule saw. Its offsets are into the text with JSON escapes decoded."""

    kind: str
    start: int
    end: int
    severity: Severity
    problem: str
    """The rest of a sentence that starts with the quoted words."""
    of_layout: bool = False
    """The fault is in where the words stand, so it is one even if they come from a record."""


def excerpt(words: str, limit: int = _QUOTED_CHARACTERS) -> str:
    """A model's words, fit for a message: one bounded line with nothing that a terminal would obey."""
    line = quoted(words[: 4 * limit], limit)
    return "".join(c if c.isprintable() else "\ufffd" for c in line)


def reliability(flags: Iterable[Flag]) -> float:
    score = 1.0
    seen: Counter[str] = Counter()
    for flag in sorted(flags, key=lambda flag: -PENALTIES[flag.severity]):
        seen[flag.kind] += 1
        if seen[flag.kind] <= _COUNTED_OF_A_KIND:
            score *= 1 - PENALTIES[flag.severity]
    return round(score, 4)
