"""What is known about a word out of context: how common it is, and whether it names something neutral."""

import re
from functools import cache
from importlib.resources import files

# Once in ten million words. A rarer dictionary word is more likely meant as the name.
_PLAIN_ZIPF = 2.0
# 360 and 365 make product names out of company names.
_VERSION = re.compile(r"(?:[ -]v?(?!36[05]$)\d[\d.:x-]{0,20}|(?<=\+\+)\d\d)$")


@cache
def _frequencies() -> dict[str, float]:
    import wordfreq

    # Each band holds the words that are a hundredth of a power of ten rarer than those of the band before.
    bands = wordfreq.get_frequency_list("en")
    return {
        word: level for number, band in enumerate(bands) for level in [(900 - number) / 100] for word in band
    }


def zipf(word: str) -> float:
    """Log10 of a lower-case word's uses in a billion words of English; 0 for an unknown word."""
    return _frequencies().get(word, 0.0)


@cache
def dictionary() -> frozenset[str]:
    """English words in lower case, and proper nouns with a capital."""
    import numpy as np

    with files(__package__).joinpath("dictionary.npz").open("rb") as file, np.load(file) as stored:
        return frozenset(stored["words"].tobytes().decode().split("\n"))


def is_plain_word(name: str) -> bool:
    """Whether the name is also one ordinary English word, as Eagle and Now are and KiCad is not."""
    lower = name.lower()
    return (
        name in (lower, name.title(), name.upper()) and lower in dictionary() and zipf(lower) >= _PLAIN_ZIPF
    )


def _read_list(filename: str) -> list[str]:
    lines = files(__package__).joinpath(filename).read_text("utf-8").splitlines()
    return [name for line in lines if line and line[0] != "#" for name in line.split(", ")]


@cache
def neutral_names() -> frozenset[str]:
    return frozenset(name.lower() for name in _read_list("neutral.txt"))


@cache
def technical_terms() -> frozenset[str]:
    return frozenset(_read_list("terms.txt"))


def is_neutral(name: str) -> bool:
    """Whether the name is a known language, format, standard, licence, operating system or company."""
    key = " ".join(name.lower().split())
    return key in neutral_names() or _VERSION.sub("", key) in neutral_names()
