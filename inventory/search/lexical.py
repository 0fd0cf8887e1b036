"""BM25 over stemmed words. No query syntax, so any text is a safe query."""

import bisect
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
import Stemmer
from numpy.typing import NDArray

_K1, _B = 1.2, 0.75
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+[+#]*)")
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")
STOP_WORDS = frozenset(
    """a about after all also am an and any anything are as at be been best but by can could d did do does for
    from get give good had has have he help her his how i if in into is it its just know let like ll looking m
    me might more most my need no not of on one or other our out please provide recommend s she should so some
    something such suggest t tell than that the their them then there these they this those to tool tools up us
    use using ve very want was we were what when where which who why will with would you your""".split()  # noqa: SIM905
)


def spaced(name: str) -> str:
    """A name such as `getWeather` or `get_weather` as separate words."""
    return _CAMEL_HUMP.sub(" ", name).replace("_", " ")


def keywords(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+[+#]*", text) if word.casefold() not in STOP_WORDS]


def terms(text: str) -> list[str]:
    """Stems of the words, with camel case also split, and character pairs for scripts that have no spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    words = []
    for unspaced, word in _WORD.findall(text):
        if unspaced:
            words += [unspaced[i : i + 2] for i in range(max(1, len(unspaced) - 1))]
        else:
            humps = _CAMEL_HUMP.split(word)
            words += [word, *humps] if len(humps) > 1 else humps
    kept = [folded for word in words if (folded := word.casefold()) not in STOP_WORDS]
    # A stemmer is not thread-safe, and costs next to nothing to make without its cache.
    stems: list[str] = Stemmer.Stemmer("english", 0).stemWords(kept)
    return stems


class LexicalIndex:
    def __init__(self, documents: Iterable[str]) -> None:
        postings: dict[str, list[tuple[int, int]]] = defaultdict(list)
        lengths = []
        for row, document in enumerate(documents):
            words = terms(document)
            lengths.append(len(words))
            for word, count in Counter(words).items():
                postings[word].append((row, count))
        self._postings = dict(postings)
        self._damping = _K1 * (
            1 - _B + _B * np.array(lengths) / max(1.0, sum(lengths) / max(1, len(lengths)))
        )
        self._size = len(lengths)

    def scores(self, query: str) -> NDArray[np.float64]:
        """Each document's score, in units of one match on a word that no other document has."""
        scores = np.zeros(self._size)
        for word in dict.fromkeys(terms(query)):
            if posting := self._postings.get(word):
                rows, counts = np.array(posting).T
                weight = self._rarity(len(rows)) / self._rarity(1)
                scores[rows] += weight * counts * (_K1 + 1) / (counts + self._damping[rows])
        return scores

    def matched(self, query: str, row: int) -> tuple[str, ...]:
        """The words of the query that one document holds."""

        def holds(term: str) -> bool:
            posting = self._postings.get(term, [])
            at = bisect.bisect_left(posting, (row, 0))
            return at < len(posting) and posting[at][0] == row

        return tuple(word for word in dict.fromkeys(keywords(query)) if any(map(holds, terms(word))))

    def _rarity(self, documents: int) -> float:
        return math.log(1 + (self._size - documents + 0.5) / (documents + 0.5))
