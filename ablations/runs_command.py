"""`grounding runs`"""

from pathlib import Path

import click

from ablations import compare, import_responses, score
from ablations.command import require_option, show
from ablations.report.tables import tests_table
from ablations.thresholds import Threshold
from grounding import InputError, Inventory
from grounding.audit import model_extractor
from grounding.cli import options
from grounding.cli.output import DONE, FINDINGS, note, say_json, say_table
from grounding.cli.sources import inventory_options, json_option
from grounding.models import load_model
from grounding.rendering import counted


@click.group("runs")
def command() -> None:
    """Score again, import and compare the runs of `grounding ablate`.

    \b
    Example:
      grounding runs compare runs/main runs/branch
    """


@command.command("score")
@click.argument("run", type=Path)
@click.option("--labels", metavar="FILE", help="A second judge: the run's answers.jsonl with `tools` added.")
@click.option("--extractor", metavar="SPEC", help="A model as a second judge: hf:NAME or openai:NAME.")
@click.option("--base-url", metavar="URL", help="The server of an openai: extractor.")
@click.option(
    "--ignore", metavar="NAME", multiple=True, help="A word in free text that is no name. Repeatable."
)
@require_option
@json_option
def score_run(
    run: Path,
    labels: str | None,
    extractor: str | None,
    base_url: str | None,
    ignore: tuple[str, ...],
    thresholds: list[Threshold],
    as_json: bool,
) -> int:
    """Score a stored run with today's detector, and write its reports again.

    \b
    Example:
      grounding runs score runs/first --require 'C5:hr<=10%'
    """
    if base_url and not extractor:
        raise InputError("--base-url needs a model on that server: --extractor openai:NAME.")
    model = load_model(extractor, base_url=base_url) if extractor else None
    summary = score(run, labels=labels, extractor=model_extractor(model) if model else None, ignore=ignore)
    return show(summary, run, thresholds, as_json)


@command.command("import")
@click.argument("files", nargs=-1, required=True, type=Path)
@inventory_options
@click.option("--queries", metavar="FILE", help="The questions' wording and expected answers, by id.")
@click.option("--out", metavar="DIR", type=Path, required=True, help="A new run, or one to add to.")
@json_option
def import_files(
    files: tuple[Path, ...], inventory: Inventory, queries: str | None, out: Path, as_json: bool
) -> int:
    """Import and score responses that were recorded elsewhere, or the study's result files.

    \b
    Example:
      echo '{"id": "q01", "model": "mine", "config": "C0", "text": "Try KiCad."}' > recorded.jsonl
      grounding runs import recorded.jsonl --inventory example --queries example --out runs/imported
    """
    questions = options.load_questions(queries) if queries else []
    note(
        f"Imported {counted(import_responses(inventory, files, out=out, questions=questions), 'new response')}."
    )
    return show(score(out), out, [], as_json)


@command.command("compare")
@click.argument("old", type=Path)
@click.argument("new", type=Path)
@click.option(
    "--tolerance",
    type=click.FloatRange(0, 1),
    metavar="FRACTION",
    help="Also fail when a rate is worse by more than this, significant or not.",
)
@json_option
def compare_runs(old: Path, new: Path, tolerance: float | None, as_json: bool) -> int:
    """Compare two runs question by question, and exit 1 on a regression.

    \b
    Example:
      grounding runs compare runs/main runs/branch --tolerance 0.05
    """
    comparison = compare(old, new, tolerance=tolerance)
    if as_json:
        for test in comparison.tests:
            say_json(test.model_dump(mode="json"))
    else:
        say_table(*tests_table(comparison.tests, "New less old"))
    for regression in comparison.regressions:
        note(f"Regression: {regression}")
    if not comparison.regressions:
        note("No regression was found.")
    return FINDINGS if comparison.regressions else DONE
