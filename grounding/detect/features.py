"""Turn tokens into the arrays that the tagger reads, adding what the rest of the answer says of each word."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import tokens as layout
from .spelling import describe
from .tokens import Token
from .words import neutral_names, technical_terms

(
    SEEN_LOWER_CASE,
    SEEN_CAPITALISED,  # in mid-sentence, where a capital means something
    SEEN_AS_CODE,
    SEEN_AS_LABEL,
    REPEATED,
    SPELLED_OUT,  # the initials of words beside it
    TECHNICAL_TERM,
    NEUTRAL,
) = (1 << bit for bit in range(layout.LAYOUT_MARKS, layout.LAYOUT_MARKS + 8))
MARKS = layout.LAYOUT_MARKS + 8

_LONGEST_NEUTRAL = 5
_SKIPPED = frozenset(("-", "of", "and", "for", "the"))
_LISTED = layout.BULLETED | layout.NUMBERED | layout.BOLD | layout.HEADING | layout.FIRST_COLUMN
Integers = NDArray[np.int64]


class Features(NamedTuple):
    """`words` has a row for each distinct word; the other arrays have an entry for each token."""

    words: Integers
    word: Integers
    marks: Integers
    key: Integers
    # Words that open lines laid out alike share a role. The others have role 0.
    role: Integers


def extract(tokens: Sequence[Token]) -> Features:
    texts = [token.text for token in tokens]
    words, word = _numbered(texts)
    marks = np.array([token.marks for token in tokens])
    keys, key = _numbered([token.key for token in tokens])
    opens = (marks & layout.OPENS_LINE > 0) & np.array([text[0].isalpha() for text in words])[word]
    roles = np.where(opens, key << layout.LAYOUT_MARKS | marks & ~layout.GLUED, 0)

    marks |= _evidence(words, word, marks)[word]
    marks[list(_spelled_out(texts))] |= SPELLED_OUT
    marks[list(_neutral(tokens))] |= NEUTRAL
    return Features(
        words=np.array([describe(text) for text in words]),
        word=word,
        marks=marks,
        key=np.array([describe(name)[0] if name else 0 for name in keys])[key],
        role=np.unique(np.append(roles, 0), return_inverse=True)[1][:-1],
    )


def _numbered(values: list[str]) -> tuple[list[str], Integers]:
    numbers: dict[str, int] = {}
    numbered = np.array([numbers.setdefault(value, len(numbers)) for value in values])
    return list(numbers), numbered


def _evidence(words: list[str], word: Integers, marks: Integers) -> Integers:
    """The marks that hold for a word wherever it stands in this answer."""

    def seen(where: NDArray[np.bool_]) -> list[str]:
        return [words[number] for number in np.unique(word[where]).tolist()]

    running = seen(marks & (layout.OPENS_SENTENCE | layout.HEADING | layout.BOLD) == 0)
    capitalised = {text.lower() for text in running if not text.islower()}
    code = {text.lower() for text in seen(marks & layout.CODE > 0)}
    labels = {text.lower() for text in seen((marks & layout.OPENS_LINE > 0) & (marks & _LISTED > 0))}
    lower_case = {text.removesuffix("s") for text in words if text.islower()}
    terms = technical_terms()
    evidence = [
        (SEEN_LOWER_CASE if text != lower and lower.removesuffix("s") in lower_case else 0)
        | (SEEN_CAPITALISED if lower in capitalised else 0)
        | (SEEN_AS_CODE if lower in code else 0)
        | (SEEN_AS_LABEL if lower in labels else 0)
        | (TECHNICAL_TERM if text.removesuffix("s") in terms else 0)
        for text, lower in zip(words, map(str.lower, words), strict=True)
    ]
    return np.asarray(evidence | np.where(np.bincount(word) > 1, REPEATED, 0))


def _spelled_out(texts: list[str]) -> Iterable[int]:
    """The tokens of "Design Review (DR)" and "DR (Design Review)"."""
    for bracket in (index for index, text in enumerate(texts[1:-1], 1) if text == "("):
        for short, step in ((bracket + 1, -1), (bracket - 1, 1)):
            letters = texts[short].removesuffix("s")
            if 1 < len(letters) < 7 and letters.isupper():
                nearby = range(bracket + step, bracket + step * 12, step)
                long = [i for i in nearby if 0 <= i < len(texts) and texts[i] not in _SKIPPED][: len(letters)]
                if "".join(texts[i][0] for i in sorted(long)).upper() == letters:
                    yield from (short, *long)


@cache
def _neutral_openers() -> frozenset[str]:
    return frozenset(re.split(r"[ /-]", name)[0] for name in neutral_names())


def _neutral(tokens: Sequence[Token]) -> Iterable[int]:
    names, openers = neutral_names(), _neutral_openers()
    for first, token in enumerate(tokens):
        if not token.text.islower() and token.text.lower() in openers:
            name = ""
            for last, part in enumerate(tokens[first : first + _LONGEST_NEUTRAL], first):
                name += ("" if not name or part.marks & layout.GLUED else " ") + part.text.lower()
                if name in names:
                    yield from range(first, last + 1)
