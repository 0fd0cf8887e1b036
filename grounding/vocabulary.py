"""The names that a model is offered, with stand-ins for those that a server would refuse or confuse."""

import re
from collections import Counter
from collections.abc import Sequence

from grounding._inventory import Inventory, Item

_SAFE = str.maketrans({'"': "″", "\\": "∖"})
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Vocabulary:
    def __init__(self, items: Sequence[Item], inventory: Inventory, *, plain: bool) -> None:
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
        return self._names.get(written) or self._folded.get(written.casefold())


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
