"""`grounding serve`"""

import dataclasses
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from grounding import Grounder, Inventory
from grounding.cli import options
from grounding.cli.checks import check_options, record_options
from grounding.cli.output import DONE, note
from grounding.cli.sources import inventory_options, reading_options
from grounding.serve import create_app
from grounding.serve.listening import listen, run, url_of
from grounding.serve.options import Options
from grounding.wrapping.policies import POLICIES


def _proxy_option(flag: str, help: str, **more: Any) -> Callable[[Any], Any]:
    """An option that sets the field of `Options` with the same name."""
    default = getattr(Options, flag.removeprefix("--").replace("-", "_"))
    return click.option(flag, default=default, show_default=True, help=help, **more)


def _key_option(flag: str, variable: str, help: str) -> Callable[[Any], Any]:
    return click.option(flag, metavar="KEY", envvar=variable, show_envvar=True, help=help)


@click.command("serve")
@inventory_options
@click.option("--upstream", metavar="URL", required=True, help="The base URL of an OpenAI-compatible server.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs an API key.")
@_key_option("--api-key", "GROUNDING_API_KEY", "What clients must send. It never goes upstream.")
@_key_option("--upstream-key", "GROUNDING_UPSTREAM_KEY", "With neither key, each client's own is passed on.")
@_proxy_option("--policy", "What to do with an answer that fails.", type=click.Choice(POLICIES))
@click.option("--rejection-message", metavar="TEXT", help="What a client gets in place of a rejected answer.")
@click.option("--max-attempts", type=int, help="Replies to check under `retry`.  [default: 3]")
@options.where_option
@click.option(
    "--name-field",
    "name_fields",
    metavar="FIELD",
    multiple=True,
    help="A JSON field that holds a name. Repeatable.",
)
@click.option(
    "--argument",
    "arguments",
    metavar="TOOL.ARG",
    multiple=True,
    help="An argument that holds a name. Repeatable.",
)
@click.option("--log", metavar="FILE", type=Path, help="Append questions and drafts, for `grounding audit`.")
@_proxy_option("--reload-every", "How often to read the inventory again; 0 for never.", metavar="SECONDS")
@_proxy_option("--max-stale", "How long to serve an inventory that cannot be read again.", metavar="SECONDS")
@_proxy_option("--max-body", "The largest request.", metavar="BYTES")
@_proxy_option("--max-concurrent", "The most requests at once.", metavar="N")
@_proxy_option("--upstream-timeout", "How long the upstream may be silent.", metavar="SECONDS")
@click.option("--shortlist", type=int, help="Items that the upstream is told about.  [default: 10]")
@click.option("--context-tokens", type=int, help="The budget for their records.  [default: 2000]")
@click.option(
    "--scope", type=click.Choice(["shortlist", "inventory"]), help="The vocabulary.  [default: shortlist]"
)
@options.profile_option
@options.embedder_option
@options.model_options("none")
@check_options()
@record_options
def command(inventory: Inventory, upstream: str, host: str, port: int, **settings: Any) -> int:
    """Ground any OpenAI client: give it this proxy's URL in place of its server's.

    --model answers only the route /v1/ask. Chat requests name their own model.

    \b
    Example:
      grounding serve --inventory tools.csv --upstream http://localhost:8080/v1 --port 8000
    """
    proxy = options.given({field.name: settings.pop(field.name) for field in dataclasses.fields(Options)})
    model = settings.pop("model")

    def grounder(inventory: Inventory) -> Grounder:
        return Grounder(inventory, model, progress=options.embedding_progress, **options.given(settings))

    # The port comes first: indexing can take minutes, and would be lost on a port in use.
    with listen(host, port, has_key="api_key" in proxy) as listener:
        app = create_app(_loader(inventory), upstream, grounder=grounder, **proxy)
        key = (
            "its own key"
            if "upstream_key" in proxy
            else "no key"
            if "api_key" in proxy
            else "each client's key"
        )
        note(f"Serving on {url_of(listener)} with the policy {proxy['policy']}. The upstream gets {key}.")
        logger = logging.getLogger("grounding.serve")
        logger.setLevel(logging.INFO)
        logger.addHandler(_Notes())
        run(app, listener)
    return DONE


def _loader(first: Inventory) -> Callable[[], Inventory]:
    """Gives the inventory that was read already, and then reads it anew with the same options."""
    given, unused = click.get_current_context().params, [first]
    read: Callable[..., Inventory] = reading_options(lambda inventory, **_: inventory)
    return lambda: unused.pop() if unused else read(**given)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())
