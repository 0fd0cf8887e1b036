"""The one kind of index: sorted keys, each with the slots of the items that have it."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .texts import Arrays, Texts, pack

Slots = NDArray[np.int32]
Mask = NDArray[np.bool_]


class Numbered(NamedTuple):
    """Several lists of keys."""

    keys: list[str]
    """Each once."""
    found: NDArray[np.int32]
    """The lists end to end, as indexes into `keys`."""
    bounds: NDArray[np.int64]


def numbered(lists: Iterable[Iterable[str]]) -> Numbered:
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    found, bounds = array("i"), array("q", [0])
    for keys in lists:
        found.extend(map(numbers.__getitem__, keys))
        bounds.append(len(found))
    return Numbered(list(numbers), np.asarray(found), np.asarray(bounds))


def expanded(lists: Numbered, parts_of: Callable[[str], Iterable[str]]) -> Numbered:
    """With each key replaced by its parts, which are worked out once however often it occurs."""
    parts = numbered(map(parts_of, lists.keys))
    sizes = np.diff(parts.bounds).astype(np.int32)[lists.found]
    bounds = np.concatenate([[0], sizes.cumsum()])
    places = (parts.bounds[lists.found] - bounds[:-1]).repeat(sizes)
    places += np.arange(len(places))
    return Numbered(parts.keys, parts.found[places], bounds[lists.bounds])


def build_postings(lists: Numbered, slots: Slots, *, counted: bool = False) -> Arrays:
    """From a list for each slot. With `counted`, also how often each item has each key, and by slot its length."""
    order = sorted(range(len(lists.keys)), key=lists.keys.__getitem__)
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order), dtype=np.int64) << 32
    pairs = ranks[lists.found]
    pairs |= slots.repeat(sizes := np.diff(lists.bounds))
    pairs, counts = np.unique(pairs, return_counts=True)
    keys = pack(map(lists.keys.__getitem__, order))
    arrays: Arrays = keys.arrays | {
        "heads": keys.heads(),
        "starts": np.searchsorted(pairs, np.arange(len(order) + 1, dtype=np.int64) << 32),
        "slots": pairs.astype(np.int32),
    }
    if counted:
        arrays["counts"] = counts
        arrays["lengths"] = np.zeros(slots.max(initial=-1) + 1, np.int32)
        arrays["lengths"][slots] = sizes
    return arrays


class Postings:
    def __init__(self, arrays: Arrays, current: Mask | None = None) -> None:
        """`current` says by slot which items have not changed since the arrays were built."""
        self.arrays, self.keys, self.current = arrays, Texts(arrays), current
        self._starts, self._heads = arrays["starts"].data, arrays["heads"].data

    def places(self, key: str) -> slice | NDArray[np.intp]:
        """Where the key's current items stand in the arrays."""
        at = self._first_from(key)
        return self._places_at(at) if at < len(self.keys) and self.keys[at] == key else slice(0)

    def slots(self, key: str) -> Slots:
        return self.arrays["slots"][self.places(key)]

    def starting(self, prefix: str) -> Iterator[str]:
        """The keys that start so and have a current item, in order."""
        for at in range(self._first_from(prefix), len(self.keys)):
            if not (key := self.keys[at]).startswith(prefix):
                return
            if self.current is None or self.arrays["slots"][self._places_at(at)].size:
                yield key

    def _first_from(self, key: str) -> int:
        """The index of the first key that is not below this one."""
        head = int.from_bytes((spelt := key.encode(errors="surrogatepass"))[:8].ljust(8, b"\0"))
        low = bisect_left(self._heads, head)
        if len(spelt) <= 8 or low == len(self._heads) or self._heads[low] != head:
            return low
        return bisect_left(self.keys, key, low, bisect_right(self._heads, head, low))

    def _places_at(self, at: int) -> slice | NDArray[np.intp]:
        span = slice(self._starts[at], self._starts[at + 1])
        if self.current is None or (current := self.current[self.arrays["slots"][span]]).all():
            return span
        return np.flatnonzero(current) + self._starts[at]
