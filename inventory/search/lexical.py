"""BM25 over stemmed words. No query syntax, so any text is a safe query."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, product

import numpy as np
import Stemmer
from numpy.typing import NDArray

from ..entries import Fields
from ..packed.postings import Mask, Postings, build_postings, expanded, numbered
from ..packed.rows import Rows
from ..packed.segment import Segment
from ..packed.texts import Arrays

_K1, _B = 1.2, 0.75
# In a handful of items, a word that all of them hold is still a match.
_FEWEST_ITEMS = 20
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


@lru_cache(maxsize=10_000)
def _terms_of_word(word: str) -> tuple[str, ...]:
    return tuple(terms(word))


def _spaced_terms(text: str) -> Iterator[str]:
    """`terms`, sooner for words that came before."""
    return chain.from_iterable(map(_terms_of_word, text.split()))


class LexicalIndex:
    """Over the active items. Scores are the same however the items are divided among segments."""

    def __init__(self, rows: Rows, examples: Mapping[int, Sequence[str]]) -> None:
        """`examples` gives by slot the questions that count as part of an item's record."""
        untaught = ~rows.mask(list(examples)) if examples else None
        self._layers = [
            Postings(segment.part(f"words-{Stemmer.version()}", _index), _both(current, untaught))
            for segment, current in rows.layers
        ]
        if taught := sorted(examples):
            questions = {rows.at(slot).id: examples[slot] for slot in taught}
            self._layers.append(Postings(_index(Segment(list(map(rows.at, taught)), taught), questions)))
        self._slots, self._size = rows.size, int(np.count_nonzero(rows.active))
        self._usual_length = max(1.0, sum(map(_total_length, self._layers)) / max(1, self._size))

    def scores(self, query: str) -> NDArray[np.float64]:
        """By slot, in units of one match on a word that no other item has."""
        scores = np.zeros(self._slots)
        for word in dict.fromkeys(_spaced_terms(query)):
            found = [(each.arrays, each.places(word)) for each in self._layers]
            holders = [arrays["slots"][places] for arrays, places in found]
            weight = self._rarity(sum(map(len, holders))) / self._rarity(1)
            for (arrays, places), slots in zip(found, holders, strict=True):
                # Few pairs of a count and a length occur, so each is scored once.
                counts, lengths = arrays["kinds"]
                damping = _K1 * (1 - _B + _B * lengths / self._usual_length)
                gains = weight * counts * (_K1 + 1) / (counts + damping)
                np.add.at(scores, slots, gains.take(arrays["kind"][places]))
        return scores

    def matched(self, query: str, slots: Sequence[int]) -> list[tuple[str, ...]]:
        """The words of the query that each of these items holds."""
        wanted = np.array(slots, np.int32)
        held: dict[str, set[int]] = {word: set() for word in keywords(query)}
        for word, holders in held.items():
            for term, layer in product(_terms_of_word(word), self._layers):
                if (found := layer.slots(term)).size:
                    holders.update(found.take(found.searchsorted(wanted), mode="clip").tolist())
        return [tuple(word for word, holders in held.items() if slot in holders) for slot in slots]

    def _rarity(self, documents: int) -> float:
        return math.log(1 + (max(self._size, _FEWEST_ITEMS) - documents + 0.5) / (documents + 0.5))


def _index(segment: Segment, examples: Mapping[str, Sequence[str]] | None = None) -> Arrays:
    documents = (_document(item, examples.get(item.id, ()) if examples else ()) for item in segment.entries())
    arrays = build_postings(expanded(numbered(map(str.split, documents)), terms), segment.slots, counted=True)
    pairs = arrays.pop("counts") << 32
    pairs |= arrays["lengths"][arrays["slots"]]
    kinds = np.unique(pairs)
    return arrays | {
        "kind": kinds.searchsorted(pairs).astype(np.min_scalar_type(len(kinds))),
        "kinds": np.array([kinds >> 32, kinds & 0xFFFFFFFF]),
    }


def _document(item: Fields, examples: Sequence[str]) -> str:
    values = [
        v for value in item.attributes.values() for v in (value if isinstance(value, list) else [value])
    ]
    texts = [value for value in values if isinstance(value, str) and "://" not in value]
    return (
        " ".join([*item.spellings, item.description, item.category, *texts, *examples]) if item.active else ""
    )


def _total_length(layer: Postings) -> int:
    lengths = layer.arrays["lengths"]
    return int(
        lengths.sum() - (0 if layer.current is None else lengths[~layer.current[: len(lengths)]].sum())
    )


def _both(one: Mask | None, other: Mask | None) -> Mask | None:
    return other if one is None else one if other is None else one & other
