"""Read the versions of a store, within one connection."""

import json
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from ..changes import MIN_DIGEST_PREFIX, Mark, Version
from ..draft import Edits
from ..errors import ClosedInventoryError, InputError
from ..items import Item
from ..revisions import Contents
from . import schema
from .database import Database

_BATCH_ROWS = 2_000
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
        self.connection = connection
        # Read first: rows are picked by version number, so a later commit cannot blur what we read.
        rows = self.select(sa.select(schema.versions).order_by(schema.versions.c.number))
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

    def marks(self, number: int) -> dict[str, Mark]:
        query = sa.select(schema.marks.c.name, schema.marks.c.mark).where(held_in(schema.marks, number))
        return {name: mark for name, mark in self.select(query)}  # noqa: C416

    def items(self, condition: sa.ColumnElement[bool]) -> dict[int, Item]:
        """By slot, in order."""
        rows = self.select(sa.select(schema.items.c.slot, schema.items.c.record).where(condition))
        return {slot: self._item(slot, record) for slot, record in sorted(map(tuple, rows))}

    def contents(self, number: int, only: sa.ColumnElement[bool] | None = None) -> Contents:
        """A version's rows, or `only` some. However many there are, few are in memory at once."""
        from ..packed.texts import Spool

        table = schema.items
        query = sa.select(table.c.slot, table.c.record, table.c.edited_aliases, table.c.retired_by_edit)
        query = query.where(held_in(table, number), sa.true() if only is None else only).order_by(
            table.c.slot
        )
        slots, spool, edits = array("i"), Spool(), {}
        for batch in self._batches(query):
            own, records, aliases, retired = zip(*batch, strict=True)
            for at in (at for at, pair in enumerate(zip(aliases, retired, strict=True)) if any(pair)):
                edits[len(slots) + at] = Edits(frozenset(json.loads(aliases[at] or "[]")), retired[at])
            slots.extend(own)
            spool.extend(records)
        return Contents(spool.texts(), slots, edits, self.marks(number))

    def edits(self, number: int, slot: int) -> Edits:
        table = schema.items
        query = sa.select(table.c.edited_aliases, table.c.retired_by_edit)
        ((aliases, retired),) = self.select(query.where(held_in(table, number), table.c.slot == slot))
        return Edits(frozenset(json.loads(aliases or "[]")), retired)

    @contextmanager
    def trusting(self, number: int) -> Iterator[None]:
        """For code that reads records without checking each. If it fails, find the one to blame."""
        try:
            yield
        except (ValueError, TypeError, AttributeError) as error:
            if not isinstance(error, ClosedInventoryError):
                contents = self.contents(number)
                for slot, record in zip(contents.slots, contents.records, strict=True):
                    self._item(slot, record)
            raise

    def damage(self, where: str) -> ClosedInventoryError:
        return ClosedInventoryError(f"The store in {self._database} is damaged {where}.")

    def select(self, statement: sa.Executable) -> Iterable[Any]:
        return self.connection.execute(statement) if self.connection else ()

    def _batches(self, statement: sa.Executable) -> Iterator[Sequence[Any]]:
        if self.connection:
            yield from self.connection.execute(
                statement.execution_options(yield_per=_BATCH_ROWS)
            ).partitions()

    def _item(self, slot: int, record: str) -> Item:
        try:
            return Item.model_validate_json(record)
        except ValueError:
            raise self.damage(f"at slot {slot} of {schema.items.name}") from None


def held_in(table: sa.Table, number: int) -> sa.ColumnElement[bool]:
    return (table.c.valid_from <= number) & (table.c.valid_to.is_(None) | (table.c.valid_to > number))
