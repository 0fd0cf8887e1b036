"""Decide by rule whether a name belongs to an item. Fuzzy scores only ever suggest."""

import bisect
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache

from .items import Item

VERSION = r"(?:(?i:version|ver\.?|v)\s?|R(?=\d{4}))?\d{1,4}(?:\.(?:\d+|x))*[ab]?|[XVI]{2,5}"
_NAME_AND_VERSION = re.compile(rf"(.*\S)\s({VERSION})")
_DECIMAL_POINT = re.compile(r"(?<=\d)\.(?=\d)")
_ASCII_NOISE = re.compile(r"[^a-z0-9+#]")
_BYTES_DECIMAL_POINT = re.compile(rb"\.(?<=\d\.)(?=\d)")
_BYTES_NOISE = re.sub(rb"[A-Za-z0-9+#\n]", b"", bytes(range(128)))
_LOWER_CASE = bytes(range(255)).lower() + b"."
SUGGESTION_CUTOFF = 80
# Scripts with no spaces are read a character at a time. Emoji count, as in `normalise`.
_SINGLES = "\u2600-\u27bf\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U0001f000-\U0001faff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e"
_TOKEN = re.compile(rf"[{_SINGLES}]|(?:[^\W_{_SINGLES}]|[{_MARKS}]|(?<=\d)\.(?=\d))+(?:[+#]+(?!\w))?|[+#]+")
_INSIDE_NAME = re.compile(r"[^\n]{0,4}")
_SEPARATES_NAMES = re.compile(r"[,;:.!?]\s|[|\"*]")
_MOST_TOKENS = 40

Readings = tuple[list[tuple[str, int, Item]], Item | None]
"""The spellings that hold some words, each with their offset in it and its item; and what the words alone name."""


def normalise(name: str) -> str:
    """Fold case, Unicode forms, spacing and punctuation, but keep what tells C from C++ and 1.5 from 15."""
    if name.isascii() and "." not in name:
        return name.encode().translate(_LOWER_CASE, _BYTES_NOISE + b"\n").decode()
    if not name.isascii():
        name = unicodedata.normalize("NFKC", re.sub("[™®©\ufe0f]", "", name))
    return ".".join(map(_significant, _DECIMAL_POINT.split(name.casefold())))


def normalise_all(names: Sequence[str]) -> list[str]:
    """`normalise` of each name, several times faster. No name may hold a line break."""
    joined = "\n".join(names)
    text = _BYTES_DECIMAL_POINT.sub(b"\xff", joined.encode("ascii", "replace"))
    keys = text.translate(_LOWER_CASE, _BYTES_NOISE).decode().split("\n")
    if names and joined.isascii():
        return keys
    return [key if name.isascii() else normalise(name) for name, key in zip(names, keys, strict=False)]


_token_key = lru_cache(maxsize=50_000)(normalise)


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


def words_of(spelling: str) -> Iterable[str]:
    """The normalised words of a name that has several."""
    return map(normalise, spelling.split()) if " " in spelling else ()


