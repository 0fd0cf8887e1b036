"""`grounding review`"""

import tempfile
from pathlib import Path

import click

from grounding._inventory import InputError, Inventory, Store
from grounding.cli.inventory.stores import report
from grounding.cli.output import say
from grounding.cli.sources import inventory_options, json_option
from grounding.logs import apply_review

_FORMATS_WITH_MARKS = (".json", ".yaml", ".yml")


@click.command("review")
@click.argument("decisions", metavar="SHEET", type=Path)
@inventory_options
@click.option(
    "--out", metavar="FILE", type=Path, help="Write the edited inventory here; for one that is a file."
)
@click.option("--dry-run", is_flag=True, help="Show the changes, and save nothing.")
@click.option("--note", default="", help="Why, for the store's list of versions.")
@json_option
def command(
    inventory: Inventory, decisions: Path, out: Path | None, dry_run: bool, note: str, as_json: bool
) -> None:
    """Apply the decisions in a review sheet to the inventory: all of them, or none.

    `grounding audit --review SHEET` writes the sheet. A decision is add, alias of, ignore or fabricated.

    \b
    Example:
      grounding review names.xlsx --inventory tools.db --dry-run
      grounding review names.xlsx --inventory tools.csv --out tools.yaml
    """
    if not out and (store := _store_of(inventory)):
        report(apply_review(decisions, store, dry_run=dry_run, note=note), as_json, complete=True)
        return
    if out and out.resolve() == decisions.resolve():
        raise InputError(f"{out} is the sheet. Name another file for the inventory.")
    with tempfile.TemporaryDirectory() as folder:
        copy = Store(Path(folder, "inventory.db"))
        copy.import_inventory(inventory)
        changes = apply_review(decisions, copy).model_copy(update={"version": None})
        edited = copy.load()
    if out and (edited.ignored or edited.fabricated) and out.suffix.lower() not in _FORMATS_WITH_MARKS:
        raise InputError(
            f"{out} cannot hold ignored and fabricated names. Use --out {out.with_suffix('.yaml')}."
        )
    if dry_run:
        report(changes, as_json, complete=True)
        return
    if not out:
        raise InputError(
            "The sheet is sound, but only a store is edited in place. Add --out inventory.yaml to write an edited "
            "copy, or first make a store with `grounding inventory import FILE --db inventory.db`."
        )
    edited.export(out)
    if as_json:
        report(changes, as_json)
    else:
        counts = (
            f"{len(changes.added):,} added, {len(changes.changed):,} changed, {len(changes.marked):,} marked"
        )
        say(f"{counts}. From now on, use --inventory {out}")


def _store_of(inventory: Inventory) -> Store | None:
    """The store whose latest version this inventory is, if there is one."""
    try:
        store = Store(click.get_current_context().params["source"])
        return store if store.versions()[-1].digest == inventory.digest else None
    except InputError:
        return None
