"""What is known about a word out of context: how common it is, and whether it names something neutral."""

import math
import re
from functools import cache
from importlib.resources import files

# Once in a million words. Rarer ones are mostly names and jargon.
_PLAIN_ZIPF = 3.0
_VERSION = re.compile(r"(?:[ -]v?\d[\d.:x-]{0,20}|(?<=\+\+)\d\d)$")


@cache
def _frequencies() -> dict[str, float]:
    import wordfreq

    return wordfreq.get_frequency_dict("en")


def zipf(word: str) -> float:
    """Log10 of a lower-case word's uses in a billion words of English; 0 for an unknown word."""
    frequency = _frequencies().get(word)
    return math.log10(frequency) + 9 if frequency else 0.0


def is_plain_word(name: str) -> bool:
    """Whether the name is also one ordinary English word, as Eagle and Now are and KiCad is not."""
    ordinary_case = name.islower() or name.istitle() or name.isupper()
    return name.isalpha() and ordinary_case and zipf(name.lower()) >= _PLAIN_ZIPF


@cache
def neutral_names() -> frozenset[str]:
    lines = files(__package__).joinpath("neutral.txt").read_text("utf-8").lower().splitlines()
    return frozenset(name for line in lines if line and line[0] != "#" for name in line.split(", "))


def is_neutral(name: str) -> bool:
    """Whether the name is a known language, format, standard, licence, operating system or company."""
    key = " ".join(name.lower().split())
    return key in neutral_names() or _VERSION.sub("", key) in neutral_names()
