"""A trie of up to millions of names that is only a sorted list: a node is the range that shares a prefix."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

_NEAR = 15
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f]')


def common_length(first: Sequence[int], second: Sequence[int]) -> int:
    """How many bytes or tokens both start with."""
    at, most = 0, min(len(first), len(second))
    while at < most and first[at] == second[at]:
        at += 1
    return at


class NameTrie:
    """Holds the caller's own strings, eight bytes for each. UTF-8 sorts as code points do, so no bytes are kept."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = sorted(names)
        self.walks: dict[Any, Any] = {}
        """For masks to remember what they found under the large nodes."""

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, at: int) -> bytes:
        return self._names[at].encode()

    def __contains__(self, name: str) -> bool:
        at = bisect_left(self._names, name)
        return self._names[at : at + 1] == [name]

    def seek(self, text: bytes, low: int, high: int) -> int:
        """The place of the first name that does not sort before `text`."""
        if not text.isascii():  # It may end inside a character.
            return bisect_left(self._names, text, low, high, key=str.encode)
        # In a walk it is usually near, and a search of the whole list would miss the processor's cache.
        probe, near = text.decode(), min(low + _NEAR, high)
        at = bisect_left(self._names, probe, low, near)
        return at if at < near else bisect_left(self._names, probe, near, high)

    def under(self, prefix: bytes) -> range:
        low = self.seek(prefix, 0, len(self))
        return range(low, self.seek(prefix + b"\xff", low, len(self)))

    @cached_property
    def in_json(self) -> "NameTrie":
        """The names as they are spelled inside a JSON string."""
        if not any(map(_NEEDS_ESCAPE.search, self._joined())):
            return self
        return NameTrie(
            json.dumps(name, ensure_ascii=False)[1:-1] if _NEEDS_ESCAPE.search(name) else name
            for name in self._names
        )

    def _joined(self) -> Iterator[str]:
        return ("".join(self._names[at : at + 1000]) for at in range(0, len(self), 1000))


@dataclass(frozen=True)
class AllowedNames:
    """The whole inventory as one question may use it."""

    trie: NameTrie
    without: frozenset[str] = frozenset()
    """Names in the trie that this question rules out."""

    def __len__(self) -> int:
        return len(self.trie) - len(self.without)

    def __contains__(self, name: str) -> bool:
        return name in self.trie and name not in self.without
