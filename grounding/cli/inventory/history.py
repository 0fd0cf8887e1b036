"""Import into a store, and look at its versions."""

from typing import Literal

import click

from grounding._inventory import Inventory, Store
from grounding.cli import output
from grounding.cli.inventory.stores import DIGEST_SHOWN, report, store_options, writing_options
from grounding.cli.output import say_json, say_table
from grounding.cli.sources import reading_options


@click.command("import")
@click.argument("source", metavar="FILE")
@writing_options
@click.option(
    "--missing",
    type=click.Choice(["refuse", "keep", "remove"]),
    default="refuse",
    show_default=True,
    help="What to do when FILE lacks items that the store has.",
)
@reading_options
def import_(
    inventory: Inventory,
    store: Store,
    missing: Literal["refuse", "keep", "remove"],
    dry_run: bool,
    note: str,
    as_json: bool,
) -> None:
    """Create or update a store from a file or database.

    The import is saved whole or not at all. Aliases added and items retired in the store stay so.

    \b
    Example:
      grounding inventory import tools.xlsx --db tools.db --dry-run
    """
    changes = store.import_inventory(inventory, missing=missing, dry_run=dry_run, note=note or "import")
    report(changes, as_json, complete=dry_run)
    if dry_run and changes.removed and missing == "refuse":
        output.note("The real import will need --missing remove, or --missing keep.")


@click.command()
@store_options
def versions(store: Store, as_json: bool) -> None:
    """List a store's versions.

    Any command reads an earlier one with --at and its number or digest.

    \b
    Example:
      grounding inventory versions --db tools.db
    """
    if as_json:
        for version in store.versions():
            say_json(version.model_dump(mode="json"))
        return
    say_table(
        ("Version", "Digest", "Saved (UTC)", "Items", "Changes", "Note"),
        (
            (
                each.number,
                each.digest[:DIGEST_SHOWN],
                f"{each.created:%Y-%m-%d %H:%M}",
                each.items,
                f"+{each.added} ~{each.changed} -{each.removed}",
                each.note,
            )
            for each in store.versions()
        ),
    )


@click.command()
@click.argument("old", required=False)
@click.argument("new", required=False)
@store_options
def diff(old: str | None, new: str | None, store: Store, as_json: bool) -> None:
    """Compare two versions, by number or digest.

    NEW defaults to the latest version, and OLD to the one before it.

    \b
    Example:
      grounding inventory diff 1 3 --db tools.db
    """
    report(store.compare(old, new), as_json, complete=True)
