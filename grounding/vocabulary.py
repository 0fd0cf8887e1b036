"""The names that a model is offered, with stand-ins for those that a server would refuse or confuse."""

import re
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

from grounding._inventory import Inventory, Item, Requirement
from grounding.models.name_trie import AllowedNames, NameTrie

MOST_NAMES_TO_LIST = 1000
"""In a prompt or an enum."""
_FILTERS_KEPT = 8
_SAFE = str.maketrans({'"': "″", "\\": "∖"})
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_tries: WeakKeyDictionary[Inventory, dict[tuple[Requirement, ...], NameTrie]] = WeakKeyDictionary()
_building = threading.Lock()


class Vocabulary:
    """The `items` are shown to the model. With `allowed`, it may write any of those names, shown or not."""

    def __init__(
        self, items: Sequence[Item], inventory: Inventory, *, plain: bool, allowed: AllowedNames | None = None
    ) -> None:
        self.allowed = allowed
        self.unshown = len(allowed) - len(items) if allowed else 0
        self._labels = _stand_ins(items, inventory) if plain else {item: item.name for item in items}
        self._names = {label: item.name for item, label in self._labels.items()}
        # Some providers return an enum value in another case.
        self._folded = {label.casefold(): name for label, name in self._names.items()} if plain else {}

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._names)

    def label(self, item: Item) -> str:
        return self._labels[item]

    def name_for(self, written: str) -> str | None:
        """The listed name behind what the model wrote, if that is one of the labels."""
        if self.allowed and written in self.allowed:
            return written
        return self._names.get(written) or self._folded.get(written.casefold())


def allowed_names(
    inventory: Inventory, where: tuple[Requirement, ...], unwanted: Iterable[Item]
) -> AllowedNames:
    """The names are sorted once for an inventory and filter, and shared by every question."""
    with _building:
        tries = _tries.setdefault(inventory, {})
        # Put back last, so that the filter that has gone unused for longest is the first to be dropped.
        trie = tries.pop(where) if where in tries else NameTrie(inventory.eligible_names(where))
        tries[where] = trie
        if len(tries) > _FILTERS_KEPT:
            del tries[next(iter(tries))]
    return AllowedNames(trie, frozenset(item.name for item in unwanted if item.name in trie))


def _stand_ins(items: Sequence[Item], inventory: Inventory) -> dict[Item, str]:
    safe = {item: _CONTROL.sub("·", item.name.translate(_SAFE)) for item in items}
    uses = Counter(label.casefold() for label in safe.values())
    labels = {}
    for item, label in safe.items():
        number = 0
        while uses[label.casefold()] > (number == 0) or inventory.names.lookup(label) not in (None, item):
            number += 1
            label = f"{safe[item]} ({number})"
        uses[label.casefold()] += number > 0
        labels[item] = label
    return labels
