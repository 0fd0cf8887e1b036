"""Import a file into a new SQLite store, beside a bare `executemany` of its rows."""

import csv
import json
import sqlite3
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from ._stores import write_files
from .common import Row, measure


def run(sizes: list[int], source: Path | None) -> Iterator[Row]:
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            table, lines = write_files(Path(folder), size, source, ".csv", ".jsonl")
            for kind, file in (("CSV", table), ("JSON Lines", lines)):
                ours, bare = measure(importing, file), measure(reading_and_inserting, file)
                peer = "parsing and executemany"
                yield Row(f"Import {kind}", size, ours.seconds, bare.seconds, peer, target="ratio <= 3 at 1M")
                if file == table:
                    alone = measure(inserting, file).seconds
                    yield Row("Import CSV", size, ours.seconds, alone, "executemany from memory")
                yield Row(
                    f"Import {kind}: peak memory", size, ours.peak_megabytes, unit="MB", target="< 1,000"
                )
            again = measure(importing, table)
            yield Row("Import the same CSV again", size, again.seconds)
            yield Row("Import again: peak memory", size, again.peak_megabytes, unit="MB", target="< 1,000")


def importing(file: Path) -> Callable[[], object]:
    from inventory import Inventory, Store

    warnings.simplefilter("ignore")
    # Libraries load on first use, which is not what is measured here.
    Store(file.with_suffix(".warm.db")).import_inventory(Inventory.from_records(["a"]))
    store = Store(f"{file}.db")
    return lambda: len(store.import_inventory(Inventory.load(file)).added)


def reading_and_inserting(file: Path) -> Callable[[], None]:
    return lambda: _insert(file.with_name(f"{file.name}.bare.db"), _rows(file))


def inserting(file: Path) -> Callable[[], None]:
    rows = list(_rows(file))
    return lambda: _insert(file.with_name("alone.db"), rows)


def _rows(file: Path) -> Iterator[list[str] | tuple[str, ...]]:
    with file.open(encoding="utf-8", newline="") as text:
        if file.suffix == ".csv":
            next(text)
            yield from csv.reader(text)
        else:
            yield from (tuple(json.loads(line).values()) for line in text)


def _insert(path: Path, rows: Iterable[list[str] | tuple[str, ...]]) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE items (name TEXT, category TEXT, description TEXT)")
        database.executemany("INSERT INTO items VALUES (?, ?, ?)", rows)
