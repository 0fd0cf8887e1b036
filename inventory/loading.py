"""Decide what kind of source a path or URL is, and read it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from .changes import MIN_DIGEST_PREFIX
from .errors import InputError
from .files import read_table
from .files.headers import Columns
from .files.rows import as_list
from .records import ITEM_FIELDS, items_of
from .snapshot import Inventory
from .store import Store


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
    else:
        rows = read_table(source, wanted, sheet, encoding)
    if not rows.rows:
        rows.doubts.append("there are no items in it.")
    inventory = Inventory(
        items_of(rows, decimal),
        ignored=as_list(rows.preamble.get("ignored")),
        fabricated=as_list(rows.preamble.get("fabricated")),
    )
    if version is not None:
        if len(str(version)) < MIN_DIGEST_PREFIX:
            raise InputError(f"{rows.source} has no numbered versions: only a store keeps them.")
        if not inventory.digest.startswith(str(version).lower()):
            raise InputError(f"{rows.source} has the digest {inventory.digest[:12]}, not {version}.")
    return inventory


def _is_database(source: str | os.PathLike[str]) -> bool:
    if re.match(r"[\w+]+://", os.fspath(source)):
        return True
    path = Path(source).expanduser()
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"
