"""Decide by rule whether a name belongs to an item. Fuzzy scores only ever suggest."""

import re
import unicodedata
from collections.abc import Iterable

from .items import Item

VERSION = r"(?:(?i:version|ver\.?|v)\s?|R(?=\d{4}))?\d{1,4}(?:\.(?:\d+|x))*[ab]?|[XVI]{2,5}"
_NAME_AND_VERSION = re.compile(rf"(.*\S)\s({VERSION})")
_DECIMAL_POINT = re.compile(r"(?<=\d)\.(?=\d)")
_ASCII_NOISE = re.compile(r"[^a-z0-9+#]")
_SUGGESTION_CUTOFF = 80


def normalise(name: str) -> str:
    """Fold case, Unicode forms, spacing and punctuation, but keep what tells C from C++ and 1.5 from 15."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", re.sub("[™®©\ufe0f]", "", name))
    return ".".join(map(_significant, _DECIMAL_POINT.split(name.casefold())))


def _significant(text: str) -> str:
    if text.isascii():
        return _ASCII_NOISE.sub("", text)
    return "".join(
        c for c in text if c in "+#" or (kind := unicodedata.category(c))[0] in "LMN" or kind == "So"
    )


def split_version(text: str) -> tuple[str, str]:
    """Split "KiCad 8" into its name and version; the version is empty when there is none."""
    match = _NAME_AND_VERSION.fullmatch(text)
    return (match[1], match[2]) if match else (text, "")


def _approves(item: Item, version: str) -> bool:
    def parts(text: str) -> list[str]:
        return re.sub(r"^(version|ver\.?|v)\s?(?=\d)", "", text.casefold()).split(".")

    given = parts(version)
    return not item.versions or any(given[: len(ok)] == ok for ok in map(parts, item.versions))


class NameIndex:
    """Looks up items by name or alias."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._exact: dict[str, Item] = {}
        self._normalised: dict[str, list[Item]] = {}
        for item in items:
            for spelling in item.spellings:
                self._exact[spelling] = item
                if key := normalise(spelling):
                    owners = self._normalised.setdefault(key, [])
                    if not owners or owners[-1] is not item:
                        owners.append(item)
        self._keys = list(self._normalised)

    def lookup(self, name: str) -> Item | None:
        """The item with this exact spelling, or else the only one that normalises to the same."""
        if item := self._exact.get(name):
            return item
        owners = self._normalised.get(normalise(name), ())
        return owners[0] if len(owners) == 1 else None

    def resolve(self, text: str) -> Item | None:
        """Like `lookup`, but an approved version may follow the name."""
        text = text.strip()
        if item := self.lookup(text):
            return item
        name, version = split_version(text)
        item = self.lookup(name) if version else None
        return item if item and _approves(item, version) else None

    def suggest(self, text: str, limit: int = 3) -> list[Item]:
        """Items that `text` may be a misspelling, another edition or a part of, likeliest first."""
        from rapidfuzz import fuzz, process

        words = text.split()[:8]
        runs = [words[i : i + n] for n in range(len(words), 0, -1) for i in range(len(words) - n + 1)]
        keys = [normalise(" ".join(run)) for run in runs]
        whole = normalise(split_version(text)[0])
        if len(whole) > 3:
            close = process.extract(
                whole, self._keys, scorer=fuzz.ratio, score_cutoff=_SUGGESTION_CUTOFF, limit=limit
            )
            keys += [key for key, _, _ in close]
        found = {item.id: item for key in keys for item in self._normalised.get(key, ())}
        return list(found.values())[:limit]

    def collisions(self) -> list[list[Item]]:
        """Groups of items that only their exact spelling tells apart."""
        return [owners for owners in self._normalised.values() if len(owners) > 1]