def family_names(spellings: Iterable[str]) -> Iterator[str]:
    split = (split_version(spelling) for spelling in spellings if " " in spelling)
    return (name for name, version in split if version)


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

    @cached_property
    def _keys(self) -> list[str]:
        return sorted(self._normalised)

    @cached_property
    def _by_word(self) -> dict[str, list[Item]]:
        """Items by each word of their longer names, to suggest "Altium Designer" for "Altium"."""
        found: dict[str, list[Item]] = {}
        for spelling, item in self._exact.items():
            for word in words_of(spelling):
                found.setdefault(word, []).append(item)
        return found

    @cached_property
    def families(self) -> "NameIndex":
        """The "iPhone" of a listed "iPhone 15", unless that is listed too."""
        return NameIndex(Item(name=name) for name in set(family_names(self._exact)) if not self.resolve(name))

    def exact(self, name: str) -> Item | None:
        """The item with this exact spelling."""
        return self._exact.get(name)

    def owners(self, key: str) -> Sequence[Item]:
        """The items with a spelling that normalises to this."""
        return self._normalised.get(key, ())

    def _key_from(self, start: str) -> str | None:
        """The first normalised spelling that starts so."""
        at = bisect.bisect_left(self._keys, start)
        return self._keys[at] if at < len(self._keys) and self._keys[at].startswith(start) else None

    def _with_word(self, word: str) -> Sequence[Item]:
        return self._by_word.get(word, ())

    def _closest(self, key: str, limit: int) -> list[str]:
        from rapidfuzz import fuzz, process

        close = process.extract(
            key, self._keys, scorer=fuzz.ratio, score_cutoff=SUGGESTION_CUTOFF, limit=limit
        )
        return [found for found, _, _ in close]

    def lookup(self, name: str) -> Item | None:
        """The item with this exact spelling, or else the only one that normalises to the same."""
        if item := self.exact(name):
            return item
        owners = self.owners(normalise(name))
        return owners[0] if len(owners) == 1 else None

    def resolve(self, text: str) -> Item | None:
        """Like `lookup`, but an approved version may follow the name."""
        text = text.strip()
        if item := self.lookup(text):
            return item
        name, version = split_version(text)
        item = self.lookup(name) if version else None
        return item if item and _approves(item, version) else None

    def scan(self, text: str) -> Iterator[tuple[int, int, Item]]:
        """The longest names and aliases in a text, as whole words, with their start and end."""
        tokens = list(_TOKEN.finditer(text)) if self._key_from("") is not None else []
        first = 0
        while first < len(tokens):
            key, longest = "", None
            for last in range(first, min(first + _MOST_TOKENS, len(tokens))):
                token = tokens[last]
                if last > first and not _INSIDE_NAME.fullmatch(text, tokens[last - 1].end(), token.start()):
                    break
                key += _token_key(token[0])
                if (following := self._key_from(key)) is None:
                    break
                if following == key and (found := self._at(text, tokens[first].start(), token.end(), key)):
                    longest = last, found
            if longest:
                first = longest[0]
                yield longest[1]
            first += 1

    def _at(self, text: str, start: int, end: int, key: str) -> tuple[int, int, Item] | None:
        """The item in this span, widened to the punctuation that its name begins or ends with (".NET")."""
        fits, item = self._readings(text[start:end], key)
        for spelling, offset, owner in fits:
            if start >= offset and text.startswith(spelling, start - offset):
                return start - offset, start - offset + len(spelling), owner
        return (start, end, item) if item else None

    def _readings(self, core: str, key: str) -> Readings:
        owners = {spelling: item for item in self.owners(key) for spelling in item.spellings}
        longest_first = sorted(owners, key=len, reverse=True)
        fits = [(s, s.find(core), owners[s]) for s in longest_first if core in s and normalise(s) == key]
        return fits, None if _SEPARATES_NAMES.search(core) else self.lookup(core)

    def suggest(self, text: str, limit: int = 3) -> list[Item]:
        """Items that `text` may be a misspelling, another edition or a part of, likeliest first."""
        words = text.split()[:8]
        runs = [words[i : i + n] for n in range(len(words), 0, -1) for i in range(len(words) - n + 1)]
        keys = [normalise(" ".join(run)) for run in runs]
        whole = normalise(split_version(text)[0])
        if len(whole) > 3:
            keys += self._closest(whole, limit)
        items = [item for key in keys for item in self.owners(key)]
        if keys and len(set(items)) < limit:
            base = [normalise(word) for word in split_version(text)[0].split()]
            rarest = min(map(self._with_word, base), key=len)
            items += [
                item for item in rarest[:50] if any(whole in normalise(name) for name in item.spellings)
            ]
        return list(dict.fromkeys(items))[:limit]

    def collisions(self) -> list[list[Item]]:
        """Groups of items that only their exact spelling tells apart."""
        return [owners for owners in self._normalised.values() if len(owners) > 1]
