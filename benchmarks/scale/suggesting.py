"""Near-miss suggestions beside `rapidfuzz.process.extractOne`, for names with one or two typing errors."""

import random
import string
from collections.abc import Callable, Iterator
from pathlib import Path

from ._stores import indexed_store, use_cache_beside
from .common import Row, measure, names

TYPOS = 300


def run(sizes: list[int], source: Path | None) -> Iterator[Row]:
    for size in sizes:
        store, _ = indexed_store(size, source)
        chance = random.Random(0)
        meant = chance.choices(names(size, source), k=TYPOS)
        typos = [mistyped(name, 1 + number % 2, chance) for number, name in enumerate(meant)]
        own, other = measure(ours, store, typos), measure(peer, store, typos)
        times = (1000 * cost.seconds / TYPOS for cost in (own, other))
        yield Row("Suggest a name", size, *times, "extractOne", "ms", "ratio <= 0.05 at 1M")
        same = [
            n in found for n, found, best in zip(meant, own.result, other.result, strict=True) if n == best
        ]
        yield Row(
            "Typos that it mends, and we do", size, 100 * sum(same) / len(same), unit="%", target=">= 98"
        )


def mistyped(name: str, errors: int, chance: random.Random) -> str:
    """Each error drops, adds, changes or swaps a character."""
    for _ in range(errors):
        at, letter = chance.randrange(max(1, len(name) - 1)), chance.choice(string.ascii_lowercase)
        one, two = name[at : at + 1], name[at + 1 : at + 2]
        name = name[:at] + chance.choice([two, letter + one + two, letter + two, two + one]) + name[at + 2 :]
    return name


def ours(store: Path, typos: list[str]) -> Callable[[], list[list[str]]]:
    from inventory import Inventory

    use_cache_beside(store)
    index = Inventory.load(store).names
    index.suggest("any name")
    return lambda: [[item.name for item in index.suggest(typo)] for typo in typos]


def peer(store: Path, typos: list[str]) -> Callable[[], list[str | None]]:
    """At its quickest: the plain ratio with our cutoff, over names that were normalised beforehand."""
    from rapidfuzz import fuzz, process

    from inventory import Inventory, normalise

    use_cache_beside(store)
    listed = Inventory.load(store).eligible_names()
    keys = list(map(normalise, listed))

    def closest(typo: str) -> str | None:
        best = process.extractOne(normalise(typo), keys, scorer=fuzz.ratio, score_cutoff=80)
        return listed[best[2]] if best else None

    return lambda: list(map(closest, typos))
