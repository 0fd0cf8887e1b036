"""Open a store and answer one search, beside the same at 1,000 items."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from ._stores import indexed_store, use_cache_beside
from .common import Row, measure

SMALL = 1_000
QUESTION = "Which tool can convert a large table of prices to another format?"
TARGET = "ratio <= 3 at 1M"


def run(sizes: list[int], source: Path | None) -> Iterator[Row]:
    from inventory import DEFAULT_EMBEDDER

    small, _ = indexed_store(min(SMALL, sizes[-1]), source)
    measure(opening, small, DEFAULT_EMBEDDER)  # A small inventory is embedded once, by its first search.
    lexical, embedded = (measure(opening, small, each).seconds for each in (None, DEFAULT_EMBEDDER))
    for size in sizes:
        store, first = indexed_store(size, source)
        yield Row("Build the indexes, once", size, first.seconds)
        yield Row("Build the indexes: peak memory", size, first.peak_megabytes, unit="MB")
        seconds = measure(opening, store, None).seconds
        yield Row("Open and search by words", size, seconds, lexical, "the same at 1k", target=TARGET)
        if size > 10_000:
            seconds = measure(opening, store, DEFAULT_EMBEDDER).seconds
            yield Row("Open, search and re-rank", size, seconds, embedded, "embedded, at 1k", target=TARGET)
        edited = Path(shutil.copy(store, store.with_name("edited.db")))
        yield Row("Add one item", size, measure(editing, edited).seconds)
        seconds = measure(opening, edited, None).seconds
        yield Row("Open and search after that", size, seconds, lexical, "the same at 1k", target=TARGET)
        edited.unlink()


def opening(store: Path, embedder: str | None) -> Callable[[], object]:
    from inventory import Inventory, Search

    _load_libraries(store)
    return lambda: len(Search(Inventory.load(store), embedder=embedder).rank(QUESTION).hits)


def editing(store: Path) -> Callable[[], None]:
    from inventory import Store

    def edit() -> None:
        with Store(store).edit() as draft:
            draft.add("RouteWizard Pro", description="Converts tables of prices")

    _load_libraries(store)
    return edit


def _load_libraries(store: Path) -> None:
    """They cost the same at any size, and would flatter the ratio."""
    import onnxruntime  # noqa: F401
    import tokenizers  # noqa: F401

    from inventory import Inventory, Search, Store

    use_cache_beside(store)
    tiny = Store(store.with_name("tiny.db"))
    tiny.import_inventory(Inventory.from_records(["a"]))
    Search(tiny.load(), embedder=None).rank("a")
