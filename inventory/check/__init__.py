"""Find what in an inventory will hurt results, and say how to mend it."""

import re
from collections.abc import Iterator

from ..snapshot import Inventory
from .aliases import likely_aliases
from .problem import Problem, command, is_plain_word
from .similar import collisions, near_collisions

__all__ = ["Problem", "check_inventory"]

_REFUSED_IN_ENUM = re.compile(r'["\\\x00-\x1f\x7f]')


def check_inventory(inventory: Inventory) -> list[Problem]:
    """The problems, gravest kind first. Changes nothing."""
    checks = (
        _no_active_item,
        collisions,
        _refused_in_enum,
        _bad_replacements,
        _missing_descriptions,
        near_collisions,
        _plain_words,
        likely_aliases,
    )
    return [problem for check in checks for problem in check(inventory)]


def _no_active_item(inventory: Inventory) -> Iterator[Problem]:
    if not any(item.active for item in inventory):
        yield Problem(kind="empty", names=(), message="No item is active.", fix="Add or restore an item.")


def _refused_in_enum(inventory: Inventory) -> Iterator[Problem]:
    for item in inventory:
        if item.active and (found := _REFUSED_IN_ENUM.search(item.name)):
            inches = re.sub(r'(?<=\d)"', "-inch", item.name) if item.name.count('"') == 1 else item.name
            safe = _REFUSED_IN_ENUM.sub("", inches.replace("\\", "/")) or "NAME"
            yield Problem(
                kind="enum_refused",
                names=(item.name,),
                message=f"{item.name!r} holds {found[0]!r}.",
                fix=command("edit", item.name, name=safe),
            )


def _bad_replacements(inventory: Inventory) -> Iterator[Problem]:
    for item in inventory:
        successor = inventory.get(item.replacement)
        if not item.active and item.replacement and not (successor and successor.active):
            state = (
                f"{successor.name!r}, which is retired too"
                if successor
                else f"the unlisted {item.replacement!r}"
            )
            yield Problem(
                kind="bad_replacement",
                names=(item.name,),
                message=f"{item.name!r} is replaced by {state}.",
                fix=command("retire", item.name, replacement="NAME"),
            )


def _missing_descriptions(inventory: Inventory) -> Iterator[Problem]:
    for item in inventory:
        if item.active and item.description.casefold().strip(".-? ") in (
            "",
            "n/a",
            "tbd",
            item.name.casefold(),
        ):
            yield Problem(
                kind="missing_description",
                names=(item.name,),
                message=f"{item.name!r} has no description.",
                fix=command("edit", item.name, description="TEXT"),
            )


def _plain_words(inventory: Inventory) -> Iterator[Problem]:
    for item in inventory:
        for text in filter(is_plain_word, item.spellings):
            own = text == item.name
            yield Problem(
                kind="plain_word",
                names=(item.name,),
                message=f"{text!r}{'' if own else f', an alias of {item.name!r},'} is an everyday word.",
                fix=command("edit", text, name=f"VENDOR {text}")
                if own
                else command("unalias", item.name, text),
            )
