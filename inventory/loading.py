"""Decide what kind of source a path or URL is, and read it."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from .attributes import check_decimal
from .changes import MIN_DIGEST_PREFIX
from .errors import InputError
from .files import MAX_FILE_BYTES, read_table
from .files.headers import Columns
from .files.rows import as_list
from .items import Item
from .records import ITEM_FIELDS, items_of
from .snapshot import Inventory
from .store import Store

STREAMED_FROM_BYTES = 1 << 18


def load(
    source: str | os.PathLike[str],
    columns: Mapping[str, str] | None,
    sheet: str | None,
    table: str | None,
    query: str | None,
    version: int | str | None,
    encoding: str | None,
    decimal: str | None,
) -> Inventory:
    wanted = Columns(ITEM_FIELDS, columns)
    if _is_database(source):
        from .sql.database import Database
        from .sql.history import is_store
        from .sql.tables import read_sql

        database = Database(source)
        if not (table or query) and is_store(database):
            return Store(source).load(version)
        rows = read_sql(database, wanted, table, query)
    elif table or query:
        raise InputError(f"--table and --sql need a database, and {source} is not one.")
    elif streamed := _streamed(Path(source).expanduser(), wanted, encoding, decimal):
        return _held_to(Inventory(streamed), version, str(source))
    else:
        rows = read_table(source, wanted, sheet, encoding)
    if not rows.rows:
        rows.doubts.append("there are no items in it.")
    inventory = Inventory(
        items_of(rows, decimal),
        ignored=as_list(rows.preamble.get("ignored")),
        fabricated=as_list(rows.preamble.get("fabricated")),
    )
    return _held_to(inventory, version, rows.source)


def _streamed(
    path: Path, columns: Columns, encoding: str | None, decimal: str | None
) -> Sequence[Item] | None:
    if not (path.is_file() and STREAMED_FROM_BYTES <= path.stat().st_size <= MAX_FILE_BYTES):
        return None
    from .streaming import stream_items

    check_decimal(decimal)
    return stream_items(path, columns, encoding, decimal)


def _held_to(inventory: Inventory, version: int | str | None, source: str) -> Inventory:
    if version is not None:
        if len(str(version)) < MIN_DIGEST_PREFIX:
            raise InputError(f"{source} has no numbered versions: only a store keeps them.")
        if not inventory.digest.startswith(str(version).lower()):
            raise InputError(f"{source} has the digest {inventory.digest[:12]}, not {version}.")
    return inventory


def _is_database(source: str | os.PathLike[str]) -> bool:
    if re.match(r"[\w+]+://", os.fspath(source)):
        return True
    path = Path(source).expanduser()
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"
