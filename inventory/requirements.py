"""Conditions on an item's category and attributes, such as `licence=open-source` or `price<100`."""

import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from .errors import InputError
from .items import Item
from .names import normalise
from .snapshot import Inventory

Where: TypeAlias = "str | Iterable[str | Requirement] | Mapping[str, Any] | None"
"""Conditions as text, or a mapping from a field to its value or to a list of acceptable values."""

_CONDITION = re.compile(r"([^=!<>]+)(!=|<=|>=|=|<|>)(.+)", re.DOTALL)
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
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
        held = _values(item, self.field)
        if compare := _ORDERINGS.get(self.relation):
            limit = float(self.values[0])
            return any(type(value) in (int, float) and compare(value, limit) for value in held)
        equal = any(_same(value, wanted) for value in held for wanted in self.values)
        return equal if self.relation == "=" else bool(held) and not equal


def parse_requirements(where: Where, inventory: Inventory) -> tuple[Requirement, ...]:
    """Read conditions, refusing a field that no item has: a typo would otherwise exclude everything."""
    if not where:
        return ()
    if isinstance(where, Mapping):
        given = [(field, "=", _as_texts(value)) for field, value in where.items()]
    else:
        given = [_split(each) for each in ([where] if isinstance(where, str) else where)]
    fields = _fields(inventory)
    known = {normalise(field): field for field in fields}
    requirements = []
    for field, relation, values in given:
        if not (found := field if field in fields else known.get(normalise(field))):
            raise InputError(f"No item has the field {field!r}. The fields are: {', '.join(fields)}.")
        if relation in _ORDERINGS and (len(values) > 1 or _number(values[0]) is None):
            raise InputError(f"{field}{relation} needs one number after it, such as {field}{relation}10.")
        requirements.append(Requirement(found, relation, values))
    return tuple(requirements)


def exclusion(item: Item, requirements: Iterable[Requirement] = ()) -> str:
    """Why the item may not be recommended, or "" if it may."""
    if not item.active:
        return f"retired ({item.retired_reason})" if item.retired_reason else "retired"
    return next((f"ruled out by {each}" for each in requirements if not each.met_by(item)), "")


@lru_cache(maxsize=8)
def eligible_names(inventory: Inventory, requirements: tuple[Requirement, ...]) -> tuple[str, ...]:
    return tuple(item.name for item in inventory if not exclusion(item, requirements))


@lru_cache(maxsize=4)
def _fields(inventory: Inventory) -> list[str]:
    return sorted({"category", *(field for item in inventory for field in item.attributes)})


def _split(text: str | Requirement) -> tuple[str, str, tuple[str, ...]]:
    if isinstance(text, Requirement):
        return text.field, text.relation, text.values
    if not (match := _CONDITION.fullmatch(text.strip())):
        raise InputError(f"Cannot read the condition {text!r}. Write FIELD=VALUE, or use !=, <, <=, > or >=.")
    return match[1].strip(), match[2], tuple(value.strip() for value in match[3].lstrip("=").split("|"))


def _as_texts(value: Any) -> tuple[str, ...]:
    return tuple(map(str, value if isinstance(value, list | tuple | set | frozenset) else [value]))


def _values(item: Item, field: str) -> list[Any]:
    if field == "category":
        # "Simulators / Analog" is in the categories "Simulators" and "Analog" too.
        levels = item.category.split("/")
        return [*levels, *("/".join(levels[:n]) for n in range(2, len(levels) + 1))] if item.category else []
    value = item.attributes.get(field)
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def _same(value: Any, wanted: str) -> bool:
    if isinstance(value, bool):
        return _TRUTHS.get(wanted.casefold()) is value
    if isinstance(value, int | float):
        return _number(wanted) == value
    # Only case and word separators are folded: "A" and "A-", or "$" and "$$", are different values.
    return _folded(str(value)) == _folded(wanted)


def _folded(text: str) -> str:
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", " ", re.sub(r"\s*/\s*", "/", text.strip().casefold()))


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
