"""Write files whole or not at all, and tables in which no cell runs as a formula."""

import csv
import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from grounding._inventory import FORMULA_START, InputError

Cell = str | int | float


def checked_target(target: str | os.PathLike[str], suffixes: Collection[str]) -> Path:
    path = Path(target).expanduser()
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise InputError(f"Cannot write {path}. Name a file that ends in {' or '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Create it first.")
    return path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        yield (draft := Path(folder, path.name))
        if path.is_file():
            shutil.copymode(path, draft)
        draft.replace(path)


def write_csv(path: Path, rows: Iterable[Sequence[Cell]]) -> None:
    # Excel needs the byte-order mark to see that this is UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(_inert, row) for row in rows)


def _inert(cell: Cell) -> Cell:
    if not isinstance(cell, str):
        return cell
    return ("'" if FORMULA_START.match(cell) else "") + cell.replace("\0", "\ufffd")
