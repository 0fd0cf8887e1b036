"""Read and append the versions of a store, within one connection."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count, islice
from typing import Any

import sqlalchemy as sa

from ..changes import MIN_DIGEST_PREFIX, Changes, Version, compare, digest_of
from ..draft import Contents
from ..errors import ClosedInventoryError, InputError
from ..items import Item
from . import schema
from .database import Database

_BATCH_ROWS = 10_000
_POSTGRESQL_LOCK = 0x67726F756E64


@contextmanager
def open_history(database: Database, *, write: bool = False, create: bool = False) -> Iterator["History"]:
    """With `create`, a store that is not there yet is made when writing, and is empty when reading."""
    absent = database.file is not None and not database.file.is_file()
    if absent and create and not write:
        yield History(database, None)
        return
    # Only `create` may bring a file into being, so any other use of an absent one goes the reader's way.
    with database.writing() if write and (create or not absent) else database.reading() as connection:
        if write and database.backend == "postgresql":
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_POSTGRESQL_LOCK)))
        exists = schema.holds_store(connection, database)
        if not exists and not create:
            raise InputError(f"{database} holds no store. Create one with `grounding inventory import`.")
        if write and not exists:
            schema.create(connection)
        yield History(database, connection if exists or write else None)


def is_store(database: Database) -> bool:
    with database.reading() as connection:
        return schema.holds_store(connection, database)


class History:
    def __init__(self, database: Database, connection: sa.Connection | None) -> None:
        self._database = database
        self._connection = connection
        # Where the rows of the version last read lie, for `append` to close them.
        self._item_slots: dict[str, int] = {}
        self._mark_slots: dict[str, int] = {}
        # Read first: rows are picked by version number, so a later commit cannot blur what we read.
        rows = self._select(sa.select(schema.versions).order_by(schema.versions.c.number))
        self.versions = [Version.model_validate(row._asdict()) for row in rows]

    def number(self, version: int | str | None) -> int:
        """The number for a number, a digest or its start; the latest for None."""
        if version is None:
            return len(self.versions)
        text = str(version).strip().lower()
        if len(text) < MIN_DIGEST_PREFIX:
            found = [each for each in self.versions if str(each.number) == text.removeprefix("v")]
        else:
            found = [each for each in self.versions if each.digest.startswith(text)]
        if len({each.digest for each in found}) != 1:
            raise InputError(
                f"{self._database} has no version {text}. Give a number from 1 to {len(self.versions)}, or "
                f"at least {MIN_DIGEST_PREFIX} characters of a digest from `grounding inventory versions`."
            )
        return found[-1].number

    def read(self, version: int | str | None = None) -> Contents:
        number = self.number(version)
        contents = Contents()
        for slot, _, _, record, aliases, retired in self._rows(schema.items, number):
            try:
                item = Item.model_validate_json(record)
            except ValueError:
                raise ClosedInventoryError(
                    f"The store in {self._database} is damaged at slot {slot} of {schema.items.name}."
                ) from None
            contents.items[item.id] = item
            self._item_slots[item.id] = slot
            if aliases:
                contents.edited_aliases[item.id] = frozenset(json.loads(aliases))
            if retired:
                contents.retired_by_edit.add(item.id)
        for slot, _, _, name, mark in self._rows(schema.marks, number):
            contents.marks[name] = mark
            self._mark_slots[name] = slot
        return contents

    def append(self, old: Contents, new: Contents, note: str) -> Changes:
        """Make `new` the next version, unless it equals `old`, which is the latest as just read."""
        changes = compare(old.items, new.items, old.marks, new.marks)
        if self.versions and not changes:
            return Changes(version=self.versions[-1])
        version = Version(
            number=len(self.versions) + 1,
            digest=digest_of(new.items.values(), new.marks),
            created=datetime.now(UTC).replace(microsecond=0),
            note=note,
            items=len(new.items),
            added=len(changes.added),
            changed=len(changes.changed),
            removed=len(changes.removed),
        )
        # Where two writers get this far, the primary key stops the second.
        self._execute(schema.versions.insert(), [version.model_dump(mode="json")])
        written = [*changes.added, *(change.after for change in changes.changed)]
        rows = {item.id: _item_row(item, new) for item in written} | {
            item.id: None for item in changes.removed
        }
        self._replace(schema.items, self._item_slots, rows, version.number)
        rows = {name: {"name": name, "mark": mark} if mark else None for name, mark in changes.marked.items()}
        self._replace(schema.marks, self._mark_slots, rows, version.number)
        return changes.model_copy(update={"version": version})

    def _rows(self, table: sa.Table, number: int) -> Iterable[Any]:
        current = (table.c.valid_from <= number) & (table.c.valid_to.is_(None) | (table.c.valid_to > number))
        return self._select(sa.select(table).where(current).order_by(table.c.slot))

    def _replace(
        self,
        table: sa.Table,
        slots: Mapping[str, int],
        rows: Mapping[str, dict[str, Any] | None],
        number: int,
    ) -> None:
        """Close the open row of each key, and open its successor, if any, in the same slot."""
        close = table.update().where(table.c.slot == sa.bindparam("closed"), table.c.valid_to.is_(None))
        self._execute(close.values(valid_to=number), ({"closed": slots[key]} for key in rows if key in slots))
        ((last,),) = self._select(sa.select(sa.func.coalesce(sa.func.max(table.c.slot), 0)))
        free = count(last + 1)
        opened = (
            {"slot": slots.get(key) or next(free), "valid_from": number, **row}
            for key, row in rows.items()
            if row
        )
        self._execute(table.insert(), opened)

    def _select(self, statement: sa.Executable) -> Iterable[Any]:
        return self._connection.execute(statement) if self._connection else ()

    def _execute(self, statement: sa.Executable, rows: Iterable[dict[str, Any]]) -> None:
        assert self._connection
        remaining = iter(rows)
        while batch := list(islice(remaining, _BATCH_ROWS)):
            self._connection.execute(statement, batch)


def _item_row(item: Item, contents: Contents) -> dict[str, Any]:
    aliases = contents.edited_aliases.get(item.id)
    return {
        "record": item.model_dump_json(exclude_defaults=True),
        "edited_aliases": json.dumps(sorted(aliases)) if aliases else None,
        "retired_by_edit": item.id in contents.retired_by_edit,
    }
