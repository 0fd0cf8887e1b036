"""`grounding score`"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import click

from grounding import detect
from grounding._inventory import InputError, Row, read_rows, refuse
from grounding.cli.output import note, say_json, say_table
from grounding.cli.sources import json_option
from grounding.detect.scoring import score

SHIPPED_LABELS = Path(detect.__file__).with_name("labelled.jsonl")
_FIELDS = {"text": ("answer", "response"), "tools": ("names",), "mentions": (), "neutral": ()}
_SHARES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "occurrence_recall": "Occurrence recall",
    "neutral_flagged": "Neutral flagged",
    "false_alarms": "False alarms",
}


@click.command("score")
@click.argument("labels", type=Path, required=False)
@click.option(
    "--confidence",
    "confidences",
    type=click.FloatRange(0, 1),
    multiple=True,
    default=(detect.REPORT_CONFIDENCE, detect.BLOCK_CONFIDENCE),
    show_default=True,
    help="Count names at least this sure. Repeatable.",
)
@json_option
def command(labels: Path | None, confidences: tuple[float, ...], as_json: bool) -> None:
    """Score the name detector on labelled answers: yours, or the model-labelled set that it ships with.

    LABELS is JSON Lines or a table with the fields text, tools and, optionally, neutral.

    \b
    Example:
      echo '{"text": "Try KiCad on Linux.", "tools": ["KiCad"], "neutral": ["Linux"]}' > labels.jsonl
      grounding score labels.jsonl
    """
    records = _read_labels(labels or SHIPPED_LABELS)
    if not labels:
        note("These labels ship with the detector, and a model made them. Score your own answers too.")
    find = cache(lambda text: detect.find_names(text, min_confidence=min(confidences)))

    def rows(confidence: float) -> Iterator[dict[str, Any]]:
        scores = score(records, lambda text: [n[:2] for n in find(text) if n.confidence >= confidence])
        return ({"confidence": confidence, "form": form, **each._asdict()} for form, each in scores.items())

    table = [row for confidence in confidences for row in rows(confidence)]
    if as_json:
        for row in table:
            say_json(row)
        return
    plain = ("confidence", "form", "answers", "names")
    say_table(
        [*map(str.title, plain), *_SHARES.values()],
        ([*(row[key] for key in plain), *(f"{row[key]:.3f}" for key in _SHARES)] for row in table),
    )


def _read_labels(path: Path) -> list[dict[str, Any]]:
    records, problems = [], []
    for row in read_rows(path, _FIELDS):
        try:
            records.append(
                {"text": row.text("text"), "tools": _tools(row), "neutral": list(row.texts("neutral"))}
            )
        except InputError as error:
            problems.append(f"{row.place}: {error}.")
    refuse(str(path), problems)
    if not records:
        raise InputError(f"{path} holds no labelled answers.")
    return records


def _tools(row: Row) -> list[str]:
    if "tools" in row.fields:
        tools = list(row.texts("tools"))
    else:
        try:
            tools = [str(mention["text"]) for mention in row.value("mentions")]
        except (KeyError, TypeError):
            raise InputError('list the names in the text, as in "tools": ["KiCad"], or [] for none') from None
    if absent := [name for name in tools if name not in row.text("text")]:
        # The scorer would pass over it, and report a recall that the labels do not support.
        raise InputError(f"the label {absent[0]!r:.60} is not in the text; spell it as it stands there")
    return tools
