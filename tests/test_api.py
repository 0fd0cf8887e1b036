"""The public API is what docs/api.md lists, and it names the type of whatever it gives back."""

import importlib
import inspect
import re
from functools import cached_property
from pathlib import Path
from typing import get_args, get_type_hints

from inventory import Inventory

PAGE = (Path(__file__).parent.parent / "docs" / "api.md").read_text("utf-8")
# Working parts that a public object has to hold.
INTERNAL = {
    "AllowedNames",
    "Checked",
    "Closer",
    "Clues",
    "Groups",
    "JsonString",
    "ModelEntry",
    "Pipeline",
    "Terms",
}


def listed():
    names, module = {}, None
    for first, cell in re.findall(r"^\| (?:`([\w.]+)` )?\|[^|]+\|(.+)\|$", PAGE, re.MULTILINE):
        module = importlib.import_module(first) if first else module
        names.setdefault(module, []).extend(re.findall(r"`(\w+)`", cell))
    return names


LISTED = listed()
PUBLIC = [getattr(module, name) for module, names in LISTED.items() for name in names]


def hints(thing):
    try:
        return get_type_hints(thing)
    except NameError:  # A type that is imported only for checking.
        return {}


def given_back(thing):
    """The annotations of what a function returns, or of a class's fields, properties and methods."""
    if inspect.isfunction(thing):
        return [hints(thing).get("return")]
    if isinstance(thing, property | cached_property | classmethod):
        return given_back(getattr(thing, "fget", None) or getattr(thing, "func", None) or thing.__func__)
    if not inspect.isclass(thing):
        return []
    fields = [hint for name, hint in hints(thing).items() if not name.startswith("_")]
    members = [member for name, member in vars(thing).items() if not name.startswith("_")]
    return fields + [hint for member in members for hint in given_back(member)]


def our_classes(hint):
    if inspect.isclass(hint) and hint.__module__.split(".")[0] in ("grounding", "ablations", "inventory"):
        yield hint
    for argument in get_args(hint):
        yield from our_classes(argument)


def test_the_page_lists_every_export():
    exported = {(module, name) for module in LISTED for name in getattr(module, "__all__", ())}
    assert {name for module, name in exported if getattr(module, name) not in PUBLIC} == set()


def test_whatever_is_given_back_has_a_public_type():
    reached = {kind for thing in PUBLIC for hint in given_back(thing) for kind in our_classes(hint)}
    assert Inventory in reached
    assert {kind.__name__ for kind in reached if kind not in PUBLIC} <= INTERNAL
