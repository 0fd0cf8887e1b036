"""Compare a claim on price or licence with the record."""

import re
from collections.abc import Sequence

from grounding.checks.claims.attributes import point_on
from grounding.checks.claims.prose import Prose
from grounding.checks.claims.reading import Point, Reading, verdict_of
from grounding.checks.claims.records import Field, Record
from grounding.checks.claims.terms import TERM_KEYS, Term, follows, terms_in
from grounding.checks.claims.words import read


def compare_terms(reading: Reading, record: Record, texts: Sequence[Prose]) -> None:
    claimed = list(terms_in(reading.text, reading.words))
    for term in claimed:
        # "Free for students" is not ruled out by "paid".
        limited = re.match(r" (?:for|if|when|with|up to|until|during)\b", reading.text[term.end :])
        reading.points.append(
            _term_point(term, record, texts)._replace(firm=not limited and not term.negated)
        )
        reading.take(term.start, term.end)
    if claimed:
        reading.take_keys(*TERM_KEYS)


def _term_point(term: Term, record: Record, texts: Sequence[Prose]) -> Point:
    kinds = [Term("paid"), Term("proprietary")] if term.kind == "commercial" else []
    for field in record.fields:
        outcomes = [follows(term, stated) for stated in field.terms]
        if True in outcomes or (outcomes and set(outcomes) == {False}):
            return point_on(record, field, True in outcomes, term.negated)
    if kinds:  # "Commercial" may mean either.
        points = [_term_point(kind._replace(negated=term.negated), record, texts) for kind in kinds]
        affirmed = "contradicted" if term.negated else "supported"
        if points[0].verdict == points[1].verdict or (points[1].verdict == affirmed and not term.negated):
            return points[1]
    for stated, quote in (each for text in texts for each in text.terms):
        if (fits := follows(term, stated)) is not None:
            return Point(verdict_of(fits, negated=term.negated), quote, quote.text)
    # A category such as "Paid tools" is loose, so it bears a price out but rules none out.
    if term.kind in ("free", "paid") and (category := _priced_category(record)):
        field, stated = category
        if (fits := follows(term, stated)) is not None and fits != term.negated:
            return point_on(record, field, fits, term.negated)
    return Point("unverifiable")


def _priced_category(record: Record) -> tuple[Field, Term] | None:
    for field in (field for field in record.fields if field.name == "category"):
        terms = list(terms_in(field.shown, read(field.shown)))
        if len(terms) == 1 and terms[0].kind in ("free", "paid") and not terms[0].negated:
            return field, terms[0]
    return None
