"""`grounding inventory`: import, list, search, edit and check."""

import click

from grounding.cli.inventory import checking, editing, embedding, history, listing, searching


@click.group("inventory")
def command() -> None:
    """Import, list, search, edit and check an inventory.

    Commands that only read take a file or a database. Edits need a store, which `import` creates.

    \b
    Example:
      grounding inventory check --inventory tools.csv
      grounding inventory import tools.csv --db tools.db
      grounding inventory alias KiCad "KiCad EDA" --db tools.db
    """


for _each in (
    listing.list_items,
    searching.command,
    embedding.embed,
    listing.show,
    listing.export,
    checking.check,
    history.import_,
    history.versions,
    history.diff,
    editing.add,
    editing.edit,
    editing.alias,
    editing.unalias,
    editing.retire,
    editing.restore,
    editing.mark,
):
    command.add_command(_each)
