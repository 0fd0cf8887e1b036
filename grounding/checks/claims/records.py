"""An inventory's records, prepared once for the rules."""

import json
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from grounding._inventory import Fields, Inventory, Item
from grounding.checks.claims.prose import Prose
from grounding.checks.claims.quantities import CURRENCIES, UNITS, Quantity, quantities_in
from grounding.checks.claims.terms import TERM_KEYS, Term, as_stated, terms_in
from grounding.checks.claims.words import field_words, key_of, keys_of, read
from grounding.checks.protocol import Evidence
from grounding.rendering import record_reason, shorten

MAX_VALUE_WORDS = 5
PRICE = key_of("price")
_MAX_VALUE_LENGTH = 60
_MAX_QUOTE = 300
_TERM_FIELDS = TERM_KEYS | {key_of(word) for word in ("plan", "tier", "fee", "source")}
_QUALIFIERS = frozenset(
    map(key_of, ["maximum", "minimum", "number", "count", "total", "num", "type", "name"])
)


@dataclass(frozen=True)
class Field:
    name: str
    keys: frozenset[str]
    """The words that name it."""
    qualifiers: frozenset[str]
    """More words of its name, which a claim may leave out."""
    value: Any
    entries: frozenset[tuple[str, ...]]
    """The words of its value, or of each value in its list."""
    quantity: Quantity | None
    terms: tuple[Term, ...]
    shown: str

    @property
    def evidence(self) -> Evidence:
        return Evidence(text=f"{self.name}: {self.shown}", source="record")


@dataclass(frozen=True)
class Record:
    item: Item
    fields: tuple[Field, ...]
    prose: Prose
    reason: str


class Records:
    """What a word means depends on the whole inventory: "red" is a colour if any item's colour is red."""

    def __init__(self, inventory: Inventory) -> None:
        self._starting = inventory.grouped("claim-values-1", _value_keys).starting
        self.of = lru_cache(maxsize=2_000)(_record)

    def some_item_has(self, field: str, value: tuple[str, ...]) -> bool:
        return self._holds(_value_key(field, value))

    def is_list(self, field: str) -> bool:
        return self._holds(_value_key(field, None))

    def _holds(self, key: str) -> bool:
        return next(self._starting(key), None) == key


def _value_keys(item: Fields) -> Iterator[str]:
    for name, value in _flattened({"category": item.category, **item.attributes}):
        yield from (_key_of_text(name, text) for text in _short_texts(value))
        if isinstance(value, list):
            yield _value_key(name, None)


@lru_cache(maxsize=20_000)
def _key_of_text(field: str, text: str) -> str:
    return _value_key(field, keys_of(text))


def _value_key(field: str, words: tuple[str, ...] | None) -> str:
    return json.dumps([field, words])


_PREPARED: WeakKeyDictionary[Inventory, Records] = WeakKeyDictionary()
_LOCK = threading.Lock()


def records_of(inventory: Inventory) -> Records:
    with _LOCK:
        if inventory not in _PREPARED:
            _PREPARED[inventory] = Records(inventory)
        return _PREPARED[inventory]


def _record(item: Item) -> Record:
    named = _flattened({"category": item.category, **item.attributes})
    fields = tuple(_field(name, value) for name, value in named)
    texts = [Evidence(text=item.description, source="record")]
    texts += [field.evidence for field in fields if field.entries and not field.terms and not field.quantity]
    texts += [Evidence(text=f"name: {name}", source="record") for name in item.spellings]
    return Record(item, fields, Prose(texts, item.spellings, describing=1), record_reason(item))


def _flattened(attributes: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in attributes.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name} ")
        elif value not in ("", None, []):
            yield field_words(prefix + name), value


def _short_texts(value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, str) and len(each) <= _MAX_VALUE_LENGTH]


def _field(name: str, value: Any) -> Field:
    shown = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    shown = ("yes" if value else "no") if isinstance(value, bool) else shorten(shown, _MAX_QUOTE)
    words = name.casefold().replace("(", " ").replace(")", " ").split()
    unit = _unit_in(words) if isinstance(value, int | float) else ""
    keys = frozenset(keys_of(name)) or frozenset(word.key for word in read(name))
    needed = keys - _QUALIFIERS - {key_of(unit)} or keys
    quantity = _quantity(value, unit, key_of("maximum") in keys)
    texts = value if isinstance(value, list) else [value] if isinstance(value, str) else []
    entries = frozenset(filter(None, (keys_of(str(text)) for text in texts)))
    return Field(
        name, needed, keys - needed, value, entries, quantity, _terms(name, keys, value, quantity), shown
    )


def _unit_in(words: list[str]) -> str:
    """As in "weight kg" or "USD price", but not "price per month"."""
    units = [word for n, word in enumerate(words) if word in UNITS and words[n - 1 : n] != ["per"]]
    return next((word for word in reversed(units) if word != words[0] or UNITS[word][0] in CURRENCIES), "")


def _quantity(value: Any, unit: str, is_limit: bool) -> Quantity | None:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Quantity(value, value, *UNITS.get(unit, ("", 1)), is_limit)
    if isinstance(value, str) and len(value) <= _MAX_VALUE_LENGTH:
        found = next(quantities_in(value), None)
        if found and (found.start, found.end) == (0, len(value)):
            return found._replace(is_limit=is_limit or found.is_limit)
    return None


def _terms(name: str, keys: frozenset[str], value: Any, quantity: Quantity | None) -> tuple[Term, ...]:
    if isinstance(value, bool):
        words = read(name)
        whole = [
            t for t in terms_in(name, words) if all(w.light or t.start <= w.start < t.end for w in words)
        ]
        return tuple(filter(None, (as_stated(term._replace(negated=not value)) for term in whole)))
    if quantity:
        return (Term("paid" if quantity.high > 0 else "free"),) if PRICE in keys else ()
    texts = [f"licence: {text}" for text in _short_texts(value)] if keys & _TERM_FIELDS else []
    return tuple(filter(None, (as_stated(term) for text in texts for term in terms_in(text, read(text)))))
