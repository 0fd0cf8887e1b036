"""Names that collide, or are one slip of the keyboard apart."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise

from ..items import Item
from ..names import normalise
from ..snapshot import Inventory
from .problem import Problem, command

# Short names are one letter apart by chance.
_MIN_LENGTH = 6


def same_item_fix(kept: Item, other: Item) -> str:
    return "If they are one thing: " + command("retire", other.name, replacement=kept.name)


def collisions(inventory: Inventory) -> Iterator[Problem]:
    for group in inventory.names.collisions():
        if len(active := [item for item in group if item.active]) > 1:
            yield Problem(
                kind="collision",
                names=tuple(item.name for item in active),
                message=" and ".join(repr(item.name) for item in active)
                + " have spellings that differ only in case, spacing or punctuation.",
                fix=same_item_fix(active[0], active[1]),
            )


def near_collisions(inventory: Inventory) -> Iterator[Problem]:
    owners = {normalise(text): (text, item) for item in inventory if item.active for text in item.spellings}
    seen = set()
    for one, other in sorted(_one_edit_apart(owners)):
        (text, item), (other_text, other_item) = owners[one], owners[other]
        pair = frozenset((item.id, other_item.id))
        if len(pair) == 2 and pair not in seen:
            seen.add(pair)
            yield Problem(
                kind="near_collision",
                names=(item.name, other_item.name),
                message=f"{text!r} and {other_text!r} are one letter apart.",
                fix=same_item_fix(item, other_item),
            )


def _one_edit_apart(keys: Collection[str]) -> Iterator[tuple[str, str]]:
    """Pairs with a letter dropped, changed or swapped, found without comparing all pairs.

    Digits are left alone: they number a series, and are no slip.
    """
    by_length = defaultdict(list)
    for key in keys:
        if len(key) >= _MIN_LENGTH:
            by_length[len(key)].append(key)
    for length, group in by_length.items():
        for index in range(length):
            gapped = defaultdict(list)
            for key in group:
                if key[index].isalpha():
                    head, tail = key[:index], key[index + 1 :]
                    gapped[head + tail].append(key)
                    swapped = head + tail[:1] + key[index] + tail[1:]
                    if swapped > key and swapped in keys:
                        yield key, swapped
            for rest, alike in gapped.items():
                yield from pairwise([rest, *alike] if rest in keys else alike)
