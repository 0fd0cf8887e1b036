"""`grounding classifier`"""

from collections import Counter
from typing import Any

import click

from grounding.checks.classifier import (
    Classifier,
    Evaluation,
    Example,
    cross_validate,
    evaluate,
    read_examples,
    train,
)
from grounding.checks.classifier.diagram import panels, svg_diagram, text_diagram, title
from grounding.checks.classifier.model import COLLAPSED
from grounding.checks.classifier.storage import writable
from grounding.cli.options import stacked
from grounding.cli.output import DONE, note, progress, say, say_json, say_table
from grounding.cli.sources import json_option, load_source, parse_pairs
from grounding.saving import checked_target, replacing

# These arrive as keyword arguments for `_examples`.
_answer_options = stacked(
    click.argument("files", metavar="FILE...", nargs=-1, required=True),
    click.option(
        "--inventory",
        "source",
        metavar="SRC",
        envvar="GROUNDING_INVENTORY",
        show_envvar=True,
        help="Gives an answer with no context the records of the items that it names.",
    ),
    click.option(
        "--column",
        "columns",
        metavar="FIELD=HEADER",
        multiple=True,
        callback=parse_pairs,
        help="FILE's column for a field, as in hallucinated=Wrong. Repeatable.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, or list of a JSON or YAML file."),
    click.option("--encoding", metavar="NAME", help="FILE's encoding, if not detected."),
)
_seed_option = click.option("--seed", default=0, show_default=True, help="For dealing groups into folds.")


@click.group("classifier")
def command() -> None:
    """Train and evaluate the answer classifier, which gives the chance that an answer is sound.

    Labelled answers have the fields answer and hallucinated (true or false), and optionally question, context,
    domain and group.

    \b
    Example:
      grounding classifier evaluate labelled.csv --inventory tools.csv
    """


@command.command("train")
@_answer_options
@click.option("--out", metavar="FILE", required=True, help="The classifier to write, as JSON.")
@_seed_option
@json_option
def train_command(out: str, seed: int, as_json: bool, **reading: Any) -> int:
    """Train on labelled answers: answer, hallucinated, and optionally question, context, domain and group.

    \b
    Example:
      grounding classifier train labelled.csv --inventory tools.csv --out classifier.json
    """
    target, examples = writable(out), _examples(**reading)
    classifier = train(examples, seed=seed)
    classifier.save(target)
    hallucinated = Counter(example.domain for example in examples if example.hallucinated)
    rows = [
        (domain, count, hallucinated[domain], "own" if domain in classifier.domains else "global")
        for domain, count in Counter(example.domain for example in examples).items()
    ]
    header = ("Domain", "Answers", "Hallucinated", "Calibration")
    if as_json:
        for row in rows:
            say_json(dict(zip(map(str.lower, header), row, strict=True)))
    else:
        say_table(header, ((domain or "No domain", *rest) for domain, *rest in rows))
    for domain in classifier.collapsed:
        where = "with the global calibration" if domain is None else f"for {domain}"
        note(f"Warning: the scores collapsed {where}: {COLLAPSED}. Label more answers.")
    note(f"Wrote {target}. See what it is worth with `grounding classifier evaluate` on the same answers.")
    return DONE


@command.command("evaluate")
@_answer_options
@click.option("--classifier", "trained", metavar="FILE", help="Test this one, instead of cross-validating.")
@click.option("--diagram", metavar="FILE", help="Write the reliability diagram, as SVG.")
@_seed_option
@json_option
def evaluate_command(
    trained: str | None, diagram: str | None, seed: int, as_json: bool, **reading: Any
) -> int:
    """Report AUROC, F1, ECE and reliability, by cross-validation or for a trained classifier.

    \b
    Example:
      grounding classifier evaluate labelled.csv --inventory tools.csv --diagram reliability.svg
    """
    target = checked_target(diagram, [".svg"]) if diagram else None
    if trained is None:
        done = cross_validate(
            _examples(**reading), seed=seed, progress=lambda folds: progress(folds, "Folds", len(folds))
        )
    else:
        done = evaluate(Classifier.load(trained), _examples(**reading))
    if as_json:
        for figures in (*done.domains, done.pooled):
            say_json(figures.model_dump())
    else:
        _show(done)
    for warning in done.warnings:
        note(f"Warning: {warning}")
    if target:
        with replacing(target) as draft:
            draft.write_text(svg_diagram(done), encoding="utf-8")
        note(f"Wrote {target}.")
    return DONE


def _examples(files: tuple[str, ...], source: str | None, **reading: Any) -> list[Example]:
    inventory = load_source(source) if source else None
    examples = [example for file in files for example in read_examples(file, inventory, **reading)]
    if not any(example.context for example in examples):
        cause = "name no listed item" if source else "have no context; give --inventory or a `context` field"
        note(f"Warning: only wording and questions count, because the answers {cause}.")
    return examples


def _show(done: Evaluation) -> None:
    def decimal(value: float | None) -> str:
        return "n/a" if value is None else f"{value:.3f}"

    say_table(
        ["Domain", "Answers", "Hallucinated", "AUROC", "Length alone", "F1", "ECE", "Far"],
        (
            [
                title(each),
                f"{each.answers:,}",
                f"{each.hallucinated:,}",
                *map(decimal, (each.auroc, each.length_auroc, each.f1, each.ece)),
                f"{each.far:.0%}",
            ]
            for each in panels(done)
        ),
    )
    for each in panels(done):
        say(f"\n{title(each)}: where it is well calibrated, the bar ends at the mark")
        for line in text_diagram(each):
            say(line)
