"""A claim as the rules work through it. Each rule takes the words that it can judge."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from grounding.checks.claims.words import Word, content, read
from grounding.checks.protocol import Evidence

Verdict = Literal["supported", "contradicted", "unverifiable"]


class Point(NamedTuple):
    """The verdict on one part of a claim."""

    verdict: Verdict
    evidence: Evidence | None = None
    correction: str = ""
    firm: bool = False
    """A contradiction stands even if other words of the claim go unmatched, and might change its sense."""


def verdict_of(holds: bool | None, *, negated: bool = False) -> Verdict:
    return "unverifiable" if holds is None else "supported" if holds != negated else "contradicted"


@dataclass
class Reading:
    text: str
    words: list[Word] = field(init=False)
    left: list[Word] = field(init=False)
    """The words that say something and that no rule has taken yet."""
    points: list[Point] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.words = read(self.text)
        self.left = content(self.words)

    def within(self, start: int, end: int) -> list[Word]:
        return [word for word in self.words if word.start < end and word.end > start]

    def untaken(self, start: int, end: int) -> bool:
        return any(word.start < end and word.end > start for word in self.left)

    def take(self, start: int, end: int) -> None:
        self.left = [word for word in self.left if word.start >= end or word.end <= start]

    def take_keys(self, *keys: str) -> bool:
        """Whether there were any to take."""
        before, self.left = len(self.left), [word for word in self.left if word.key not in keys]
        return len(self.left) < before
