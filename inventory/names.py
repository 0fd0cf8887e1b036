"""Decide by rule whether a name belongs to an item. Fuzzy scores only ever suggest."""

import bisect
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from .items import Item

VERSION = r"(?:(?i:version|ver\.?|v)\s?|R(?=\d{4}))?\d{1,4}(?:\.(?:\d+|x))*[ab]?|[XVI]{2,5}"
_NAME_AND_VERSION = re.compile(rf"(.*\S)\s({VERSION})")
_DECIMAL_POINT = re.compile(r"(?<=\d)\.(?=\d)")
_ASCII_NOISE = re.compile(r"[^a-z0-9+#]")
_SUGGESTION_CUTOFF = 80
# Scripts with no spaces are read a character at a time. Emoji count, as in `normalise`.
_SINGLES = "\u2600-\u27bf\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U0001f000-\U0001faff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e"
_TOKEN = re.compile(rf"[{_SINGLES}]|(?:[^\W_{_SINGLES}]|[{_MARKS}]|(?<=\d)\.(?=\d))+(?:[+#]+(?!\w))?|[+#]+")
_INSIDE_NAME = re.compile(r"[^\n]{0,4}")
_SEPARATES_NAMES = re.compile(r"[,;:.!?]\s|[|\"*]")
_MOST_TOKENS = 40


def normalise(name: str) -> str:
    """Fold case, Unicode forms, spacing and punctuation, but keep what tells C from C++ and 1.5 from 15."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", re.sub("[™®©\ufe0f]", "", name))
    return ".".join(map(_significant, _DECIMAL_POINT.split(name.casefold())))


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
            for word in spelling.split() if " " in spelling else ():
                found.setdefault(normalise(word), []).append(item)
        return found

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

    def scan(self, text: str) -> Iterator[tuple[int, int, Item]]:
        """The longest names and aliases in a text, as whole words, with their start and end."""
        tokens = list(_TOKEN.finditer(text)) if self._keys else []
        first = 0
        while first < len(tokens):
            key, longest = "", None
            for last in range(first, min(first + _MOST_TOKENS, len(tokens))):
                token = tokens[last]
                if last > first and not _INSIDE_NAME.fullmatch(text, tokens[last - 1].end(), token.start()):
                    break
                key += _token_key(token[0])
                at = bisect.bisect_left(self._keys, key)
                if at == len(self._keys) or not self._keys[at].startswith(key):
                    break
                if self._keys[at] == key and (
                    found := self._at(text, tokens[first].start(), token.end(), key)
                ):
                    longest = last, found
            if longest:
                first = longest[0]
                yield longest[1]
            first += 1

    def _at(self, text: str, start: int, end: int, key: str) -> tuple[int, int, Item] | None:
        """The item in this span, widened to the punctuation that its name begins or ends with (".NET")."""
        core = text[start:end]
        spellings = (spelling for item in self._normalised[key] for spelling in item.spellings)
        for spelling in sorted(spellings, key=len, reverse=True):
            begins = start - spelling.find(core)
            if (
                core in spelling
                and begins >= 0
                and text.startswith(spelling, begins)
                and normalise(spelling) == key
            ):
                return begins, begins + len(spelling), self._exact[spelling]
        if _SEPARATES_NAMES.search(core):
            return None
        item = self.lookup(core)
        return (start, end, item) if item else None

    def suggest(self, text: str, limit: int = 3) -> list[Item]:
        """Items that `text` may be a misspelling, another edition or a part of, likeliest first."""
        from rapidfuzz import fuzz, process

        words = text.split()[:8]
        runs = [words[i : i + n] for n in range(len(words), 0, -1) for i in range(len(words) - n + 1)]
        keys = [normalise(" ".join(run)) for run in runs]
        whole = normalise(split_version(text)[0])
        if len(whole) > 3:
            cutoff = _SUGGESTION_CUTOFF
            close = process.extract(whole, self._keys, scorer=fuzz.ratio, score_cutoff=cutoff, limit=limit)
            keys += [key for key, _, _ in close]
        items = [item for key in keys for item in self._normalised.get(key, ())]
        if keys and len(words) <= 8:
            base = [normalise(word) for word in split_version(text)[0].split()]
            rarest = min((self._by_word.get(word, []) for word in base), key=len)
            items += [
                item for item in rarest[:50] if any(whole in normalise(name) for name in item.spellings)
            ]
        return list(dict.fromkeys(items))[:limit]

    def collisions(self) -> list[list[Item]]:
        """Groups of items that only their exact spelling tells apart."""
        return [owners for owners in self._normalised.values() if len(owners) > 1]
