"""`grounding inventory embed`"""

import click

from grounding._inventory import Inventory, Search
from grounding.cli import options
from grounding.cli.output import say, say_json
from grounding.cli.sources import inventory_options, json_option


@click.command()
@inventory_options
@options.embedder_option
@json_option
def embed(inventory: Inventory, embedder: str, as_json: bool) -> None:
    """Embed every item, so that search finds them by meaning.

    Up to 10,000 items, the first search does this by itself. Stop it at any time: the next run goes on from there.

    \b
    Example:
      grounding inventory embed --inventory tools.db
    """
    Search(inventory, embedder=embedder, progress=options.embedding_progress).embed()
    if as_json:
        say_json({"items": len(inventory), "digest": inventory.digest})
    else:
        say(f"Embedded. Items: {len(inventory):,}.")
