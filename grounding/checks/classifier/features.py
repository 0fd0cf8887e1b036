"""What the classifier sees of an answer. Stored weights depend on all of it: a change needs a new format."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MAX_TERMS = 30_000
FEATURES = (
    "answer length",
    "question length",
    "word length",
    "share of words from the question or context",
    "share of words from the context alone",
    "share of word pairs from the question or context",
    "share of the question repeated",
    "copying from the context",
    "count of names from the question",
    "count of names from the context alone",
    "count of unsupported names and numbers",
)

_ASKED = "q:"
"""Marks a unigram of the question. No token of an answer can start this way."""
_ASKED_WEIGHT = 0.3
_WORD = re.compile(r"\w+")
_TOKEN = re.compile(r"\w+|[^\w\s\ud800-\udfff]")
_CAMEL_JOINT = re.compile(r"(?<=[a-z\d])(?=[A-Z])")
_MID_SENTENCE_WORD = re.compile(r"(?<=[\w,] )\w+")


@dataclass(frozen=True)
class Description:
    answer_terms: tuple[str, ...]
    question_terms: tuple[str, ...]
    features: tuple[float, ...]


def describe(answer: str, question: str, context: str) -> Description:
    answer, question, context = (unicodedata.normalize("NFC", t).strip() for t in (answer, question, context))
    return Description(
        tuple(dict.fromkeys(_TOKEN.findall(answer.lower()))),
        tuple(_ASKED + word for word in dict.fromkeys(_WORD.findall(question.lower()))),
        _features(answer, question, context),
    )


def _features(answer: str, question: str, context: str) -> tuple[float, ...]:
    """In the order of `FEATURES`."""
    said, asked, given = _words(answer), _words(question), _words(context)
    distinct, in_question = set(said), set(asked)
    in_context_alone = set(given) - in_question
    supported = in_question | in_context_alone
    capitalised = (word for word in _MID_SENTENCE_WORD.findall(answer) if word[0].isupper())
    names = set(_words(" ".join(capitalised)))
    numbers = {word for word in distinct if word[0].isdigit()}
    return (
        math.log1p(len(said)),
        math.log1p(len(asked)),
        # Smoothed towards a usual word, since the mean of one or two says little.
        math.log((len(answer) + 25) / (len(said) + 5)),
        _share(distinct, supported),
        _share(distinct, in_context_alone),
        _share(set(pairwise(said)), {*pairwise(asked), *pairwise(given)}),
        _share(in_question, distinct),
        float(bool(said) and " ".join(said) in " ".join(given)),
        math.log1p(len(names & in_question)),
        math.log1p(len(names & in_context_alone)),
        math.log1p(len((names | numbers) - supported)),
    )


def _words(text: str) -> list[str]:
    return _WORD.findall(_CAMEL_JOINT.sub(" ", text).lower())


def _share(parts: Collection[object], whole: Collection[object]) -> float:
    return sum(part in whole for part in parts) / len(parts) if parts else 0.0


class Vocabulary:
    """TF-IDF in which a term counts once, however often it is repeated."""

    def __init__(self, terms: Sequence[str], idf: Sequence[float]) -> None:
        self.terms, self.idf = tuple(terms), np.array(idf, dtype=np.float64)
        self._places = {term: place for place, term in enumerate(terms)}

    @classmethod
    def fit(cls, descriptions: Sequence[Description]) -> "Vocabulary":
        counts = Counter(term for d in descriptions for term in d.answer_terms + d.question_terms)
        terms = [term for term, _ in counts.most_common(MAX_TERMS)]
        return cls(terms, [math.log((1 + len(descriptions)) / (1 + counts[term])) + 1 for term in terms])

    def vector(self, description: Description) -> tuple[NDArray[np.intp], Floats]:
        """The places and values of the terms present. A long question does not drown a short answer."""
        answer, question = self._known(description.answer_terms), self._known(description.question_terms)
        values = (_unit(self.idf[answer]), _ASKED_WEIGHT * _unit(self.idf[question]))
        return np.concatenate([answer, question]), np.concatenate(values)

    def unknown_share(self, description: Description) -> float:
        """Of the answer's terms. Smoothed, so that one new name as a whole answer is not alarming."""
        terms = description.answer_terms
        return sum(term not in self._places for term in terms) / (len(terms) + 5)

    def _known(self, terms: Sequence[str]) -> NDArray[np.intp]:
        return np.array([self._places[term] for term in terms if term in self._places], dtype=np.intp)


def _unit(values: Floats) -> Floats:
    return values / (math.sqrt(values @ values) or 1.0)
