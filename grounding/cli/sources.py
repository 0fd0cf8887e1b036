"""Options that several commands share: where the inventory is, how to read it, and `--json`."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from grounding._inventory import Inventory
from grounding.example import INVENTORY_FILE

R = TypeVar("R")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


def parse_pairs(_: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    """The callback of a repeatable KEY=VALUE option."""
    for pair in pairs:
        if "=" not in pair[1:]:
            raise click.BadParameter(f"write {option.metavar}, not {pair!r}.")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}


# By the argument of `Inventory.load` that each one sets.
_READING = {
    "columns": click.option(
        "--column",
        "columns",
        metavar="FIELD=HEADER",
        multiple=True,
        callback=parse_pairs,
        help="The inventory's column for a field, as in name=Label. Repeatable.",
    ),
    "sheet": click.option(
        "--sheet", metavar="NAME", help="The sheet of a workbook, or list of a JSON or YAML file."
    ),
    "table": click.option("--table", metavar="NAME", help="A table or view in your own database."),
    "query": click.option("--sql", metavar="SELECT", help="A query on your own database."),
    "version": click.option("--at", metavar="VERSION", help="An earlier version, by number or digest."),
    "encoding": click.option("--encoding", metavar="NAME", help="The inventory's encoding, if not detected."),
    "decimal": click.option("--decimal", type=click.Choice([".", ","]), help="The inventory's decimal mark."),
}
# Where the option has another name, which leaves `query` and `version` free for commands.
_OPTION_NAMES = {"query": "sql", "version": "at"}


def load_source(source: str, **reading: Any) -> Inventory:
    """Like `Inventory.load`, but "example" is the bundled inventory."""
    return Inventory.load(
        INVENTORY_FILE if source == "example" and not Path(source).is_file() else source, **reading
    )


def reading_options(command: Callable[..., R]) -> Callable[..., R]:
    """Add the options that say how to read a source, and hand the command an `inventory` for its `source`."""

    @functools.wraps(command)
    def with_inventory(*args: Any, source: str, **options: Any) -> R:
        reading = {name: options.pop(_OPTION_NAMES.get(name, name)) for name in _READING}
        return command(*args, inventory=load_source(source, **reading), **options)

    decorated: Callable[..., R] = with_inventory
    for option in reversed(_READING.values()):
        decorated = option(decorated)
    return decorated


def inventory_options(command: Callable[..., R]) -> Callable[..., R]:
    """Add `--inventory` and the reading options, and hand the command one loaded `inventory`."""
    return click.option(
        "--inventory",
        "source",
        metavar="SRC",
        required=True,
        envvar="GROUNDING_INVENTORY",
        show_envvar=True,
        help="A file, a database URL, or 'example'.",
    )(reading_options(command))
