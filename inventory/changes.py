"""What differs between two versions of an inventory."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue, SkipValidation

from .items import Item

Mark = Literal["ignored", "fabricated"]

MIN_DIGEST_PREFIX = 8
"""Anything shorter is a version number."""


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
    """What an import or edit did or would do. False when that is nothing. Long lists make their items on demand."""

    model_config = ConfigDict(frozen=True)

    added: SkipValidation[Sequence[Item]] = ()
    changed: SkipValidation[Sequence[ItemChange]] = ()
    removed: SkipValidation[Sequence[Item]] = ()
    marked: dict[str, Mark | None] = {}
    """Names that became ignored or fabricated; None for one that no longer is."""
    version: Version | None = None
    """The store's version afterwards; None after a dry run."""

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed or self.marked)


def marks_changed(old: Mapping[str, Mark], new: Mapping[str, Mark]) -> dict[str, Mark | None]:
    return {name: new.get(name) for name in sorted({*old, *new}) if old.get(name) != new.get(name)}
