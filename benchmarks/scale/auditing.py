"""Audit against a large inventory, beside the same at 100 items; and ten times the log beside the log."""

import json
import random
from collections.abc import Callable, Iterator
from pathlib import Path

from ._stores import indexed_store, use_cache_beside
from .common import Row, measure, names
from .suggesting import mistyped

SMALL = 100
ANSWERS = 500
PROSE = Path(__file__).parent.parent / "unseen_answers.jsonl"
ANSWER = """For that job I would start with **{0}**, which is actively maintained and has good documentation.

1. **{1}** handles the common cases with very little configuration.
2. **{2}** is a lighter option, although its community is smaller.

Whichever you choose, try it on a small sample of your own data before you commit to it."""
TARGET = "ratio <= 2 at 1M"


def run(sizes: list[int], source: Path | None) -> Iterator[Row]:
    prose = [json.loads(line)["text"] for line in PROSE.read_text(encoding="utf-8").splitlines()]
    baseline: dict[str, float] = {}
    for size in [min(SMALL, sizes[0]), *(size for size in sizes if size > SMALL)]:
        store, _ = indexed_store(size, source)
        short = _answers(names(size, source))
        for kind, texts in (("short answers", short), ("long answers", prose)):
            each = 1000 * measure(auditing, store, texts, 1).seconds / len(texts)
            if baseline.setdefault(kind, each) is not each:
                yield Row(f"Audit {kind}, each", size, each, baseline[kind], "the same at 100", "ms", TARGET)
    once, tenfold = (measure(auditing, store, short, times) for times in (2, 20))
    peer = f"a log of {2 * ANSWERS:,}"
    yield Row("Audit ten times the log", size, tenfold.seconds, once.seconds, peer, target="ratio about 10")
    peaks = tenfold.peak_megabytes, once.peak_megabytes
    yield Row("Audit ten times the log: peak memory", size, *peaks, peer, "MB", "ratio about 1")


def _answers(listed: list[str]) -> list[str]:
    """Two listed names in each, and a mistyped one that comes only once."""
    chance = random.Random(0)
    return [
        ANSWER.format(*chance.choices(listed, k=2), mistyped(chance.choice(listed), 2, chance))
        for _ in range(ANSWERS)
    ]


def auditing(store: Path, texts: list[str], times: int) -> Callable[[], object]:
    from grounding.logs import Answer, audit_logs
    from inventory import Inventory

    use_cache_beside(store)
    inventory = Inventory.load(store)
    audit_logs([Answer(0, "Try **RouteWizard Pro**, or else KiCda.")], inventory)
    answers = (Answer(number, texts[number % len(texts)]) for number in range(times * len(texts)))
    return lambda: audit_logs(answers, inventory).rates.responses
