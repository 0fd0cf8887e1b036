"""The features of one word out of context: its shape, frequency, affixes and word pieces."""

import re
from functools import cache, lru_cache
from importlib.resources import files
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from .words import dictionary, zipf

BUCKETS = 4096
_LONGEST_WORD = 40
_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_RUNS = re.compile(r"(.)\1\1+")
_ENDINGS = (
    "s",
    "es",
    "ed",
    "ing",
    "er",
    "ers",
    "ly",
    "able",
    "ability",
    "ation",
    "ization",
    "ity",
    "al",
    "less",
)
_PREFIXES = ("re", "pre", "un", "de", "sub", "multi", "non", "over", "inter", "micro", "auto", "hyper", "co")


@cache
def word_pieces() -> tuple[dict[str, int], NDArray[np.float32]]:
    """The row of each word piece, and the vectors. Row 0 stands for no piece."""
    with files(__package__).joinpath("pieces.npz").open("rb") as file, np.load(file) as stored:
        pieces = stored["pieces"].tobytes().decode().split("\n")
        return {piece: row for row, piece in enumerate(pieces)}, stored["vectors"] * stored["scale"]


@lru_cache(maxsize=1 << 16)
def _describe(word: str) -> tuple[int, ...]:
    lower = word.lower()
    parts = [part.lower() for part in _PARTS.findall(word)] or [lower]
    shape = "".join(map(_character_class, word))
    case = (
        "lower" if word.islower() else "upper" if word.isupper() else "title" if word.istitle() else "mixed"
    )
    frequency = zipf(lower)
    pieces = [piece for part in ([lower] if frequency > 3 else parts) for piece in _split(part)]
    known = dictionary()
    entry = f"{case} {lower in known} {lower.title() in known}"
    traits = (
        entry,
        f"{entry} {int(frequency)}",
        f"{case} {len(parts) > 1} {all(map(known.__contains__, parts))}",
        _shortened(shape),
        f"{case} {min(len(word), 12)}",
        f"{case} {int(frequency * 2)}",
        f"{case} {min(len(pieces), 4)} {int(frequency)}",
        f"{case} {min(len(parts), 3)} {int(min(map(zipf, parts)))}",
        f"{case} {_inflections(lower, frequency)} {int(frequency)}",
        f"{case} {int(_stem_frequency(lower))} {frequency > 3}",
        f"{case} {lower[-2:]}" if frequency < 4 else case,
        lower[-3:] if frequency < 4 else "",
        lower if frequency > 5 else "",
    )
    return pieces[0], pieces[-1], *map(_bucket, range(len(traits)), traits)


def describe(word: str) -> tuple[int, ...]:
    """The word's first and last word piece, then the hash bucket of each of its traits."""
    return _describe(word[:_LONGEST_WORD])


@lru_cache(maxsize=1 << 14)
def _bucket(number: int, trait: str) -> int:
    return crc32(f"{number} {trait}".encode(errors="replace")) % BUCKETS


@lru_cache(maxsize=1 << 10)
def _character_class(character: str) -> str:
    return (
        "A"
        if character.isupper()
        else "a"
        if character.isalpha()
        else "0"
        if character.isdigit()
        else character
    )


@lru_cache(maxsize=1 << 10)
def _shortened(shape: str) -> str:
    return _RUNS.sub(r"\1\1", shape)[:8]


def _split(word: str) -> list[int]:
    rows = word_pieces()[0]
    if word in rows:
        return [rows[word]]
    pieces, start = [], 0
    while start < len(word):
        prefix = "##" if start else ""
        for end in range(min(len(word), start + 16), start, -1):
            if row := rows.get(prefix + word[start:end]):
                break
        pieces.append(row or 0)
        start = end
    return pieces or [0]


def _inflections(word: str, frequency: float) -> int:
    """Ordinary words take endings, and names seldom do."""
    stem, floor = word.removesuffix("e"), max(frequency - 1.7, 0)
    return sum([zipf(form) > floor for form in (word + "s", stem + "ed", stem + "ing", word + "ly")])


def _stem_frequency(word: str) -> float:
    """A rare word that is a common one with an affix (Preprocessing) is seldom a name."""
    stems = []
    if word.endswith(_ENDINGS):
        stems += [word.removesuffix(end) + e for end in _ENDINGS if word.endswith(end) for e in ("", "e")]
    if word.startswith(_PREFIXES):
        stems += [word.removeprefix(prefix) for prefix in _PREFIXES if word.startswith(prefix)]
    return max([zipf(stem) for stem in stems if len(stem) > 3], default=0.0)
