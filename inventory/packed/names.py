"""The name index of a large inventory: the same rules, over arrays."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, partial

import numpy as np

from ..entries import Fields
from ..items import Item
from ..names import SUGGESTION_CUTOFF, NameIndex, Readings, family_names, normalise, words_of
from .near import build_near, near_keys
from .postings import Postings
from .rows import Groups, Rows
from .segment import Segment
from .texts import Arrays

# Among a million names, nearly every common word is one, so the same few are looked up again and again.
_KEYS_REMEMBERED = 20_000


class PackedNames(NameIndex):
    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._known_owners = lru_cache(_KEYS_REMEMBERED)(self._read_owners)
        self._known_readings = lru_cache(_KEYS_REMEMBERED)(super()._readings)
        self._known_suggestions = lru_cache(_KEYS_REMEMBERED)(super().suggest)
        self._first_key = lru_cache(_KEYS_REMEMBERED)(lambda start: next(self._by_key.starting(start), None))

    @cached_property
    def _by_key(self) -> Groups:
        return self._rows.grouped("keys", lambda item: map(normalise, item.spellings))

    @cached_property
    def _by_words(self) -> Groups:
        return self._rows.grouped("name-words", lambda item: (w for s in item.spellings for w in words_of(s)))

    @cached_property
    def _near(self) -> list[Arrays]:
        layers = zip(self._rows.layers, self._by_key.layers, strict=True)
        return [segment.part("near", partial(_near, postings)) for (segment, _), postings in layers]

    @cached_property
    def families(self) -> NameIndex:
        return _Families(self._rows, self)

    def exact(self, name: str) -> Item | None:
        return next((item for item in self._known_owners(normalise(name)) if name in item.spellings), None)

    def owners(self, key: str) -> Sequence[Item]:
        return self._known_owners(key) if key else ()

    def suggest(self, text: str, limit: int = 3) -> list[Item]:
        # The first call builds every index that a later one may need, so that no later one waits.
        _ = self._near, self._by_words
        return list(self._known_suggestions(text, limit))

    def collisions(self) -> list[list[Item]]:
        base, *newer = self._by_key.layers
        shared = (base.keys[at] for at in np.flatnonzero(np.diff(base.arrays["starts"]) > 1).tolist())
        keys = {*shared, *(key for each in newer for key in each.keys)} - {""}
        groups = sorted(slots for key in keys if len(slots := self._by_key.slots(key).tolist()) > 1)
        return [list(map(self._rows.at, slots)) for slots in groups]

    def _read_owners(self, key: str) -> Sequence[Item]:
        return tuple(map(self._rows.at, self._by_key.slots(key).tolist()))

    def _key_from(self, start: str) -> str | None:
        return self._first_key(start)

    def _readings(self, core: str, key: str) -> Readings:
        return self._known_readings(core, key)

    def _with_word(self, word: str) -> Sequence[Item]:
        return self._by_words.get(word, ())

    def _closest(self, key: str, limit: int) -> list[str]:
        from rapidfuzz import fuzz, process

        near = [found for arrays in self._near for found in near_keys(arrays, key, SUGGESTION_CUTOFF)]
        scored = process.extract(key, near, scorer=fuzz.ratio, score_cutoff=SUGGESTION_CUTOFF, limit=None)
        closest: list[str] = []
        for _, found in sorted({(-score, found) for found, score, _ in scored}):
            if len(closest) < limit and self.owners(found):
                closest.append(found)
        return closest


class _Families(PackedNames):
    def __init__(self, rows: Rows, names: NameIndex) -> None:
        super().__init__(rows)
        self._names = names

    @cached_property
    def _by_key(self) -> Groups:
        return self._rows.grouped("families", _family_keys)

    def _read_owners(self, key: str) -> Sequence[Item]:
        # A family may have thousands of members, which nearly always spell it one way.
        spelt = (found.partition(" ")[2] for found in self._by_key.starting(f"{key} "))
        return [Item(name=name) for name in spelt if not self._names.resolve(name)]

    def _key_from(self, start: str) -> str | None:
        found = self._first_key(start)
        return found and found.partition(" ")[0]


def _family_keys(item: Fields) -> Iterator[str]:
    return (f"{normalise(name)} {name}" for name in family_names(item.spellings))


def _near(postings: Postings, _: Segment) -> Arrays:
    return build_near(postings.keys)
