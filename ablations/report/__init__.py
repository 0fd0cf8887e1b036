"""Write a scored run's reports into its folder."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from ablations.contrasts import Readings
from ablations.folder import write_whole
from ablations.metrics import METRICS
from ablations.report import wording
from ablations.report.charts import chart_svg
from ablations.report.page import render_page
from ablations.report.tables import (
    as_markdown,
    detail_tables,
    escaped,
    judge_table,
    markdown_table,
    print_table,
    tests_table,
)
from ablations.summary import ArmSummary, Summary
from grounding.saving import Cell, replacing, write_csv

__all__ = ["chart_svg", "markdown_table", "print_table", "write_reports"]


def write_reports(summary: Summary, readings: Readings, folder: Path) -> None:
    write_whole(folder / "summary.json", json.dumps(summary.model_dump(mode="json"), indent=1) + "\n")
    write_whole(folder / "report.html", render_page(summary, readings))
    write_whole(folder / "report.md", "\n\n".join(part.strip() for part in _markdown(summary)) + "\n")
    write_whole(folder / "chart.svg", chart_svg(summary))
    write_whole(folder / "answers.jsonl", "".join(json.dumps(answer) + "\n" for answer in _answers(readings)))
    for name, rows in (("arms.csv", _arm_rows(summary.arms)), ("responses.csv", _response_rows(readings))):
        with replacing(folder / name) as draft:
            write_csv(draft, rows)


def _markdown(summary: Summary) -> Iterator[str]:
    yield "# Ablation"
    yield from map(escaped, summary.conclusion)
    yield markdown_table(summary)
    yield "Brackets hold 95% intervals, clustered by question. " + wording.recall_sentence(
        summary.detector_recall
    )
    yield "![Rates for each arm, with 95% intervals](chart.svg)"
    if summary.notes:
        yield "\n".join(f"- {escaped(note)}" for note in summary.notes)
    if summary.c3:
        yield "## The C3 verdict"
        yield from (escaped(wording.verdict_line(verdict, summary.detector_recall)) for verdict in summary.c3)
    tables = {"By the second judge": judge_table(summary)} | detail_tables(summary)
    for title, tests in (("Effects", summary.effects), ("Comparisons", summary.comparisons)):
        for group in dict.fromkeys(test.group for test in tests):
            tables[f"{title}: {group}"] = tests_table([test for test in tests if test.group == group], title)
    for title, table in tables.items():
        if table.rows:
            yield from (f"## {escaped(title)}", as_markdown(table))


def _answers(readings: Readings) -> Iterator[dict[str, object]]:
    """The texts as they were scored, to be labelled."""
    for arm, each in readings.items():
        for reading in (reading for reading in each if reading.text):
            question, repeat = reading.response.question, reading.response.repeat
            place = {"id": question, "model": arm.model, "config": arm.variant, "repeat": repeat}
            yield place | {"query": reading.question.query, "text": reading.text}


def _arm_rows(arms: Sequence[ArmSummary]) -> Iterator[Sequence[Cell]]:
    plain = [
        name
        for name in ArmSummary.model_fields
        if name not in ("applied", "intervals", "categories", "judged", "stopped")
    ]
    yield [*plain, *(f"{metric}_{side}" for metric in METRICS for side in ("low", "high"))]
    for arm in arms:
        limits = (limit for metric in METRICS for limit in arm.intervals.get(metric, ("", "")))
        yield [*("" if (value := getattr(arm, name)) is None else value for name in plain), *limits]


def _response_rows(readings: Readings) -> Iterator[Sequence[Cell]]:
    yield [
        "model",
        "arm",
        "question",
        "category",
        "repeat",
        "outcome",
        "names",
        "outside_names",
        "outside",
        "picks",
        "right",
    ]
    for arm, each in readings.items():
        for reading in each:
            response, scored = reading.response, reading.expected is not None and reading.outcome != "failed"
            yield [
                *(arm.model, arm.variant, response.question, reading.question.category, response.repeat),
                *(reading.outcome, reading.rates.names, reading.rates.outside_names),
                " | ".join({m.key: m.name for m in reading.mentions if m.outside}.values()),
                " | ".join(pick.item or pick.name for pick in reading.picks),
                int(reading.right) if scored else "",
            ]
