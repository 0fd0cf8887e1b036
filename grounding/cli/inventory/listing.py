"""Commands that print or export an inventory."""

import json
import textwrap
from itertools import islice
from pathlib import Path

import click

from grounding._inventory import InputError, Inventory
from grounding.cli.inventory.stores import DIGEST_SHOWN
from grounding.cli.output import note, say, say_json, say_table
from grounding.cli.sources import inventory_options, json_option

_DESCRIPTION_SHOWN = 90
_ITEMS_SHOWN = 10_000


@click.command("list")
@inventory_options
@click.option("--category", default="", help="Only items whose category holds this text.")
@json_option
def list_items(inventory: Inventory, category: str, as_json: bool) -> None:
    """List the items, retired ones included.

    \b
    Example:
      grounding inventory list --inventory example --category simulation
    """
    chosen = (item for item in inventory if category.casefold() in item.category.casefold())
    if as_json:
        for item in chosen:
            say_json(item.model_dump(mode="json"))
        return
    items = list(islice(chosen, _ITEMS_SHOWN))
    if items:
        say_table(
            ("Name", "Aliases", "Category", "Description"),
            (
                (
                    item.name if item.active else f"{item.name} (retired)",
                    " | ".join(item.aliases),
                    item.category,
                    textwrap.shorten(item.description, _DESCRIPTION_SHOWN, placeholder="..."),
                )
                for item in items
            ),
        )
    if next(chosen, None):
        note(f"These are the first {_ITEMS_SHOWN:,}. Add --json to list them all.")
        return
    retired = sum(not item.active for item in items)
    note(f"Items: {len(items):,}, of which retired: {retired:,}. Digest: {inventory.digest[:DIGEST_SHOWN]}.")


@click.command()
@click.argument("name")
@inventory_options
@json_option
def show(name: str, inventory: Inventory, as_json: bool) -> None:
    """Show everything about one item.

    \b
    Example:
      grounding inventory show KiCad --inventory example
    """
    item = inventory.resolve(name) or inventory.get(name)
    if item is None:
        closest = ", ".join(repr(each.name) for each in inventory.names.suggest(name)) or "none"
        raise InputError(f"No item is called {name!r}. The closest: {closest}.")
    if as_json:
        say_json(item.model_dump(mode="json"))
        return
    record = item.model_dump(mode="json", exclude_defaults=True, exclude={"attributes"})
    for field, value in [*record.items(), *item.attributes.items()]:
        say(f"{field}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@inventory_options
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
@json_option
def export(file: Path, inventory: Inventory, overwrite: bool, as_json: bool) -> None:
    """Write the inventory to a file.

    The name of FILE gives the format: .csv, .tsv, .xlsx, .json, .jsonl or .yaml.

    \b
    Example:
      grounding inventory export tools.xlsx --inventory tools.db
    """
    if file.exists() and not overwrite:
        raise InputError(f"{file} exists. Replace it with --overwrite, or choose another name.")
    inventory.export(file)
    if as_json:
        say_json({"file": str(file), "items": len(inventory), "digest": inventory.digest})
    else:
        say(f"Wrote {file}. Items: {len(inventory):,}. Digest: {inventory.digest[:DIGEST_SHOWN]}.")
