"""Where evidence beyond the record comes from."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from grounding._inventory import Inventory, Item
from grounding.checks.protocol import Evidence


@runtime_checkable
class EvidenceSource(Protocol):
    def find(self, claim: str, item: Item, inventory: Inventory) -> Sequence[Evidence]:
        """A few short passages that bear on the claim, best first. Each must be about this item."""
        ...


class Documents:
    def __init__(self, *paths: object, texts: object = ()) -> None:
        self.paths, self.texts = paths, texts

    def find(self, claim: str, item: Item, inventory: Inventory) -> Sequence[Evidence]:
        return ()
