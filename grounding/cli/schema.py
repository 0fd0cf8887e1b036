"""`grounding schema`"""

import json
from pathlib import Path
from typing import Any

import click

from grounding import Grounder, InputError, Inventory
from grounding.cli import options
from grounding.cli.output import DONE, note, say, say_json
from grounding.cli.sources import inventory_options
from grounding.schemas import gbnf


def _output(_: click.Context, __: click.Parameter, given: str | None) -> Any:
    if given is None:
        return None
    if ":" in given and not Path(given).exists():
        return options.imported(given, "MODULE:CLASS, or give a JSON Schema file")
    try:
        schema = json.loads(Path(given).read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{given} is not JSON: {error}.") from None
    if not isinstance(schema, dict):
        raise InputError(f'{given} is not a JSON Schema of "type": "object".')
    return schema


output_option = click.option(
    "--output", metavar="FILE|MODULE:CLASS", callback=_output, help="Your own JSON Schema or pydantic model."
)


@click.command("schema")
@click.argument("text", required=False)
@inventory_options
@output_option
@click.option("--format", type=click.Choice(["json", "gbnf"]), default="json", show_default=True)
@options.where_option
@click.option("--max-picks", type=int, help="The most items in one answer.  [default: 3]")
@click.option("--shortlist", type=int, help="Names to offer for TEXT.  [default: 10]")
@options.profile_option
@options.embedder_option
def command(
    inventory: Inventory, text: str | None, output: Any, format: str, where: tuple[str, ...], **settings: Any
) -> int:
    """Print a JSON Schema or grammar that allows listed names only: all of them, or the shortlist for TEXT.

    \b
    Example:
      grounding schema --inventory example --format gbnf > tools.gbnf
    """
    schema = Grounder(inventory, None, **options.given(settings)).json_schema(
        text, where=where, output=output
    )
    if output is None and not schema["properties"]["picks"]["maxItems"]:
        note("Warning: no item is eligible, so this allows only an empty list of picks.")
    if format == "json":
        say_json(schema)
    else:
        say(gbnf(schema).rstrip())
    return DONE
