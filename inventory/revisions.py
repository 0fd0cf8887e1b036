"""Rows of a store as read, and what a new version does to them. Both hold records, and not objects."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .changes import Changes, ItemChange, Mark, marks_changed
from .digests import leaves_of, replace_leaves, uses_leaves
from .draft import Draft, Edits
from .entries import Entry, canonical_of, each_entry, record_of
from .items import Item
from .lazy import mapped
from .snapshot import marks_of


@dataclass
class Contents:
    """All or some of a version's items, in order, and its marks."""

    records: Sequence[str] = ()
    slots: Sequence[int] = ()
    edits: Mapping[int, Edits] = field(default_factory=dict)
    """By index, for the items that have any."""
    marks: Mapping[str, Mark] = field(default_factory=dict)

    def item(self, index: int) -> Item:
        return Item.model_validate_json(self.records[index])

    def entry(self, index: int) -> Entry:
        return next(each_entry([self.records[index]]))

    def entries(self) -> Iterator[Entry]:
        return each_entry(self.records)


@dataclass
class Revision:
    """Its numbers are indexes into its own `records`, or into those of `before`."""

    before: Contents
    marks: Mapping[str, Mark]
    records: Sequence[str] = ()
    added: Sequence[int] = ()
    changed: dict[int, int] = field(default_factory=dict)
    """From a new record to the one that it replaces."""
    removed: list[int] = field(default_factory=list)
    edits: dict[int, Edits] = field(default_factory=dict)
    leaves: Any = None
    """The digest's leaf for every item afterwards, where known."""

    def changes(self) -> Changes:
        before, item = self.before.item, Contents(self.records).item
        return Changes(
            added=mapped(item, self.added),
            changed=mapped(
                lambda at: ItemChange(before=before(self.changed[at]), after=item(at)), [*self.changed]
            ),
            removed=mapped(before, self.removed),
            marked=marks_changed(self.before.marks, self.marks),
        )


def between(old: Contents, new: Contents) -> Revision:
    """The revision that turns one into the other. Items are matched by id."""
    indexes = {entry.id: at for at, entry in enumerate(old.entries())}
    added, changed = [], {}
    for index, entry in enumerate(new.entries()):
        if (at := indexes.pop(entry.id, None)) is None:
            added.append(index)
        elif canonical_of(old.records[at]) != canonical_of(new.records[index]):
            changed[index] = at
    return Revision(old, new.marks, new.records, added, changed, list(indexes.values()), dict(new.edits))


def drafted(draft: Draft, slot_of: Callable[[str], int | None]) -> Revision:
    inventory, items = draft._before, draft._items
    replaced = {slot: item for id in items if (slot := slot_of(id)) and (item := inventory.get(id))}
    old = Contents(list(map(record_of, replaced.values())), list(replaced), marks=marks_of(inventory))
    edits = dict(enumerate(map(draft._edits.__getitem__, items)))
    revision = between(old, Contents(list(map(record_of, items.values())), edits=edits, marks=draft._marks))
    if uses_leaves(len(inventory) + len(revision.added)):
        gone, new = ([item.canonical_json() for item in each.values()] for each in (replaced, items))
        revision.leaves = replace_leaves(inventory._rows.leaves(), leaves_of(gone), leaves_of(new))
    return revision
