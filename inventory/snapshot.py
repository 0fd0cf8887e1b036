"""An immutable version of an inventory."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cached_property

from .items import Item
from .names import NameIndex


class Inventory:
    """An immutable set of items, identified by a digest of their content."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.items: tuple[Item, ...] = tuple(items)
        self._by_id = {item.id: item for item in self.items}
        self.names = NameIndex(self.items)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the records, whatever their order or source."""
        records = [self._by_id[id].model_dump(exclude_defaults=True) for id in sorted(self._by_id)]
        return hashlib.sha256(json.dumps(records, sort_keys=True).encode()).hexdigest()

    def get(self, id: str) -> Item | None:
        """The item with this id."""
        return self._by_id.get(id)

    def resolve(self, name: str) -> Item | None:
        """The item, active or not, that a name or alias stands for."""
        return self.names.resolve(name)

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)
