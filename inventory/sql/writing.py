"""Append a version to a store."""

import json
import uuid
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import count
from typing import Any

import sqlalchemy as sa

from ..changes import Changes, Mark, Version
from ..digests import digest_of, digest_of_leaves, uses_leaves
from ..draft import Edits
from ..packed.texts import batched
from ..revisions import Revision
from . import schema
from .history import History, held_in

_ROWS_A_STATEMENT = 500


def append(history: History, revision: Revision, note: str) -> Changes:
    """Make the next version, unless nothing changes. `revision.before` is from the latest, as just read."""
    changes = revision.changes()
    if history.versions and not changes:
        return Changes(version=history.versions[-1])
    connection, number = history.connection, len(history.versions) + 1
    assert connection
    _write_items(connection, revision, number)
    _write_marks(connection, changes.marked, number)
    items = (
        (history.versions[-1].items if history.versions else 0) + len(changes.added) - len(changes.removed)
    )
    version = Version(
        number=number,
        digest=digest_of_leaves(revision.leaves, revision.marks)
        if uses_leaves(items)
        else digest_of(history.items(held_in(schema.items, number)).values(), revision.marks),
        created=datetime.now(UTC).replace(microsecond=0),
        note=note,
        items=items,
        added=len(changes.added),
        changed=len(changes.changed),
        removed=len(changes.removed),
    )
    # Where two writers get this far, the primary key stops the second.
    connection.execute(schema.versions.insert(), [version.model_dump(mode="json")])
    schema.stamps.create(connection, checkfirst=True)
    connection.execute(schema.stamps.insert().values(number=number, stamp=uuid.uuid4().hex))
    return changes.model_copy(update={"version": version})


def _write_items(connection: sa.Connection, revision: Revision, number: int) -> None:
    """Close the open row of each item that changes or goes, and open its successor in the same slot."""
    table, slots, records = schema.items, revision.before.slots, revision.records
    free = _first_free(connection, table)
    _close(connection, table, (slots[at] for at in (*revision.changed.values(), *revision.removed)), number)
    if len(revision.added) == len(records) and not revision.edits and connection.dialect.name == "sqlite":
        _fill_sqlite(connection, records, free, number)
        return
    changed = ((slots[old], new) for new, old in revision.changed.items())
    for places in (changed, zip(count(free), revision.added)):
        rows = (
            _row(slot, records[at], revision.edits.get(at)) | {"valid_from": number} for slot, at in places
        )
        for batch in batched(rows):
            connection.execute(table.insert(), batch)


def _row(slot: int, record: str, edits: Edits | None) -> dict[str, Any]:
    return {
        "slot": slot,
        "record": record,
        "edited_aliases": json.dumps(sorted(edits.aliases)) if edits and edits.aliases else None,
        "retired_by_edit": bool(edits and edits.retired),
    }


def _fill_sqlite(connection: sa.Connection, records: Sequence[str], first: int, number: int) -> None:
    """Many rows a statement, and one parameter a row, is several times faster than the portable way."""
    for batch in batched(records, _ROWS_A_STATEMENT):
        values = _VALUES if len(batch) == _ROWS_A_STATEMENT else _values(len(batch))
        insert = (
            f"INSERT INTO {schema.items.name} (slot, valid_from, retired_by_edit, record) VALUES {values}"
        )
        connection.exec_driver_sql(insert, (first, number, *batch))
        first += len(batch)


def _values(rows: int) -> str:
    return ",".join(f"(?1+{row},?2,0,?)" for row in range(rows))


_VALUES = _values(_ROWS_A_STATEMENT)


def _write_marks(connection: sa.Connection, marked: Mapping[str, Mark | None], number: int) -> None:
    if not marked:
        return
    table = schema.marks
    standing = connection.execute(
        sa.select(table.c.slot, table.c.name).where(table.c.valid_to.is_(None))
    ).all()
    _close(connection, table, (slot for slot, name in standing if name in marked), number)
    free = count(_first_free(connection, table))
    rows = ({"slot": next(free), "valid_from": number, "name": n, "mark": m} for n, m in marked.items() if m)
    for batch in batched(rows):
        connection.execute(table.insert(), batch)


def _close(connection: sa.Connection, table: sa.Table, slots: Iterable[int], number: int) -> None:
    for batch in batched(slots, _ROWS_A_STATEMENT):
        still_open = table.c.slot.in_(batch) & table.c.valid_to.is_(None)
        connection.execute(table.update().where(still_open).values(valid_to=number))


def _first_free(connection: sa.Connection, table: sa.Table) -> int:
    return int(connection.scalar(sa.select(sa.func.max(table.c.slot))) or 0) + 1
