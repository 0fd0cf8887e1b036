"""Sequences that make their elements on demand, so that a million items need not all exist at once."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, overload

T = TypeVar("T")

MOST_HELD = 10_000
"""An inventory of more items is large: it is packed into arrays, and its indexes are kept on disk."""


def is_large(count: int) -> bool:
    return count > MOST_HELD


class Lazy(Sequence[T]):
    """Behaves as a tuple of `make(0)`, `make(1)` and so on."""

    def __init__(self, length: int, make: Callable[[int], T]) -> None:
        self._length, self._make = length, make

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[T, ...]: ...

    def __getitem__(self, index: int | slice) -> T | tuple[T, ...]:
        if type(index) is int and 0 <= index < self._length:
            return self._make(index)
        chosen = range(self._length)[index]
        return self._make(chosen) if isinstance(chosen, int) else tuple(map(self._make, chosen))

    def __iter__(self) -> Iterator[T]:
        return map(self._make, range(self._length))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Lazy | tuple):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __repr__(self) -> str:
        return f"<{self._length:,} made on demand>"


def mapped(make: Callable[[Any], T], sources: Sequence[Any]) -> Sequence[T]:
    """`make` of each source: a tuple, unless there are many."""
    if is_large(len(sources)):
        return Lazy(len(sources), lambda index: make(sources[index]))
    return tuple(map(make, sources))
