"""Files and indexed stores, for the parts that need them."""

import atexit
import csv
import json
import os
import shutil
import tempfile
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path

from .common import Cost, measure, records


def write_files(folder: Path, size: int, source: Path | None, *suffixes: str) -> list[Path]:
    rows, paths = list(records(size, source)), [folder / f"items{suffix}" for suffix in suffixes]
    for path in paths:
        with path.open("w", encoding="utf-8", newline="") as file:
            if path.suffix == ".csv":
                csv.writer(file, lineterminator="\n").writerows([rows[0], *(row.values() for row in rows)])
            else:
                file.writelines(json.dumps(row) + "\n" for row in rows)
    return paths


@cache
def indexed_store(size: int, source: Path | None) -> tuple[Path, Cost]:
    """A store that the parts of one run share, and what its first search and first audit cost."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    (file,) = write_files(folder, size, source, ".csv")
    return folder / "items.db", measure(_indexing, file)


def use_cache_beside(store: Path) -> None:
    """Keep the user's own cache folder out of it."""
    os.environ["GROUNDING_CACHE"] = str(store.with_name("cache"))
    warnings.simplefilter("ignore")


def _indexing(file: Path) -> Callable[[], None]:
    from grounding import Auditor
    from inventory import Inventory, Search, Store

    store = Store(file.with_suffix(".db"))
    use_cache_beside(file)
    store.import_inventory(Inventory.load(file))

    def index() -> None:
        inventory = store.load()
        Search(inventory, embedder=None).rank("any question")
        Auditor(inventory).audit("Try RouteWizard Pro.")

    return index
