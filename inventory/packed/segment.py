"""A fixed run of items, and the indexes that are built from it."""

import bisect
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..digests import LEAF, leaves_of
from ..entries import Fields, canonical_of, each_entry, record_of
from ..items import Item
from . import cache
from .postings import Slots
from .texts import Arrays, Spool, Texts, batched, pack

RECORDS = "records"
"""The part that holds the items themselves."""


class Segment:
    """Items that are held as objects. Their indexes last as long as the process."""

    def __init__(self, items: Sequence[Item], slots: Iterable[int] | None = None) -> None:
        self.items = items
        self.slots: Slots = np.fromiter(range(len(items)) if slots is None else slots, np.int32)
        """In rising order."""
        self._parts: dict[str, Arrays] = {}
        self._locks: dict[str, threading.Lock] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Segment, (self.items, self.slots)

    @cached_property
    def records(self) -> Texts:
        return pack(map(record_of, self.items))

    @cached_property
    def leaves(self) -> NDArray[Any]:
        return leaves_of(item.canonical_json() for item in self.items)

    def index_of(self, slot: int) -> int | None:
        slots = self.slots.data
        if (
            slots and 0 <= (at := slot - slots[0]) < len(slots) and slots[at] == slot
        ):  # There are no gaps yet.
            return at
        at = bisect.bisect_left(slots, slot)
        return at if at < len(slots) and slots[at] == slot else None

    def item(self, index: int) -> Item:
        return self.items[index]

    def entries(self) -> Iterator[Fields]:
        return iter(self.items)

    def part(self, name: str, build: Callable[["Segment"], Arrays]) -> Arrays:
        """Built at most once. The name must change whenever what `build` makes would."""
        with self._locks.setdefault(name, threading.Lock()):
            if name not in self._parts:
                self._parts[name] = self._built(name, build)
            return self._parts[name]

    def has_part(self, name: str) -> bool:
        return name in self._parts

    def _built(self, name: str, build: Callable[["Segment"], Arrays]) -> Arrays:
        return build(self)


class PackedSegment(Segment):
    """Items that are held as JSON. Their indexes are kept in the cache folder."""

    def __init__(self, arrays: Arrays, key: str | None = None, records: Texts | None = None) -> None:
        """`key` stands for these items in these slots, and for no others."""
        super().__init__(())
        self.records = Texts(arrays) if records is None else records
        self.slots, self.leaves = arrays["slots"], arrays["leaves"]
        self.arrays, self._key = arrays, key

    @classmethod
    def of(cls, records: Texts, leaves: NDArray[Any]) -> "PackedSegment":
        slots = np.arange(len(records), dtype=np.int32)
        return cls(records.arrays | {"slots": slots, "leaves": leaves}, None, records)

    def __reduce__(self) -> tuple[Any, ...]:
        return PackedSegment, (self.arrays, self._key)

    def item(self, index: int) -> Item:
        return Item.model_validate_json(self.records[index])

    def entries(self) -> Iterator[Fields]:
        return each_entry(self.records)

    def has_part(self, name: str) -> bool:
        return name in self._parts or cache.read_part(*self._place(name)) is not None

    def _built(self, name: str, build: Callable[[Segment], Arrays]) -> Arrays:
        return cache.kept_part(*self._place(name), len(self.slots), lambda: build(self))

    def _place(self, name: str) -> tuple[str, str]:
        self._key = self._key or sha256(self.leaves.view(np.uint8).data).hexdigest()[:32]
        # Another Python may fold case and split words differently.
        return self._key, f"{name}-unicode{unicodedata.unidata_version}"


def packed(records: Iterable[str]) -> PackedSegment:
    spool, leaves = Spool(), [np.empty(0, LEAF)]
    for batch in batched(records):
        spool.extend(batch)
        leaves.append(leaves_of(map(canonical_of, batch)))
    return PackedSegment.of(spool.texts(), np.concatenate(leaves))
