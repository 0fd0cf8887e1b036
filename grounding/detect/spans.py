"""Turn the tagger's token probabilities into whole names with one confidence each."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from .confidence import tempered
from .features import extract
from .installs import installed_packages
from .jsontext import Readable
from .network import BEGINS, CONTINUES, Floats, Weights, tag_probabilities
from .tokens import AFTER_EMPHASIS, CODE, FENCED, GLUED, OPENS_LINE, Token, tokenise
from .words import is_neutral, is_plain_word

# Longer answers are tagged a window at a time, which bounds memory.
_WINDOW = 4000
_FAINTEST = 0.05
# A name extends over the tokens that have at least this share of its peak's probability.
_EDGE = 0.3
_LONGEST_NAME = 12
_JOINING_SIGNS = frozenset(("-", "–", "&", "+", ".", ":", "@", "'s"))


class Candidate(NamedTuple):
    start: int
    end: int
    confidence: float


def candidates(view: Readable, networks: list[Weights]) -> list[Candidate]:
    """Everything that may be a name, in order, with offsets into `view.text`."""
    packages = list(installed_packages(view.text))
    starts, ends = [start for start, _ in packages], [end for _, end in packages]
    found = [Candidate(start, end, 1.0) for start, end in packages if not is_neutral(view.text[start:end])]
    for tokens in _windows(tokenise(view)):
        for name in _decode(view.text, tokens, tag_probabilities(extract(tokens), networks)):
            if bisect_left(starts, name.end) == bisect_right(ends, name.start):  # No package overlaps it.
                found.append(name)
    return sorted(found)


def _windows(tokens: Iterator[Token]) -> Iterator[list[Token]]:
    while window := list(islice(tokens, _WINDOW)):
        # Read on to the end of the sentence, so as not to cut a name in two.
        for token in islice(tokens, _WINDOW):
            window.append(token)
            if token.text in (".", "\n", '",'):
                break
        yield window


def _decode(text: str, tokens: Sequence[Token], probabilities: Floats) -> list[Candidate]:
    found = []
    for first, last, confidence in _runs(tokens, probabilities):
        start, end = tokens[first].start, tokens[last].end
        is_option = text.endswith((" -", " --"), 0, start) and tokens[first].marks & (CODE | FENCED)
        if not is_option and not is_neutral(text[start:end]):
            found.append(Candidate(start, end, confidence))
    return _agree(text, found)


def _runs(tokens: Sequence[Token], probabilities: Floats) -> list[tuple[int, int, float]]:
    """Grow a run of tokens around each peak of probability, the highest peak first."""
    in_name = probabilities[:, BEGINS] + probabilities[:, CONTINUES]
    peaks = np.flatnonzero(in_name >= _FAINTEST)
    continues = (probabilities[:, CONTINUES] > probabilities[:, BEGINS]).tolist()
    free = in_name.tolist()

    def joins(index: int) -> bool:
        token = tokens[index]
        return continues[index] and not token.marks & (AFTER_EMPHASIS | OPENS_LINE)

    def belongs(index: int, floor: float) -> bool:
        if not 0 <= index < len(tokens) or free[index] < floor:
            return False
        if tokens[index].text == "/":
            return _slash_joins(tokens[max(index - 1, 0) : index + 2 : 2])
        return tokens[index].text[0].isalnum() or tokens[index].text in _JOINING_SIGNS

    runs = []
    for peak in peaks[np.argsort(-in_name[peaks], kind="stable")].tolist():
        if not free[peak] or not _is_word(tokens[peak]):
            continue
        first = last = peak
        floor = free[peak] * _EDGE
        while last - first < _LONGEST_NAME and joins(first) and belongs(first - 1, floor):
            first -= 1
        while last - first < _LONGEST_NAME and belongs(last + 1, floor) and joins(last + 1):
            last += 1
        while not tokens[first].text[0].isalnum():
            first += 1
        while not _is_word(tokens[last]) and not _is_model_number(tokens[last]):
            last -= 1
        runs.append((first, last, sum(free[first : last + 1]) / (last + 1 - first)))
        free[first : last + 1] = [0.0] * (last + 1 - first)
    return sorted(runs)


def _slash_joins(sides: Sequence[Token]) -> bool:
    """SLOPE/W and owner/package are one name each, while Alder/Birch is two."""
    return any(len(side.text) < 3 for side in sides) or all(side.text.islower() for side in sides)


def _is_word(token: Token) -> bool:
    """Not a sign, a number or a version."""
    return token.text[0].isalnum() and not token.text.lstrip("vV").replace(".", "").rstrip("x").isdigit()


def _is_model_number(token: Token) -> bool:
    """The end of GPT-4 or Fusion 360, as against the version in Blender 4 or Inventor 2024."""
    return token.text[0].isdigit() and (
        bool(token.marks & GLUED) or (token.text.isdigit() and len(token.text) == 3)
    )


def _agree(text: str, found: list[Candidate]) -> list[Candidate]:
    """Give all the occurrences of a name one confidence, except where a plain word is clearly just the word."""
    votes = defaultdict(list)
    for start, end, confidence in found:
        votes[text[start:end]].append(confidence)
    agreed = {name: tempered(sum(own) / len(own), len(text)) for name, own in votes.items()}
    return [
        Candidate(
            start, end, own if own < 0.2 and is_plain_word(text[start:end]) else agreed[text[start:end]]
        )
        for start, end, own in found
    ]
