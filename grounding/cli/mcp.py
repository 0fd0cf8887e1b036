"""`grounding mcp`"""

import sys
from typing import Any

import click

from grounding import Grounder, Inventory
from grounding.cli import options
from grounding.cli.checks import check_options, record_options
from grounding.cli.output import DONE, note
from grounding.cli.sources import inventory_options
from grounding.extras import require_extra


@click.command("mcp")
@inventory_options
@options.model_options("none")
@options.where_option
@options.profile_option
@options.embedder_option
@options.setting_options
@options.answer_options
@check_options()
@record_options
def command(inventory: Inventory, where: tuple[str, ...], model: Any, **settings: Any) -> int:
    """Offer the inventory to an MCP client, on stdio.

    The tools are search_inventory, get_item, check_answer and recommend. Only recommend uses --model.

    \b
    Example:
      grounding mcp --inventory tools.csv --where licence=open-source
    """
    require_extra("mcp", "The MCP server", "mcp")
    from grounding.mcp_server import mcp_server

    server = mcp_server(Grounder(inventory, model, **options.given(settings)), where=where)
    if sys.stdin.isatty():
        note("Waiting for an MCP client on stdin. Put this command in the client's settings; Ctrl-D ends it.")
    server.run("stdio")
    return DONE
