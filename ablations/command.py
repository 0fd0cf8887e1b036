"""`grounding ablate`"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ablations import ModelSpec, Summary, ablate, estimate, print_table
from ablations.design import Agent, read_design
from ablations.design_file import CommandWithDesign
from ablations.planning import Estimate
from ablations.report.wording import verdict_line
from ablations.thresholds import Threshold
from grounding import InputError, Inventory
from grounding.cli import options
from grounding.cli.checks import check_options
from grounding.cli.output import DONE, FINDINGS, SERVICE_FAILURE, note, progress, say, say_json
from grounding.cli.sources import inventory_options, json_option

_PER_MODEL = [name for name in ModelSpec.model_fields if name not in ("model", "label")]

require_option = click.option(
    "--require",
    "thresholds",
    metavar="CONDITION",
    multiple=True,
    callback=lambda _, __, given: [Threshold.parse(text) for text in given],
    help="Exit 1 unless this holds, as in 'full:p_any<=2%'. Repeatable.",
)


@click.command("ablate", cls=CommandWithDesign)
@click.option("--design", metavar="FILE", expose_value=False, help="A TOML file with any of these options.")
@inventory_options
@click.option("--queries", metavar="FILE", required=True, help="A file of questions, or 'example'.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Ask only the first N questions.")
@click.option(
    "--out", metavar="DIR", type=Path, required=True, help="The run's folder. The same command resumes."
)
@click.option(
    "--model", "models", metavar="SPEC", multiple=True, help="hf:NAME, openai:NAME or none. Repeatable."
)
@click.option(
    "--agent",
    "agents",
    metavar="MODULE:FUNCTION",
    multiple=True,
    help="Your own agent as an arm. Repeatable.",
)
@click.option(
    "--configs", metavar="LIST", help="C0..C7, retrieval, full, or full+SIGNAL.  [default: the first ten]"
)
@click.option("--enforcement", metavar="LIST", help="enforced, prompted or both.  [default: enforced]")
@click.option("--slots", metavar="LIST", help="optional, filled or both.  [default: optional]")
@click.option(
    "--effort", "efforts", metavar="LIST", help="Reasoning efforts to compare, as in default,low,high."
)
@click.option("--repeats", type=int, help="Responses to each question.  [default: 1]")
@options.setting_options
@options.answer_options
@check_options()
@options.profile_option
@click.option(
    "--request-template", metavar="TEXT", help="The end of the prompt.  [default: Request: {question}]"
)
@options.embedder_option
@click.option("--base-url", metavar="URL", help="The server of the openai: models.")
@click.option(
    "--key-variable", metavar="NAME", help="The variable with their key.  [default: OPENAI_API_KEY]"
)
@click.option("--timeout", type=float, help="Seconds to wait for a reply.  [default: 120]")
@click.option("--concurrency", type=int, help="Calls at a time.  [default: 4; a batch for a local model]")
@click.option("--requests-per-minute", type=float, help="A rate limit for each model.")
@click.option("--input-price", type=float, help="For a million tokens.")
@click.option("--output-price", type=float, help="For a million tokens.")
@click.option("--budget", type=float, help="The most that the whole run may cost, in the prices' currency.")
@click.option("--max-calls", type=int, help="The most calls that this command may make.")
@options.cluster_option
@click.option("--dry-run", is_flag=True, help="Show the calls, tokens and cost still to come, and stop.")
@click.option("--yes", is_flag=True, help="Do not ask before calling a server.")
@require_option
@json_option
def command(
    inventory: Inventory,
    queries: str,
    limit: int | None,
    out: Path,
    cluster: str | None,
    dry_run: bool,
    yes: bool,
    thresholds: list[Threshold],
    as_json: bool,
    **design: Any,
) -> int:
    """Measure which mechanisms a model needs on an inventory, and write DIR/report.html.

    \b
    Example:
      grounding ablate --inventory example --queries example --limit 10 \\
        --model hf:HuggingFaceTB/SmolLM2-360M-Instruct --configs C0,C3,C5 --out runs/first
    """
    questions = options.load_questions(queries)[:limit]
    design = options.given(design)
    design |= {"models": _models(design), "agents": dict(map(_agent, design["agents"]))}
    specs = read_design({name: design[name] for name in ("models", "agents")}).models
    remote = {spec.name for spec in specs if spec.is_remote}
    if dry_run or remote:
        estimates = estimate(inventory, questions, out=out, **design)
        for each in estimates:
            if dry_run and as_json:
                say_json(each._asdict())
            else:
                (say if dry_run else note)(_describe(each))
        if dry_run:
            if not estimates:
                note("No model has anything left to answer.")
            return DONE
        if (
            not yes
            and "budget" not in design
            and sys.stdin.isatty()
            and remote & {e.model for e in estimates}
        ):
            click.confirm("Make these calls?", abort=True, err=True)
    summary = ablate(inventory, questions, out=out, progress=progress, cluster=cluster, **design)
    status = show(summary, out, thresholds, as_json)
    asked = {*design["agents"], *(spec.name for spec in specs)}
    return SERVICE_FAILURE if any(arm.failed for arm in summary.arms if arm.model in asked) else status


def show(summary: Summary, folder: Path, thresholds: Sequence[Threshold], as_json: bool) -> int:
    """Print a run's results, and return the exit status that its thresholds give."""
    if as_json:
        for arm in summary.arms:
            say_json(arm.model_dump(mode="json"))
    else:
        say("\n".join(summary.conclusion) + "\n")
        print_table(summary)
        for verdict in summary.c3:
            say(f"\n{verdict_line(verdict, summary.detector_recall)}")
        say()
    for remark in summary.notes:
        note(f"Note: {remark}")
    note(f"Report: {folder / 'report.html'}")
    breaches = [breach for threshold in thresholds for breach in threshold.breaches(summary)]
    for breach in breaches:
        note(f"Failed: {breach}")
    return FINDINGS if breaches else DONE


def _models(design: dict[str, Any]) -> list[dict[str, Any]]:
    """Takes the options about models out of `design`. They serve every model that does not set its own."""
    shared = {name: design.pop(name) for name in _PER_MODEL if name in design}
    models = [
        *click.get_current_context().meta.get("models", []),
        *({"model": spec} for spec in design["models"]),
    ]
    remote = [str(model.get("model")).startswith("openai:") for model in models]
    local = (
        {name: shared[name] for name in shared if name in ("concurrency", "efforts")}
        if any(remote)
        else shared
    )
    return [(shared if is_remote else local) | model for model, is_remote in zip(models, remote, strict=True)]


def _agent(given: str) -> tuple[str, Agent]:
    name, _, target = given.rpartition("=")
    agent = options.imported(target, "MODULE:FUNCTION")
    if not callable(agent):
        raise InputError(f"The agent {target!r} is not a function. Write it as MODULE:FUNCTION.")
    return name or target, agent


def _describe(each: Estimate) -> str:
    tokens = f", about {each.prompt_tokens:,} tokens in and {each.completion_tokens:,} out" * bool(
        each.prompt_tokens
    )
    cost = "" if each.cost is None else f", costing about {each.cost:.{2 if each.cost >= 0.1 else 4}f}"
    return f"{each.model}: {each.calls:,} calls{tokens}{cost}."
