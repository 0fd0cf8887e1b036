"""Compare a claim with the fields of a record, by the inventory's own names and values."""

import re

from grounding.checks.claims.english import MEASURING
from grounding.checks.claims.prose import neighbours
from grounding.checks.claims.quantities import CURRENCIES, Quantity, holds, quantities_in
from grounding.checks.claims.reading import Point, Reading, verdict_of
from grounding.checks.claims.records import MAX_VALUE_WORDS, PRICE, Field, Record, Records
from grounding.checks.claims.words import Word, key_of

_ONLY = key_of("only")
_MEASURING = frozenset(map(key_of, MEASURING))
# Nobody expects these to be complete, so what they leave out is not denied.
_OPEN_LISTS = frozenset(
    map(key_of, ["tag", "keyword", "label", "topic", "feature", "use", "example", "note"])
)
_IS = re.compile(r"(?:is|are)\b(?! (?:\w+ )?(?:with|for|on|in|to|by)\b)", re.IGNORECASE)


def point_on(
    record: Record, field: Field, fits: bool | None, negated: bool = False, *, firm: bool = False
) -> Point:
    correction = f'For {record.item.name}, "{field.name}" is {field.shown}.'
    if isinstance(field.value, str):
        correction = f"The {field.name} of {record.item.name} is {field.shown}."
    return Point(verdict_of(fits, negated=negated), field.evidence, correction, firm and not negated)


def _is_named(field: Field, reading: Reading) -> bool:
    return bool(field.keys) and field.keys <= {word.key for word in reading.words}


def compare_numbers(reading: Reading, record: Record) -> None:
    numeric = [field for field in record.fields if field.quantity]
    for claimed in quantities_in(reading.text):
        if not reading.untaken(claimed.start, claimed.end):
            continue
        negated = reading.within(claimed.start, claimed.end)[0].negated
        free = [f for f in record.fields if [term.kind for term in f.terms] == ["free"] and not f.quantity]
        if field := _field_for(claimed, numeric, reading):
            assert field.quantity
            reading.points.append(point_on(record, field, holds(claimed, field.quantity), negated))
            reading.take_keys(*field.keys, *field.qualifiers)
            if claimed.dimension:
                reading.take_keys(*_MEASURING)
        elif claimed.dimension in CURRENCIES and free:
            fits = holds(claimed, Quantity(0, 0))
            reading.points.append(point_on(record, free[0], fits, negated, firm=reading.take_keys(PRICE)))
        else:
            continue
        reading.take(claimed.start, claimed.end)


def _field_for(claimed: Quantity, fields: list[Field], reading: Reading) -> Field | None:
    """The field that is named nearest to the number, or else the only one in its kind of unit."""
    counted = {word.key for word in neighbours(claimed, reading.words)[0]}

    def fits(field: Field) -> bool:
        dimension = field.quantity.dimension if field.quantity else ""
        if claimed.dimension in CURRENCIES and not dimension:
            return PRICE in field.keys
        if (
            dimension
            and not claimed.dimension
            and counted
            and counted.isdisjoint(field.keys | field.qualifiers)
        ):
            return False  # "9 settings and a warranty" says nothing of the warranty's length.
        return not (dimension and claimed.dimension) or dimension == claimed.dimension

    def rank(field: Field) -> tuple[int, int]:
        words = [word for word in reading.words if word.key in field.keys | field.qualifiers]
        distance = min(max(word.start - claimed.end, claimed.start - word.end + 1) for word in words)
        return distance, -len(words)

    fields = list(filter(fits, fields))
    if named := sorted((field for field in fields if _is_named(field, reading)), key=rank):
        return named[0] if len(named) == 1 or rank(named[0]) < rank(named[1]) else None
    alike = [
        field
        for field in fields
        if (field.quantity and field.quantity.dimension) or (claimed.dimension in CURRENCIES)
    ]
    return alike[0] if claimed.dimension and len(alike) == 1 else None


def compare_switches(reading: Reading, record: Record) -> None:
    """Fields that hold yes or no. The longest name goes first, so "offline mode" is not read as "offline"."""
    for field in sorted(record.fields, key=lambda field: -len(field.keys)):
        named = [word for word in reading.left if word.key in field.keys]
        if isinstance(field.value, bool) and named and field.keys == {word.key for word in named}:
            reading.points.append(point_on(record, field, field.value, named[0].negated))
            reading.take_keys(*field.keys, *field.qualifiers)


def compare_values(reading: Reading, record: Record, records: Records) -> None:
    """Fields that hold one of the inventory's values, or a list of them."""
    fields = [field for field in record.fields if field.entries and not field.terms and not field.quantity]
    claimed: dict[str, set[tuple[str, ...]]] = {}
    words, at = reading.left, 0
    while at < len(words):
        runs = (words[at : at + size] for size in range(min(MAX_VALUE_WORDS, len(words) - at), 0, -1))
        for run in runs:
            if field := _field_with(run, fields, reading, record, records):
                value = tuple(word.key for word in run)
                fits = value in field.entries
                reading.points.append(
                    point_on(record, field, fits, run[0].negated, firm=_is_named(field, reading))
                )
                reading.take(run[0].start, run[-1].end)
                claimed.setdefault(field.name, set()).add(() if run[0].negated else value)
                at += len(run) - 1
                break
        at += 1
    for field in fields:
        if field.name in claimed:
            reading.take_keys(*field.keys, *field.qualifiers)
            if len(claimed) == 1 and () not in claimed[field.name] and reading.take_keys(_ONLY):
                reading.points.append(point_on(record, field, field.entries <= claimed[field.name]))
        elif _names_another(field, reading, record):
            reading.points.append(point_on(record, field, False))
            reading.left = []


def _field_with(
    run: list[Word], fields: list[Field], reading: Reading, record: Record, records: Records
) -> Field | None:
    value = tuple(word.key for word in run)
    candidates = [field for field in fields if records.some_item_has(field.name, value)]
    # In "the cable is red", it is not the item that is red.
    if named := [field for field in fields if _is_named(field, reading) and field.keys.isdisjoint(value)]:
        candidates = [field for field in candidates if field in named] or candidates
    if own := [field for field in candidates if value in field.entries]:
        return own[0]
    for field in candidates:
        if field.keys & _OPEN_LISTS or any(set(value) <= set(entry) for entry in field.entries):
            continue
        # An item of one category may well do the work of another.
        implied = field.name != "category" and (records.is_list(field.name) or _IS.match(reading.text))
        if field in named or (implied and not all(map(record.prose.has, value))):
            return field
    return None


def _names_another(field: Field, reading: Reading, record: Record) -> bool:
    """As in "vendor: Acme", when the record names another and no item has this one."""
    rest = [word for word in reading.left if word.key not in field.keys | field.qualifiers]
    return (
        isinstance(field.value, str)
        and field.value[0].isupper()
        and field.name != "category"
        and _is_named(field, reading)
        and max(map(len, field.entries)) <= 3
        and 0 < len(rest) <= 3
        and all(
            word.text[0].isupper() and not word.negated and not record.prose.has(word.key) for word in rest
        )
    )
