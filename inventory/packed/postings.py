"""The one kind of index: sorted keys, each with the slots of the items that have it."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np
from numpy.typing import NDArray

from .texts import Arrays, Texts, pack

Slots = NDArray[np.int32]
Mask = NDArray[np.bool_]


def build_postings(keys_of_each: Iterable[Iterable[str]], slots: Slots, *, counted: bool = False) -> Arrays:
    """With `counted`, also how often each item has each key, and by slot how many keys it has in all."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    found, ends = array("i"), array("q", [0])
    for keys in keys_of_each:
        found.extend(map(numbers.__getitem__, keys))
        ends.append(len(found))
    ordered = sorted(numbers)
    ranks = np.empty(len(ordered), np.int64)
    ranks[np.fromiter(map(numbers.__getitem__, ordered), np.intp, len(ordered))] = np.arange(len(ordered))
    sizes = np.diff(ends)
    pairs = ranks[np.asarray(found)] << 32
    pairs |= np.repeat(slots, sizes)
    pairs, counts = np.unique(pairs, return_counts=True)
    arrays: Arrays = pack(ordered).arrays | {
        "starts": np.searchsorted(pairs, np.arange(len(ordered) + 1, dtype=np.int64) << 32),
        "slots": pairs.astype(np.int32),
    }
    if counted:
        arrays["counts"] = counts.astype(np.int32)
        arrays["lengths"] = np.zeros(slots.max(initial=-1) + 1, np.int32)
        arrays["lengths"][slots] = sizes
    return arrays


class Postings:
    def __init__(self, arrays: Arrays, current: Mask | None = None) -> None:
        """`current` says by slot which items have not changed since the arrays were built."""
        self.arrays, self.keys, self.current = arrays, Texts(arrays), current
        self._starts = arrays["starts"].data

    def places(self, key: str) -> slice | NDArray[np.intp]:
        """Where the key's current items stand in the arrays."""
        at = self.keys.first_from(key)
        return self._places_at(at) if at < len(self.keys) and self.keys[at] == key else slice(0)

    def slots(self, key: str) -> Slots:
        return self.arrays["slots"][self.places(key)]

    def starting(self, prefix: str) -> Iterator[str]:
        """The keys that start so and have a current item, in order."""
        for at in range(self.keys.first_from(prefix), len(self.keys)):
            if not (key := self.keys[at]).startswith(prefix):
                return
            if self.current is None or self.arrays["slots"][self._places_at(at)].size:
                yield key

    def _places_at(self, at: int) -> slice | NDArray[np.intp]:
        span = slice(self._starts[at], self._starts[at + 1])
        if self.current is None or (current := self.current[self.arrays["slots"][span]]).all():
            return span
        return np.flatnonzero(current) + self._starts[at]
