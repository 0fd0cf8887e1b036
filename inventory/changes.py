"""What differs between two versions of an inventory."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

from .items import Item

Mark = Literal["ignored", "fabricated"]

MIN_DIGEST_PREFIX = 8
"""Anything shorter is a version number."""


def digest_of(items: Iterable[Item], marks: Mapping[str, Mark]) -> str:
    """Receipts and stores hold these, so the recipe must stay the same in every release."""
    digest = hashlib.sha256()
    for item in sorted(items, key=lambda item: item.id):
        digest.update(item.canonical_json().encode() + b"\n")
    for name in sorted(marks):
        digest.update(json.dumps([marks[name], name]).encode() + b"\n")
    return digest.hexdigest()


class Version(BaseModel):
    """One entry in a store's history, with the number of items it has, added, changed and removed."""

    model_config = ConfigDict(frozen=True)

    number: int
    digest: str
    created: datetime
    note: str
    items: int
    added: int
    changed: int
    removed: int


class ItemChange(BaseModel):
    """An item that kept its id and changed otherwise."""

    model_config = ConfigDict(frozen=True)

    before: Item
    after: Item

    @property
    def fields(self) -> dict[str, tuple[JsonValue, JsonValue]]:
        """The old and new value of each field that differs. An attribute appears as "attributes.KEY"."""
        old, new = _flat(self.before), _flat(self.after)
        pairs = {field: (old.get(field), new.get(field)) for field in old | new}
        return {field: pair for field, pair in pairs.items() if json.dumps(pair[0]) != json.dumps(pair[1])}


def _flat(item: Item) -> dict[str, JsonValue]:
    record = item.model_dump(mode="json", exclude={"attributes"})
    return record | {f"attributes.{key}": value for key, value in item.attributes.items()}


class Changes(BaseModel):
    """What an import or edit did or would do. False when that is nothing."""

    model_config = ConfigDict(frozen=True)

    added: tuple[Item, ...] = ()
    changed: tuple[ItemChange, ...] = ()
    removed: tuple[Item, ...] = ()
    marked: dict[str, Mark | None] = {}
    """Names that became ignored or fabricated; None for one that no longer is."""
    version: Version | None = None
    """The store's version afterwards; None after a dry run."""

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed or self.marked)


def compare(
    old: Mapping[str, Item],
    new: Mapping[str, Item],
    old_marks: Mapping[str, Mark],
    new_marks: Mapping[str, Mark],
) -> Changes:
    """Items are given by id."""
    return Changes(
        added=tuple(item for id, item in new.items() if id not in old),
        changed=tuple(
            ItemChange(before=old[id], after=item)
            for id, item in new.items()
            if old.get(id, item) is not item and old[id].canonical_json() != item.canonical_json()
        ),
        removed=tuple(item for id, item in old.items() if id not in new),
        marked={
            name: new_marks.get(name)
            for name in sorted({*old_marks, *new_marks})
            if old_marks.get(name) != new_marks.get(name)
        },
    )
