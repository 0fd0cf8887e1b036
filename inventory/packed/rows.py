"""The items of one version: a segment, less those that have since changed or gone, plus the changed and new."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..digests import LEAF
from ..entries import Fields
from ..items import Item
from ..lazy import Lazy
from .postings import Mask, Postings, Slots, build_postings, numbered
from .segment import Segment
from .texts import Arrays, Texts, pack

KeysOf = Callable[[Fields], Iterable[str]]
_ITEMS_REMEMBERED = 20_000


class Rows(Lazy[Item]):
    def __init__(self, base: Segment, changes: Mapping[int, Item | None] | None = None) -> None:
        """`changes` gives by slot what differs from the base; None for an item that has gone."""
        self.base, self.changes = base, dict(sorted((changes or {}).items()))
        newer = {slot: item for slot, item in self.changes.items() if item}
        self.size = max([int(base.slots[-1]) if base.slots.size else -1, *self.changes]) + 1
        """The length of an array by slot."""
        stale = [slot for slot in self.changes if base.index_of(slot) is not None]
        self.layers: list[tuple[Segment, Mask | None]] = [(base, ~self.mask(stale) if stale else None)]
        """Each segment, and by slot which of its items are current, unless all are."""
        if newer:
            self.layers.append((Segment(tuple(newer.values()), newer), None))
        self.at = lru_cache(_ITEMS_REMEMBERED)(self._at)
        """The item in a slot."""
        super().__init__(len(base.slots) - len(stale) + len(newer), lambda n: self._at(int(self.slots[n])))

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self.base, self.changes)

    @cached_property
    def slots(self) -> Slots:
        return np.sort(self._gathered(lambda segment: segment.slots), kind="stable")

    @cached_property
    def active(self) -> Mask:
        active = np.zeros(self.size, bool)
        for segment, current in self.layers:
            own = segment.part("active", _active)["mask"]
            active[: len(own)] |= own if current is None else own & current[: len(own)]
        return active

    def leaves(self) -> NDArray[Any]:
        """Of the digest, in no order."""
        return self._gathered(lambda segment: segment.leaves).view(LEAF)

    def mask(self, slots: Sequence[int] | Slots) -> Mask:
        mask = np.zeros(self.size, bool)
        mask[slots] = True
        return mask

    def items(self, slots: NDArray[np.integer]) -> Sequence[Item]:
        return Lazy(len(slots), lambda n: self.at(int(slots[n])))

    def names(self, chosen: Mask) -> tuple[str, ...]:
        names = np.empty(self.size, object)
        for segment, _ in self.layers:
            names[segment.slots] = list(Texts(segment.part("names", _names)))
        return tuple(names[chosen].tolist())

    def grouped(self, name: str, keys_of: KeysOf) -> "Groups":
        def build(segment: Segment) -> Arrays:
            return build_postings(numbered(map(keys_of, segment.entries())), segment.slots)

        return Groups(self, [Postings(each.part(name, build), current) for each, current in self.layers])

    def slot_of(self, id: str) -> int | None:
        return next(iter(self._ids.slots(id).tolist()), None)

    @cached_property
    def _ids(self) -> "Groups":
        return self.grouped("ids", lambda item: (item.id,))

    def _at(self, slot: int) -> Item:
        if item := self.changes.get(slot):
            return item
        index = self.base.index_of(slot)
        assert index is not None
        return self.base.item(index)

    def _gathered(self, column: Callable[[Segment], NDArray[Any]]) -> NDArray[Any]:
        return np.concatenate(
            [
                column(each) if current is None else column(each)[current[each.slots]]
                for each, current in self.layers
            ]
        )


class Groups(Mapping[str, Sequence[Item]]):
    """Items by the keys that they have. Keys are sorted, and items are in the inventory's order."""

    def __init__(self, rows: Rows, layers: Sequence[Postings]) -> None:
        self._rows, self.layers = rows, layers

    def slots(self, key: str) -> Slots:
        found = [each.slots(key) for each in self.layers]
        return found[0] if len(found) == 1 or not found[1].size else np.sort(np.concatenate(found))

    def starting(self, prefix: str) -> Iterator[str]:
        """The keys that start so."""
        if len(self.layers) == 1:
            return self.layers[0].starting(prefix)
        return (key for key, _ in groupby(heapq.merge(*(each.starting(prefix) for each in self.layers))))

    def __getitem__(self, key: str) -> Sequence[Item]:
        if not (slots := self.slots(key)).size:
            raise KeyError(key)
        return self._rows.items(slots)

    def __iter__(self) -> Iterator[str]:
        return self.starting("")

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _active(segment: Segment) -> Arrays:
    mask = np.zeros(segment.slots.max(initial=-1) + 1, bool)
    mask[segment.slots] = [item.active for item in segment.entries()]
    return {"mask": mask}


def _names(segment: Segment) -> Arrays:
    return pack(item.name for item in segment.entries()).arrays
