"""Judge one claim against a record and passages, with no model."""

from collections.abc import Sequence
from typing import NamedTuple

from grounding.checks.claims.attributes import (
    compare_numbers,
    compare_switches,
    compare_values,
)
from grounding.checks.claims.platforms import compare_platforms
from grounding.checks.claims.pricing import compare_terms
from grounding.checks.claims.prose import Prose, compare_counts
from grounding.checks.claims.reading import Reading, Verdict
from grounding.checks.claims.records import Record, Records
from grounding.checks.claims.wording import compare_words
from grounding.checks.claims.words import content
from grounding.checks.protocol import Evidence

MAX_CLAIM_LENGTH = 400
_WORDS_MATCH = 0.9
# One unmatched word may be the false detail, so even a near match scores no more than this.
_PARTLY = 0.5
_MOST_QUOTES = 3


class Ruling(NamedTuple):
    verdict: Verdict
    score: float
    evidence: tuple[Evidence, ...] = ()
    correction: str = ""
    uncertain: bool = False
    """A verifier may yet settle it: the evidence could say the same in other words."""


def rule(said: str, record: Record, records: Records, passage: Evidence | None = None) -> Ruling:
    """`said` is the claim without its subject."""
    if len(said) > MAX_CLAIM_LENGTH:
        return Ruling("unverifiable", 0.0)
    texts = [record.prose, *([Prose([passage], record.item.spellings, describing=1)] if passage else [])]
    reading = Reading(said)
    compare_terms(reading, record, texts)
    compare_platforms(reading, record)
    compare_switches(reading, record)
    compare_values(reading, record, records)
    compare_numbers(reading, record)
    compare_counts(reading, texts)
    by_fields = not reading.left
    compare_words(reading, texts)
    return _ruling(reading, 1.0 if by_fields else _WORDS_MATCH)


def _ruling(reading: Reading, full_score: float) -> Ruling:
    points = reading.points
    open_points = sum(point.verdict == "unverifiable" for point in points)
    for point in points:
        if point.verdict == "contradicted" and point.evidence and (point.firm or not reading.left):
            return Ruling("contradicted", 0.0, (point.evidence,), point.correction)
    quotes = tuple(dict.fromkeys(point.evidence for point in points if point.evidence))[:_MOST_QUOTES]
    if not reading.left and {point.verdict for point in points} == {"supported"}:
        return Ruling("supported", full_score, quotes)
    matched = 1 - min(1, (len(reading.left) + open_points) / max(1, len(content(reading.words))))
    return Ruling("unverifiable", _PARTLY * matched, quotes, uncertain=bool(reading.left) and not open_points)


def rule_with(said: str, record: Record, records: Records, passages: Sequence[Evidence]) -> Ruling | None:
    """What the passages settle, each read with the record. Passages that disagree settle nothing."""
    rulings = [rule(said, record, records, passage) for passage in passages]
    settled = [ruling for ruling in rulings if ruling.verdict != "unverifiable"]
    if len({ruling.verdict for ruling in settled}) > 1:
        quotes = dict.fromkeys(quote for ruling in settled for quote in ruling.evidence)
        return Ruling("unverifiable", _PARTLY, tuple(quotes))
    return settled[0] if settled else None
