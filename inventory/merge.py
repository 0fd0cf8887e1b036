"""Import an inventory over a store's latest version, making objects only of the items that need thought."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .changes import Mark
from .digests import leaves_of
from .draft import Edits, retirement
from .entries import canonical_of, each_entry, record_of
from .errors import ClosedInventoryWarning
from .files.rows import refuse
from .items import Item
from .lazy import Lazy
from .packed.segment import Segment, packed
from .packed.texts import Spool
from .records import clashes
from .revisions import Contents, Revision
from .snapshot import Inventory, marks_of

_NAMES_SHOWN = 5
_NONE = -1


def merge(stored: Contents, inventory: Inventory, *, keep_missing: bool) -> tuple[Revision, Sequence[Item]]:
    """What to write, and the stored items that the inventory lacks.

    The incoming records win, except over aliases added and retirements made by edits.
    """
    rows = inventory._rows
    incoming = packed(map(record_of, rows)) if rows.changes else rows.base
    if not stored.records and not stored.marks:
        everything = range(len(incoming.slots))
        return Revision(stored, marks_of(inventory), incoming.records, everything, leaves=incoming.leaves), ()
    merging = _Merging(stored, incoming)
    missing = np.setdiff1d(np.arange(len(stored.records)), merging.partners).tolist()
    marks: dict[str, Mark] = {name: mark for name, mark in stored.marks.items() if name not in merging.taken}
    revision = merging.revision(marks | marks_of(inventory))
    if keep_missing:
        _refuse_clashes(revision.records, [stored.records[at] for at in missing])
        kept = leaves_of(canonical_of(stored.records[at]) for at in missing)
        revision.leaves = np.concatenate([revision.leaves, kept])
    else:
        revision.removed = sorted([*revision.removed, *missing])
    if merging.still_retired:
        warnings.warn(
            f"Retired in the store, and staying so: {some_names(merging.still_retired)}. "
            "`grounding inventory restore` brings an item back.",
            ClosedInventoryWarning,
            stacklevel=3,
        )
    return revision, Lazy(len(missing), lambda n: stored.item(missing[n]))


class _Merging:
    """Items are known by their index among the incoming or the stored records."""

    def __init__(self, stored: Contents, incoming: Segment) -> None:
        self._stored, self._incoming = stored, incoming
        self.still_retired: list[Item] = []
        self.taken: set[str] = set()
        """The marked names and added aliases that the incoming items claim."""
        self.partners: list[int] = []
        """The stored item for each: same id, else same name, else its name as an alias (a rename)."""
        # Where an incoming or a stored id gives way to the other.
        self._ids: dict[str, str] = {}
        self._moved: dict[str, str] = {}
        self._plain: list[bool] = []
        self._pair_by_id()
        self._pair_by_name()

    def _pair_by_id(self) -> None:
        indexes = {entry.id: at for at, entry in enumerate(self._stored.entries())}
        contested = set(self._stored.marks).union(*(edits.aliases for edits in self._stored.edits.values()))
        for item in self._incoming.entries():
            self.partners.append(indexes.get(item.id, _NONE))
            self._plain.append(not item.replacement)
            if contested:
                self.taken.update(contested.intersection(item.spellings))

    def _pair_by_name(self) -> None:
        stored = self._stored
        left = np.setdiff1d(np.arange(len(stored.records)), self.partners).tolist()
        if not left or _NONE not in self.partners:
            return
        unpaired = {stored.entry(at).name: at for at in left}
        for index, item in enumerate(self._incoming.entries()):
            name = next((text for text in item.spellings if text in unpaired), None)
            if name and self.partners[index] == _NONE:
                self.partners[index], self._plain[index] = unpaired.pop(name), False
                old = stored.entry(self.partners[index]).id
                # An id that merely defaults to the name must not displace the stored one.
                if item.id == item.name:
                    self._ids[item.id] = old
                else:
                    self._moved[old] = item.id

    def revision(self, marks: Mapping[str, Mark]) -> Revision:
        revision = Revision(self._stored, marks, leaves=self._incoming.leaves.copy())
        added: list[int] = []
        spool = Spool()
        spool.extend(self._records(revision, added))
        revision.records, revision.added = spool.texts(), added
        return revision

    def _records(self, revision: Revision, added: list[int]) -> Iterator[str]:
        """Each incoming record as it is to be stored. Notes in the revision what it does."""
        stored = self._stored
        for index, (record, partner) in enumerate(zip(self._incoming.records, self.partners, strict=True)):
            new = partner == _NONE
            if not self._plain[index] or partner in stored.edits:
                old = None if new else stored.item(partner)
                item, edits = self._merged(
                    self._incoming.item(index), old, stored.edits.get(partner, Edits())
                )
                record, revision.leaves[index] = record_of(item), leaves_of([item.canonical_json()])[0]
                if edits != Edits():
                    revision.edits[index] = edits
                if old and old.id != item.id:
                    revision.removed.append(partner)
                    new = True
            if new:
                added.append(index)
            elif record != (before := stored.records[partner]) and canonical_of(record) != canonical_of(
                before
            ):
                revision.changed[index] = partner
            yield record

    def _merged(self, item: Item, old: Item | None, edits: Edits) -> tuple[Item, Edits]:
        update: dict[str, Any] = {
            "id": self._ids.get(item.id, item.id),
            "replacement": self._ids.get(item.replacement, item.replacement),
        }
        kept = [a for a in (old.aliases if old else ()) if a in edits.aliases and a not in self.taken]
        update["aliases"] = (*item.aliases, *kept)
        if old and edits.retired:
            if item.active:
                self.still_retired.append(item)
            if item.active or not (item.retired_reason or item.replacement):
                update |= retirement(old) | {"replacement": self._moved.get(old.replacement, old.replacement)}
        return item.model_copy(update=update), Edits(
            edits.aliases.intersection(update["aliases"]), edits.retired
        )


def _refuse_clashes(records: Sequence[str], kept: Sequence[str]) -> None:
    """A kept item's id is no other's, or the two would have been paired. Its spellings may be."""
    if not kept:
        return
    spellings = {text for entry in each_entry(records) for text in entry.spellings}
    clashing = [entry for entry in each_entry(kept) if not spellings.isdisjoint(entry.spellings)]
    if spellings := {text for entry in clashing for text in entry.spellings}:
        others = [entry for entry in each_entry(records) if not spellings.isdisjoint(entry.spellings)]
        refuse("The import, with the items that it keeps", list(clashes([*others, *clashing])))


def some_names(items: Sequence[Item]) -> str:
    more = f" and {len(items) - _NAMES_SHOWN:,} more" if len(items) > _NAMES_SHOWN else ""
    return ", ".join(repr(item.name) for item in items[:_NAMES_SHOWN]) + more
