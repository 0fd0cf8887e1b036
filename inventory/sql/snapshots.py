"""Open a version of a store as an `Inventory`, which then needs no database.

A large version is copied to the cache folder once. A later one is that copy plus the rows that changed since.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import sqlalchemy as sa

from ..changes import Version
from ..digests import digest_of_leaves, leaves_of, uses_leaves
from ..entries import canonical_of
from ..items import Item
from ..lazy import is_large
from ..snapshot import Inventory
from . import schema
from .history import History, held_in

if TYPE_CHECKING:
    from ..packed.rows import Rows
    from ..packed.texts import Arrays

MOST_CHANGES = 5_000
"""Past this many changes since its copy, a version gets a copy and indexes of its own."""


def snapshot(history: History, number: int) -> tuple[Inventory, Callable[[str], int | None]]:
    """The inventory, and a way to find the slot of an id."""
    marks = history.marks(number)
    ignored = [name for name, mark in marks.items() if mark == "ignored"]
    fabricated = [name for name, mark in marks.items() if mark == "fabricated"]
    if number and is_large((version := history.versions[number - 1]).items):
        rows = _rows(history, version)
        inventory = Inventory(rows, ignored=ignored, fabricated=fabricated)
        inventory.digest = version.digest
        return inventory, rows.slot_of
    items = history.items(held_in(schema.items, number))
    slots = {item.id: slot for slot, item in items.items()}
    return Inventory(items.values(), ignored=ignored, fabricated=fabricated), slots.get


def _rows(history: History, version: Version) -> "Rows":
    from ..packed import cache
    from ..packed.rows import Rows
    from ..packed.segment import RECORDS, PackedSegment

    assert history.connection
    stamps: dict[int, str] = {}
    if sa.inspect(history.connection).has_table(schema.stamps.name):
        stamps.update(map(tuple, history.select(sa.select(schema.stamps))))
    changes = 0
    for earlier in reversed(history.versions[: version.number]):
        if changes > MOST_CHANGES:
            break
        if (stamp := stamps.get(earlier.number)) and (arrays := cache.read_part(stamp, RECORDS)):
            return Rows(PackedSegment(arrays, stamp), _changes(history, earlier.number, version.number))
        changes += earlier.added + earlier.changed + earlier.removed
    if stamp := stamps.get(version.number):
        arrays = cache.kept_part(stamp, RECORDS, version.items, lambda: _copy(history, version))
        return Rows(PackedSegment(arrays, stamp))
    raise history.damage(
        f"at version {version.number}, which has no stamp. Import its items into a new store"
    )


def _changes(history: History, old: int, new: int) -> dict[int, Item | None]:
    if old == new:
        return {}
    table = schema.items
    closed = history.select(
        sa.select(table.c.slot).where(schema.CLOSED, table.c.valid_to.between(old + 1, new))
    )
    opened = history.items(schema.OPENED_LATER & (table.c.valid_from > old) & held_in(table, new))
    return dict.fromkeys(slot for (slot,) in closed) | opened


def _copy(history: History, version: Version) -> "Arrays":
    import numpy as np

    from ..packed.texts import Texts

    contents = history.contents(version.number)
    assert isinstance(contents.records, Texts)
    with history.trusting(version.number):
        leaves = np.concatenate([leaves_of(map(canonical_of, batch)) for batch in contents.records.batches()])
    # From here on the recorded digest is taken on trust, so this is the time to check it.
    if uses_leaves(version.items) and digest_of_leaves(leaves, contents.marks) != version.digest:
        raise history.damage(f"at version {version.number}, whose rows do not give its digest")
    return contents.records.arrays | {"slots": np.asarray(contents.slots, np.int32), "leaves": leaves}
