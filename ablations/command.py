"""`grounding ablate`"""

from typing import Any

import click

from ablations import ModelSpec, ablate, print_table
from grounding import Inventory
from grounding.cli import options
from grounding.cli.output import DONE, progress
from grounding.cli.sources import inventory_options


@click.command("ablate")
@inventory_options
@click.option("--queries", metavar="FILE", required=True, help="A file of questions, or 'example'.")
@click.option("--limit", type=click.IntRange(1), help="Ask only the first N questions.")
@click.option("--model", "models", metavar="SPEC", multiple=True, help="hf:NAME or openai:NAME. Repeatable.")
@click.option("--base-url", metavar="URL", help="The server of the openai: models.")
@click.option(
    "--concurrency", type=click.IntRange(1, 256), help="Calls at a time.  [default: 4; 20 if local]"
)
@click.option("--configs", metavar="LIST", help="Any of C0..C7, retrieval and full.  [default: all ten]")
@click.option("--enforcement", metavar="LIST", help="enforced, prompted or both.  [default: enforced]")
@click.option("--slots", metavar="LIST", help="optional, filled or both.  [default: optional]")
@click.option("--repeats", type=int, help="[default: 1]")
@options.setting_options
@options.embedder_option
@click.option("--out", metavar="DIR", required=True, help="The run's folder. The same command resumes it.")
def command(
    inventory: Inventory,
    queries: str,
    limit: int | None,
    models: tuple[str, ...],
    base_url: str | None,
    concurrency: int | None,
    **design: Any,
) -> int:
    """Measure what each mechanism does for a model."""
    specs = [ModelSpec(model=model, base_url=base_url, concurrency=concurrency) for model in models]
    questions = options.load_questions(queries)[:limit]
    print_table(ablate(inventory, questions, specs, progress=progress, **options.given(design)))
    return DONE
