"""Read a text as words that can be compared: stemmed, and marked with negation and role."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

import Stemmer

from grounding.checks.claims.english import LIGHT, PHRASES, SOFT, SYNONYMS

Role = Literal["", "source", "target", "language"]

_PHRASE_KEYS = list(PHRASES)
_TOKEN = re.compile(
    "|".join(rf"\b(?P<p{n}>{pattern})\b" for n, pattern in enumerate(PHRASES.values()))
    + r"""|(?P<plain>\bno[- ](?=(?:extra\ )?(?:cost|charge|fee|code)|(?:more|less|fewer)\ than))
    |(?P<no>\b(?:not|no|never|cannot|without|lack(?:s|ing)?|neither|nor|un(?:able|available|supported)|incompatible
        |except|instead\ of|rather\ than|fails?\ to|\w{2,6}n['’]t)\b)
    |(?P<non>\bnon-)
    |(?P<language>\b(?:written|implemented|coded)\ in\b)
    |(?P<word>e\.g\.|i\.e\.|\d++(?:[.,]\d++)++\w*+|(?:multi-)?[^\W_]++(?:[+\#]++(?!\w))?)(?:['’](?:s|re|ll|ve)\b)?
    |(?P<mark>[,;:()]|[.!?](?!\w))""".replace("\n    ", "").replace("    ", ""),
    re.IGNORECASE,
)
_LIST_GOES_ON = re.compile(r"[\w ,+#/-]{0,60}?\bn?or\b")
_BRITISH = [
    (re.compile(r"(?<=\w{3})([iy])s(e[drs]?|ers|ing|ations?)$"), r"\1z\2"),
    (re.compile(r"(?<=\w{3})our(s?)$"), r"or\1"),
    (re.compile(r"ogue(s?)$"), r"og\1"),
    (re.compile(r"^licenc"), "licens"),
    (re.compile(r"(?<=\w{2})tre(s?)$"), r"ter\1"),
]
_ACRONYMS = re.compile(r"[A-Z]{2,6}s")  # The stemmer leaves the plural of a word with no vowel.
_DOER = re.compile(r"(?<=\w{3}[^e])(?:er|or|abl|i)$")
_ROLES: dict[str, Role] = {"from": "source", "into": "target"}
_ENDS_ROLE = frozenset(["for", "with", "using", "that", "which", "in", "on", "by", "to", "but"])


class Word(NamedTuple):
    key: str
    """The same for a word's forms, spellings and synonyms."""
    text: str
    start: int
    end: int
    light: bool
    """It claims nothing by itself."""
    negated: bool
    role: Role
    phrase: int
    """Counts the punctuation marks before it in its sentence."""
    sentence: int


def _stem(word: str) -> str:
    word = "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
    for pattern, american in _BRITISH if len(word) < 40 else ():
        word = pattern.sub(american, word)
    # A stemmer is not thread-safe, and costs next to nothing to make without its cache.
    stem: str = Stemmer.Stemmer("english", 0).stemWord(word.replace("-", ""))
    # So that "formatter" meets "formats", and "solver" meets "solves".
    return re.sub(r"(?<=\w{2})([a-z])\1$|(?<=\w{3})e$", r"\1", _DOER.sub("", stem))


_SAME = {_stem(word): _stem(line.split()[0]) for line in SYNONYMS.splitlines() for word in line.split()}


@lru_cache(maxsize=50_000)
def key_of(word: str) -> str:
    stem = _stem(word.casefold())
    return _SAME.get(stem, stem)


NEED, _CONVERT = key_of("need"), key_of("convert")


def read(text: str) -> list[Word]:
    words: list[Word] = []
    role: Role = ""
    negated = negate_next = False
    phrase = sentence = opened = 0
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup or ""
        said = token[kind]
        plain = _PHRASE_KEYS[int(kind[1:])] if kind[1:].isdigit() else said.casefold()
        if _ACRONYMS.fullmatch(said):
            plain = said[:-1].casefold()
        if kind == "mark" or plain == "but":
            if not (said == "," and _LIST_GOES_ON.match(text, token.end())):
                _deny_backwards(words, opened if negated else len(words))
                negated, opened = False, len(words)
            role = ""
            phrase, sentence = (0, sentence + 1) if said in ".!?" else (phrase + 1, sentence)
        elif kind == "non":
            negate_next = True
        elif kind == "language":
            role = "language"
        else:
            role = _ROLES.get(plain, "" if plain in _ENDS_ROLE else role)
            if plain == "to" and any(w.key == _CONVERT and w.sentence == sentence for w in words[-6:]):
                role = "target"
            if plain in ("is", "are") and words and words[-1].negated and not words[-1].light:
                negated = False  # In "no cable is needed", only the cable is denied.
            if plain == "no" and words and words[-1].key == NEED and not negated:
                words[-1] = words[-1]._replace(negated=True)  # "Needs no cable" is "does not need a cable".
            if kind == "no":
                # A double negative is left as a word that no evidence will match.
                light = not negated or plain == "nor"
            else:
                light = kind == "plain" or plain.rstrip(".") in LIGHT or (plain in SOFT and not negated)
            place = (token.start(), token.end())
            words.append(
                Word(key_of(plain), said, *place, light, negated != negate_next, role, phrase, sentence)
            )
            negated, negate_next = negated or kind == "no", False
    _deny_backwards(words, opened if negated else len(words))
    return words


def _deny_backwards(words: list[Word], opened: int) -> None:
    """In "Linux is not supported", what is denied comes first."""
    if not any(
        (word.negated and not word.light) or word.text in ("that", "which") for word in words[opened:]
    ):
        words[opened:] = [word._replace(negated=True) for word in words[opened:]]


def content(words: Iterable[Word]) -> list[Word]:
    return [word for word in words if not word.light]


def keys_of(text: str) -> tuple[str, ...]:
    return tuple(word.key for word in content(read(text)))


def field_words(field: str) -> str:
    """`maxLayers` or `max_layers` as separate words."""
    return " ".join(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_", " ", field).split())
