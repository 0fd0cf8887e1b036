"""What the parts share: the row they yield, the items they run on, and the way they measure."""

import os
import random
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from hashlib import sha256
from itertools import accumulate, islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any

# Package names as registries hold them: a few common affixes around rarer words.
SHAPES = [
    *["{0}", "{0}{1}", "{0}-{1}", "{0}-{1}", "{0}-{1}", "{0}-{1}-{2}", "{0}_{1}", "{0}{number}", "{0}.js"],
    *["py{0}", "{0}-cli", "django-{0}", "react-{0}-{1}", "@{0}/{1}", "{title} {1}", "{title}{number}"],
]
CATEGORIES = 40
CACHE = Path.home() / ".cache" / "closed-inventory" / "benchmarks"


@dataclass(frozen=True)
class Row:
    """One comparison. A figure is None where that side cannot do the job, or where there is no peer."""

    what: str
    size: int | None
    ours: float | None
    peer: float | None = None
    peer_name: str = ""
    unit: str = "s"
    target: str = ""
    """In words, such as "ratio <= 3"."""

    @property
    def ratio(self) -> float | None:
        return self.ours / self.peer if self.ours is not None and self.peer else None


@dataclass(frozen=True)
class Cost:
    seconds: float
    """Processor time, children included."""
    megabytes: float
    """Peak resident memory above what the process held before the work began."""
    peak_megabytes: float
    """Peak resident memory of the whole process during the work."""
    result: Any


def listed_names(source: Path) -> list[str]:
    lines = (" ".join(line.split()) for line in source.read_text(encoding="utf-8-sig").splitlines())
    return list(dict.fromkeys(filter(None, lines)))


def names(count: int, source: Path | None = None) -> list[str]:
    """Distinct names in a fixed random order, so that a smaller list is the start of a larger one."""
    return [record["name"] for record in records(count, source)]


def records(count: int, source: Path | None = None) -> Iterator[dict[str, str]]:
    """Each name with a category and a description of about ten words, as frequent as in English."""
    with _generated(count, source).open(encoding="utf-8") as lines:
        for line in lines:
            name, category, description = line[:-1].split("\t")
            yield {"name": name, "category": category, "description": description}


def _generated(count: int, source: Path | None) -> Path:
    """Generating a million records takes longer than most of the work measured, so it is done once."""
    recipe = Path(__file__).read_bytes() + (source.read_bytes() if source else b"")
    path = CACHE / f"{sha256(recipe).hexdigest()[:12]}-{count}.tsv"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        chance = random.Random(1)
        words = _words(chance, skew=1.0)
        categories = list(islice(_words(chance, skew=0), CATEGORIES))
        partial = path.with_suffix(f".{os.getpid()}")
        with partial.open("w", encoding="utf-8") as file:
            for name in _names(count, source):
                description = " ".join(islice(words, chance.randint(4, 15))).capitalize()
                file.write(f"{name}\t{chance.choice(categories)}\t{description}\n")
        partial.replace(path)
    return path


def _names(count: int, source: Path | None) -> list[str]:
    chance = random.Random(0)
    if source:
        listed = listed_names(source)
        chance.shuffle(listed)
        return listed[:count]
    words = _words(chance, skew=0.6)
    made: dict[str, str] = {}
    while len(made) < count:
        first, second, third = islice(words, 3)
        name = chance.choice(SHAPES).format(
            first, second, third, title=first.title(), number=chance.randrange(100)
        )
        made.setdefault(re.sub("[-_ ]", "", name.lower()), name)
    return list(made.values())


def _words(chance: random.Random, skew: float) -> Iterator[str]:
    """English words without end, drawn by Zipf's law with this exponent."""
    from wordfreq import top_n_list

    words = [word for word in top_n_list("en", 50_000) if word.isascii() and word.isalpha() and len(word) > 1]
    weights = list(accumulate((rank + 3) ** -skew for rank in range(len(words))))
    while True:
        yield from chance.choices(words, cum_weights=weights, k=4096)


def cpu_seconds() -> float:
    """Processor time of this process and of the children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def measure(prepare: Callable[..., Callable[[], Any]], *arguments: Any) -> Cost:
    """In a fresh process, call `prepare(*arguments)`, then measure the function that it returns.

    `prepare` must stand at the top level of a module. Memory is measured on Linux only.
    """
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(_measure_here, prepare, arguments).result()


def _measure_here(prepare: Callable[..., Callable[[], Any]], arguments: tuple[Any, ...]) -> Cost:
    work = prepare(*arguments)
    if (reset := Path("/proc/self/clear_refs")).exists():
        reset.write_text("5")  # Forget the peak that preparing reached.
    before, start = _megabytes("VmRSS"), cpu_seconds()
    result = work()
    seconds, peak = cpu_seconds() - start, _megabytes("VmHWM")
    return Cost(seconds, peak - before, peak, result)


def _megabytes(field: str) -> float:
    status = Path("/proc/self/status")
    found = re.search(rf"{field}:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return int(found[1]) / 1024 if found else float("nan")
