"""Lexical search beside bm25s. Each question is four words of one item's description, and should find that item."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path

from ._stores import indexed_store, use_cache_beside
from .common import Row, measure, records

QUESTIONS = 300
K = 10


def run(sizes: list[int], source: Path | None) -> Iterator[Row]:
    import bm25s  # noqa: F401

    for size in sizes:
        store, _ = indexed_store(size, source)
        chance, rows = random.Random(0), list(records(size, source))
        wanted = chance.choices(rows, k=QUESTIONS)
        questions = [" ".join(chance.sample(row["description"].split(), 4)) for row in wanted]
        del rows
        own, other = measure(ours, store, questions), measure(peer, size, source, questions)
        times = (1000 * cost.seconds / QUESTIONS for cost in (own, other))
        yield Row("Lexical search, top 10", size, *times, "bm25s", "ms", "ratio <= 1 from 100k")
        for name, found in zip(("bm25s", "bm25s, our stop words"), other.result, strict=True):
            recalls = _recall(wanted, own.result), _recall(wanted, found)
            yield Row("Lexical search: recall at 10", size, *recalls, name, "%", "equal")


def _recall(wanted: list[dict[str, str]], found: list[list[str]]) -> float:
    return 100 * sum(row["name"] in names for row, names in zip(wanted, found, strict=True)) / len(wanted)


def ours(store: Path, questions: list[str]) -> Callable[[], list[list[str]]]:
    from inventory import Inventory, Search

    use_cache_beside(store)
    search = Search(Inventory.load(store), embedder=None)
    search.rank("any question")
    return lambda: [[hit.item.name for hit in search.rank(question, K).hits] for question in questions]


def peer(size: int, source: Path | None, questions: list[str]) -> Callable[[], object]:
    import bm25s
    import Stemmer

    from inventory import keywords

    rows = list(records(size, source))
    names = [row["name"] for row in rows]
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25(k1=1.2)
    index.index(bm25s.tokenize([" ".join(row.values()) for row in rows], **options), show_progress=False)

    def search(question: str) -> list[str]:
        words = bm25s.tokenize([question], return_ids=False, **options)
        return [names[at] for at in index.retrieve(words, k=K, show_progress=False)[0][0]]

    without_our_stop_words = [search(" ".join(keywords(question))) for question in questions]
    return lambda: (list(map(search, questions)), without_our_stop_words)
