"""`grounding ask`"""

import json
import warnings
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from grounding import Grounder, Inventory
from grounding.cli import options
from grounding.cli.checks import check_options, record_options
from grounding.cli.describing import describe
from grounding.cli.output import DONE, FINDINGS, SERVICE_FAILURE, note, progress, say, say_json
from grounding.cli.schema import output_option
from grounding.cli.sources import inventory_options, json_option

_EXIT_STATUS = {"grounded": DONE, "abstained": DONE, "rejected": FINDINGS, "error": SERVICE_FAILURE}


@click.command("ask")
@inventory_options
@options.model_options()
@options.question_options
@click.option("--config", metavar="C0..C7", help="The mechanisms to use.  [default: C5, all three]")
@click.option("--allow-c3", is_flag=True, help="Allow a schema with neither context nor vocabulary.")
@options.answer_options
@options.setting_options
@output_option
@check_options()
@record_options
@click.option(
    "--trace", metavar="FILE", type=Path, help="Append each run's trace, with its unchecked drafts."
)
@click.option(
    "--concurrency",
    type=int,
    help="How many of --queries to ask at once.  [default: 4 on a server, 20 on a local model]",
)
@json_option
def command(
    inventory: Inventory,
    text: str | None,
    queries: str | None,
    where: tuple[str, ...],
    prefer: dict[str, float],
    output: Any,
    trace: Path | None,
    concurrency: int | None,
    as_json: bool,
    **settings: Any,
) -> int:
    """Answer a question with listed items only, or say that nothing fits.

    \b
    Example:
      grounding ask --inventory example --where price=free "What can simulate a buck converter?"
    """
    questions = options.load_questions(queries, text)
    model = settings.pop("model")
    grounder = Grounder(inventory, model, progress=options.embedding_progress, **options.given(settings))
    results = grounder.ask_many(
        (each.query for each in questions), where=where, prefer=prefer, output=output, concurrency=concurrency
    )
    # The guard's warning is also in each result, and is shown from there.
    warnings.filterwarnings("ignore", ".*A model fills an unmarked field")
    shown = progress(results, "Answering", len(questions)) if queries else results
    status, done, warned = DONE, 0, set()
    with trace.open("a", encoding="utf-8") if trace else nullcontext() as traces:
        for result, question in zip(shown, questions, strict=False):
            done += 1
            if traces:
                print(result.trace.model_dump_json(), file=traces, flush=True)
            if as_json:
                filled = {"output": result.output and json.loads(result.text)} if output else {}
                say_json(
                    {"id": question.id, "query": question.query, **result.model_dump(mode="json"), **filled}
                )
            else:
                say(
                    f"[{question.id}] {question.query}\n{describe(result)}\n" if queries else describe(result)
                )
            for warning in [warning for warning in result.warnings if warning not in warned]:
                warned.add(warning)
                note(f"Warning: {warning}")
            status = max(status, _EXIT_STATUS[result.status])
            if result.error:
                note(f"Error: {result.error.message}")
    if done < len(questions):
        note(f"Stopped after {done} of {len(questions)} questions.")
    return status
