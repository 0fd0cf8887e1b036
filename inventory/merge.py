"""Import an inventory over a store's latest version."""

import warnings
from collections.abc import Iterable, Mapping, Sequence

from .draft import Contents, retirement
from .errors import ClosedInventoryWarning
from .files.rows import refuse
from .items import Item
from .records import clashes
from .snapshot import Inventory, marks_of

_NAMES_SHOWN = 5


def merge(stored: Contents, incoming: Inventory, *, keep_missing: bool) -> tuple[Contents, list[Item]]:
    """The new contents, and the stored items that `incoming` lacks.

    The incoming records win, except over aliases added and retirements made by edits.
    """
    counterparts = _counterparts(stored.items, incoming.items)
    # An id that merely defaults to the name must not displace the stored one.
    ids = {
        item.id: counterparts.get(item.id, item).id if item.id == item.name else item.id for item in incoming
    }
    moved = {old.id: ids[id] for id, old in counterparts.items() if old.id != ids[id]}
    taken = {text for item in incoming for text in item.spellings}
    unlisted = {name: mark for name, mark in stored.marks.items() if name not in taken}
    merged = Contents(marks=unlisted | marks_of(incoming))
    still_retired = []
    for item in incoming:
        id = ids[item.id]
        update = {"id": id, "replacement": ids.get(item.replacement, item.replacement)}
        if old := counterparts.get(item.id):
            edited = stored.edited_aliases.get(old.id, frozenset())
            kept = [alias for alias in old.aliases if alias in edited and alias not in taken]
            item = item.model_copy(update={"aliases": (*item.aliases, *kept)}) if kept else item
            if edited:
                merged.edited_aliases[id] = edited.intersection(item.aliases)
            if old.id in stored.retired_by_edit:
                merged.retired_by_edit.add(id)
                if item.active:
                    still_retired.append(item)
                if item.active or not (item.retired_reason or item.replacement):
                    successor = moved.get(old.replacement, old.replacement)
                    update |= retirement(old) | {"replacement": successor}
        unchanged = all(getattr(item, field) == value for field, value in update.items())
        merged.items[id] = item if unchanged else item.model_copy(update=update)

    found = {item.id for item in counterparts.values()}
    missing = [item for item in stored.items.values() if item.id not in found]
    if keep_missing:
        merged.items |= {item.id: item for item in missing}
        merged.edited_aliases |= {i.id: stored.edited_aliases.get(i.id, frozenset()) for i in missing}
        merged.retired_by_edit |= stored.retired_by_edit - found
        refuse("The import, with the items that it keeps", list(clashes(list(merged.items.values()))))
    if still_retired:
        warnings.warn(
            f"Retired in the store, and staying so: {some_names(still_retired)}. "
            "`grounding inventory restore` brings an item back.",
            ClosedInventoryWarning,
            stacklevel=3,
        )
    return merged, missing


def _counterparts(stored: Mapping[str, Item], incoming: Iterable[Item]) -> dict[str, Item]:
    """The stored item for each incoming id: same id, else same name, else its name as an alias (a rename)."""
    pairs = {item.id: stored[item.id] for item in incoming if item.id in stored}
    unpaired = {item.name: item for item in stored.values() if item.id not in pairs}
    for item in incoming:
        if item.id not in pairs and (name := next((s for s in item.spellings if s in unpaired), None)):
            pairs[item.id] = unpaired.pop(name)
    return pairs


def some_names(items: Sequence[Item]) -> str:
    more = f" and {len(items) - _NAMES_SHOWN:,} more" if len(items) > _NAMES_SHOWN else ""
    return ", ".join(repr(item.name) for item in items[:_NAMES_SHOWN]) + more
