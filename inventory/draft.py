"""Edits to a store's latest version, which are saved together or not at all."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from .changes import Changes, Mark
from .errors import ClosedInventoryWarning, InputError
from .items import Item, tidy_name
from .names import NameIndex, normalise
from .records import explain
from .snapshot import Inventory, marks_of


@dataclass(frozen=True)
class Edits:
    """What edits did to an item and the imported file does not know, so that importing it again cannot undo them."""

    aliases: frozenset[str] = frozenset()
    retired: bool = False


class Draft:
    """What `Store.edit` yields. Its methods find an item by name, alias or id, and see earlier edits."""

    def __init__(self, inventory: Inventory, edits_of: Callable[[str], Edits]) -> None:
        self.changes = Changes()
        """What the edits amount to, once the `with` block has ended."""
        self._before, self._edits_of = inventory, edits_of
        self._marks = marks_of(inventory)
        # Only what has been touched, by id and by normalised spelling.
        self._items: dict[str, Item] = {}
        self._edits: dict[str, Edits] = {}
        self._ids: dict[str, dict[str, None]] = defaultdict(dict)

    def item(self, name: str) -> Item:
        """The item as edited so far."""
        name = tidy_name(name)
        if item := self._owner(name) or self._get(name):
            return item
        if len(similar := self._similar(name)) == 1:
            return similar[0]
        close = (*NameIndex(self._items.values()).suggest(name), *self._before.names.suggest(name))
        guesses = " or ".join(dict.fromkeys(repr(self._items.get(item.id, item).name) for item in close))
        hint = f"Did you mean {guesses}?" if guesses else "See `grounding inventory list`."
        raise InputError(f"No item is called {name!r}. {hint}")

    def add(self, name: str, **fields: Any) -> None:
        """Add an item; `fields` are those of `Item`."""
        item = _validated({"name": name, **fields})
        if not self._owner(item.name) and (holder := self._get(item.id)):
            raise InputError(f"The id {item.id!r} belongs to {holder.name!r}. Choose another with --id.")
        self._put(None, item)

    def update(self, name: str, /, **fields: Any) -> None:
        """Replace fields of an item. `attributes` are merged, and None removes one."""
        item = self.item(name)
        if fields.get("id", item.id) != item.id:
            raise InputError("An id never changes. Retire the item, and add another.")
        if isinstance(fields.get("attributes"), Mapping):
            fields["attributes"] = {**item.attributes, **fields["attributes"]}
        self._put(item, _validated(item.model_dump() | fields))

    def alias(self, name: str, *aliases: str) -> None:
        """Let other spellings count as this item."""
        self.update(name, aliases=(*self.item(name).aliases, *aliases))

    def unalias(self, name: str, *aliases: str) -> None:
        """Take aliases off an item."""
        item = self.item(name)
        unwanted = set(map(tidy_name, aliases))
        if unknown := unwanted.difference(item.aliases):
            known = ", ".join(map(repr, item.aliases)) or "none"
            raise InputError(f"{min(unknown)!r} is not an alias of {item.name!r}. Its aliases: {known}.")
        self.update(name, aliases=[alias for alias in item.aliases if alias not in unwanted])

    def retire(self, name: str, *, reason: str = "", replacement: str = "") -> None:
        """Stop recommending an item, but go on recognising its name."""
        item = self.item(name)
        successor = self.item(replacement) if replacement else None
        if successor and (successor.id == item.id or not successor.active):
            raise InputError(f"{successor.name!r} cannot replace {item.name!r}. Choose another, active item.")
        self.update(
            name,
            active=False,
            retired_reason=reason or item.retired_reason,
            replacement=successor.id if successor else item.replacement,
        )

    def restore(self, name: str) -> None:
        """Make a retired item active again."""
        self.update(name, active=True, retired_reason="", replacement="")

    def mark(self, name: str, mark: Mark | None) -> None:
        """Put an unlisted name in `Inventory.ignored` or `Inventory.fabricated`; None takes it out."""
        name = tidy_name(name)
        if mark not in ("ignored", "fabricated", None) or not name:
            raise InputError(f"Cannot mark {name!r} as {mark!r}. Give a name, and 'ignored' or 'fabricated'.")
        if mark is None:
            self._marks.pop(name, None)
        elif self._owner(name):
            raise InputError(f"{name!r} is listed, so it cannot be {mark}. Retire it instead.")
        else:
            self._marks[name] = mark

    def _get(self, id: str) -> Item | None:
        return self._items.get(id) or self._before.get(id)

    def _owner(self, spelling: str) -> Item | None:
        stored = self._before.names.exact(spelling)
        items = self._as_edited([stored] if stored else [], normalise(spelling))
        return next((item for item in items if spelling in item.spellings), None)

    def _similar(self, spelling: str) -> list[Item]:
        key = normalise(spelling)
        items = self._as_edited(self._before.names.owners(key), key)
        return [item for item in items if key and key in map(normalise, item.spellings)]

    def _as_edited(self, stored: Iterable[Item], key: str) -> list[Item]:
        """These items, and those that an edit gave the key. Any of them may since have lost it."""
        untouched = [item for item in stored if item.id not in self._items]
        return untouched + [self._items[id] for id in self._ids.get(key, ())]

    def _put(self, old: Item | None, new: Item) -> None:
        fresh = [text for text in new.spellings if not old or text not in old.spellings]
        for text in fresh:
            if owner := self._owner(text):
                raise InputError(f"{text!r} already stands for the item {owner.name!r}. Choose another name.")
        for text in fresh:
            self._marks.pop(text, None)
            if other := next((item for item in self._similar(text) if item.id != new.id), None):
                similar = next(each for each in other.spellings if normalise(each) == normalise(text))
                message = f"Only exact spelling tells {text!r} from {similar!r}, which is another item."
                warnings.warn(message, ClosedInventoryWarning, stacklevel=3)
        earlier = self._edits.get(new.id) or self._edits_of(new.id)
        imported = set(old.aliases if old else ()) - earlier.aliases
        retired = earlier.retired or old is None or retirement(old) != retirement(new)
        self._edits[new.id] = Edits(frozenset(new.aliases) - imported, retired and not new.active)
        self._items[new.id] = new
        for text in new.spellings:
            self._ids[normalise(text)][new.id] = None


def retirement(item: Item) -> dict[str, Any]:
    return {"active": item.active, "retired_reason": item.retired_reason, "replacement": item.replacement}


def _validated(record: dict[str, Any]) -> Item:
    try:
        return Item.model_validate(record)
    except ValidationError as error:
        raise InputError(f"Cannot save {record['name']!r:.60}. {explain(error)}") from None
