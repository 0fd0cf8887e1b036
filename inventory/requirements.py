"""Conditions on an item's category and attributes, such as `licence=open-source` or `price<100`."""

import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from .entries import Fields
from .errors import InputError
from .items import Item
from .names import normalise
from .snapshot import Inventory

Where: TypeAlias = "str | Iterable[str | Requirement] | Mapping[str, Any] | None"
"""Conditions as text, or a mapping from a field to its value or to a list of acceptable values."""

_CONDITION = re.compile(r"([^=!<>]+)(!=|<=|>=|=|<|>)(.+)", re.DOTALL)
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Requirement:
    field: str
    relation: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.field}{self.relation}{'|'.join(self.values)}"

    def met_by(self, item: Item) -> bool:
        """An item that has no value for the field meets no condition on it, not even `!=`."""
        held = held_values(item, self.field)
        if compare := ORDERINGS.get(self.relation):
            limit = float(self.values[0])
            return any(type(value) in (int, float) and compare(value, limit) for value in held)
        equal = any(value_key(value) in wanted_keys(wanted) for value in held for wanted in self.values)
        return equal if self.relation == "=" else bool(held) and not equal


def parse_requirements(where: Where, inventory: Inventory) -> tuple[Requirement, ...]:
    """Read conditions, refusing a field that no item has: a typo would otherwise exclude everything."""
    if not where:
        return ()
    if isinstance(where, Mapping):
        given = [(field, "=", _as_texts(value)) for field, value in where.items()]
    else:
        given = [_split(each) for each in ([where] if isinstance(where, str) else where)]
    fields = inventory._facets.fields
    known = {normalise(field): field for field in fields}
    requirements = []
    for field, relation, values in given:
        if not (found := field if field in fields else known.get(normalise(field))):
            raise InputError(f"No item has the field {field!r}. The fields are: {', '.join(fields)}.")
        if relation in ORDERINGS and (len(values) > 1 or _number(values[0]) is None):
            raise InputError(f"{field}{relation} needs one number after it, such as {field}{relation}10.")
        requirements.append(Requirement(found, relation, values))
    return tuple(requirements)


def exclusion(item: Item, requirements: Iterable[Requirement] = ()) -> str:
    """Why the item may not be recommended, or "" if it may."""
    if not item.active:
        return f"retired ({item.retired_reason})" if item.retired_reason else "retired"
    return next((f"ruled out by {each}" for each in requirements if not each.met_by(item)), "")


def _split(text: str | Requirement) -> tuple[str, str, tuple[str, ...]]:
    if isinstance(text, Requirement):
        return text.field, text.relation, text.values
    if not (match := _CONDITION.fullmatch(text.strip())):
        raise InputError(f"Cannot read the condition {text!r}. Write FIELD=VALUE, or use !=, <, <=, > or >=.")
    return match[1].strip(), match[2], tuple(value.strip() for value in match[3].lstrip("=").split("|"))


def _as_texts(value: Any) -> tuple[str, ...]:
    return tuple(map(str, value if isinstance(value, list | tuple | set | frozenset) else [value]))


def held_values(item: Fields, field: str) -> list[Any]:
    if field == "category":
        # "Simulators / Analog" is in the categories "Simulators" and "Analog" too.
        levels = item.category.split("/")
        return [*levels, *("/".join(levels[:n]) for n in range(2, len(levels) + 1))] if item.category else []
    value = item.attributes.get(field)
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def value_key(value: Any) -> str:
    """One text for the values that count as the same."""
    if isinstance(value, int | float):
        return f"#{int(value) if isinstance(value, float) and value.is_integer() else value}"
    # Only case and word separators are folded: "A" and "A-", or "$" and "$$", are different values.
    return f"'{_folded(str(value))}"


def wanted_keys(wanted: str) -> set[str]:
    """The keys of the values that a condition's text may stand for: text, a number, or yes or no."""
    meanings = (wanted, _number(wanted), _TRUTHS.get(wanted.casefold()))
    return {value_key(each) for each in meanings if each is not None}


@lru_cache(maxsize=4096)
def _folded(text: str) -> str:
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", " ", re.sub(r"\s*/\s*", "/", text.strip().casefold()))


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
