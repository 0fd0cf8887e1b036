"""Which items meet a requirement, from an index of their categories and attributes."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np

from ..entries import Fields
from ..requirements import ORDERINGS, Requirement, held_values, value_key, wanted_keys
from .postings import Mask
from .rows import Groups, Rows
from .segment import Segment
from .texts import Arrays, Texts, pack

_MASKS_REMEMBERED = 16


class Facets:
    """Its masks are by slot and shared, so never change one."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self.meeting = lru_cache(_MASKS_REMEMBERED)(self._meeting)
        self.eligible = lru_cache(_MASKS_REMEMBERED)(self._eligible)
        self.eligible_names = lru_cache(4)(lambda requirements: rows.names(self.eligible(requirements)))

    @cached_property
    def fields(self) -> list[str]:
        return sorted({"category", *(key[1:] for key in self._groups.starting("?"))})

    @cached_property
    def _groups(self) -> Groups:
        return self._rows.grouped("facets", _keys)

    def _eligible(self, requirements: tuple[Requirement, ...]) -> Mask:
        mask = self._rows.active
        for each in requirements:
            mask = mask & self.meeting(each)
        return mask

    def _meeting(self, requirement: Requirement) -> Mask:
        field = requirement.field
        mask = self._rows.mask([])
        if compare := ORDERINGS.get(requirement.relation):
            for segment, current in self._rows.layers:
                numbers = segment.part("numbers", _numbers)
                fields = list(Texts(numbers))
                own = numbers["fields"] == (fields.index(field) if field in fields else -1)
                slots = numbers["slots"][own & compare(numbers["values"], float(requirement.values[0]))]
                mask[slots if current is None else slots[current[slots]]] = True
            return mask
        for wanted in requirement.values:
            for key in wanted_keys(wanted):
                mask[self._groups.slots(_key(field, key))] = True
        return (
            mask if requirement.relation == "=" else self._rows.mask(self._groups.slots(f"!{field}")) & ~mask
        )


def _keys(item: Fields) -> Iterator[str]:
    """That the item has a field (?), that it has a value for it (!), and each value (=)."""
    for field in ("category", *item.attributes):
        yield f"?{field}"
        for value in held_values(item, field):
            yield f"!{field}"
            yield _key(field, value_key(value))


def _key(field: str, value: str) -> str:
    return f"={len(field)} {field}{value}"


def _numbers(segment: Segment) -> Arrays:
    fields: dict[str, int] = {}
    found = (
        (slot, fields.setdefault(field, len(fields)), min(max(value, -1e308), 1e308))
        for slot, item in zip(segment.slots.tolist(), segment.entries(), strict=True)
        for field in item.attributes
        for value in held_values(item, field)
        if type(value) in (int, float)
    )
    table = np.fromiter(found, [("slots", np.int32), ("fields", np.int32), ("values", np.float64)])
    return pack(fields).arrays | {name: table[name].copy() for name in ("slots", "fields", "values")}
