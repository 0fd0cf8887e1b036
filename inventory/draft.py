"""Edits to a store's latest version, which are saved together or not at all."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from .changes import Changes, Mark
from .errors import ClosedInventoryWarning, InputError
from .items import Item, tidy_name
from .names import NameIndex, normalise
from .records import explain


@dataclass
class Contents:
    """One version of a store. Items are by id."""

    items: dict[str, Item] = field(default_factory=dict)
    marks: dict[str, Mark] = field(default_factory=dict)
    # What edits did and the imported file does not know, so that importing it again cannot undo them.
    edited_aliases: dict[str, frozenset[str]] = field(default_factory=dict)
    retired_by_edit: set[str] = field(default_factory=set)

    def copy(self) -> "Contents":
        return Contents(
            dict(self.items), dict(self.marks), dict(self.edited_aliases), set(self.retired_by_edit)
        )


class Draft:
    """What `Store.edit` yields. Its methods find an item by name, alias or id, and see earlier edits."""

    def __init__(self, contents: Contents) -> None:
        self.changes = Changes()
        """What the edits amount to, once the `with` block has ended."""
        self._contents = contents
        self._owners = {text: item.id for item in contents.items.values() for text in item.spellings}
        self._similar = {normalise(text): text for text in self._owners}

    def item(self, name: str) -> Item:
        """The item as edited so far."""
        items = self._contents.items
        name = tidy_name(name)
        if item := items.get(self._owners.get(name, name)):
            return item
        index = NameIndex(items.values())
        if item := index.lookup(name):
            return item
        guesses = " or ".join(repr(item.name) for item in index.suggest(name))
        hint = f"Did you mean {guesses}?" if guesses else "See `grounding inventory list`."
        raise InputError(f"No item is called {name!r}. {hint}")

    def add(self, name: str, **fields: Any) -> None:
        """Add an item; `fields` are those of `Item`."""
        item = _validated({"name": name, **fields})
        if item.name not in self._owners and (holder := self._contents.items.get(item.id)):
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
        if successor and (successor is item or not successor.active):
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
            self._contents.marks.pop(name, None)
        elif name in self._owners:
            raise InputError(f"{name!r} is listed, so it cannot be {mark}. Retire it instead.")
        else:
            self._contents.marks[name] = mark

    def _put(self, old: Item | None, new: Item) -> None:
        contents = self._contents
        old_spellings = old.spellings if old else ()
        fresh = [text for text in new.spellings if text not in old_spellings]
        for text in fresh:
            if text in self._owners:
                owner = contents.items[self._owners[text]].name
                raise InputError(f"{text!r} already stands for the item {owner!r}. Choose another name.")
        for text in old_spellings:
            del self._owners[text]
        self._owners |= dict.fromkeys(new.spellings, new.id)
        for text in fresh:
            contents.marks.pop(text, None)
            similar = self._similar.setdefault(normalise(text), text)
            if self._owners.get(similar, new.id) != new.id:
                message = f"Only exact spelling tells {text!r} from {similar!r}, which is another item."
                warnings.warn(message, ClosedInventoryWarning, stacklevel=3)
        contents.items[new.id] = new
        imported = set(old.aliases if old else ()) - contents.edited_aliases.get(new.id, frozenset())
        contents.edited_aliases[new.id] = frozenset(new.aliases) - imported
        if new.active:
            contents.retired_by_edit.discard(new.id)
        elif old is None or retirement(old) != retirement(new):
            contents.retired_by_edit.add(new.id)


def retirement(item: Item) -> dict[str, Any]:
    return {"active": item.active, "retired_reason": item.retired_reason, "replacement": item.replacement}


def _validated(record: dict[str, Any]) -> Item:
    try:
        return Item.model_validate(record)
    except ValidationError as error:
        raise InputError(f"Cannot save {record['name']!r:.60}. {explain(error)}") from None
