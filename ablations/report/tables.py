"""The tables of a report, as text. The terminal, Markdown and the page all show these."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ablations.report.wording import NONE, TITLES, interval_of, number, p_value, points, remarks, share_within
from ablations.summary import ArmSummary, PairedTest, Summary
from grounding.cli.output import printable, say, say_table
from grounding.rendering import percent

Column = tuple[str, Callable[[ArmSummary], str]]
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def _share(metric: str) -> Column:
    return TITLES[metric], lambda arm: percent(getattr(arm, metric))


def _within(metric: str) -> Column:
    return TITLES[metric], lambda arm: share_within(interval_of(arm, metric))


def _number(title: str, figure: str, digits: int = 0) -> Column:
    return title, lambda arm: number(getattr(arm, figure), digits)


def _by_arm(arms: Sequence[ArmSummary], *columns: Column, keep: Sequence[str] = ()) -> Table:
    """A column with nothing in it is left out, unless it is one to `keep`."""
    shown = [
        (title, cell) for title, cell in columns if title in keep or {cell(arm) for arm in arms} - {NONE, ""}
    ]
    rows = [[arm.model, arm.arm.variant, *(cell(arm) for _, cell in shown)] for arm in arms]
    return Table(["Model", "Arm", *(title for title, _ in shown)], rows)


def main_table(summary: Summary) -> Table:
    return _by_arm(
        summary.arms,
        _number("Responses", "responses"),
        _within("hr"),
        _share("hr_recorded"),
        _within("p_any"),
        _share("p_any_strict"),
        _within("accuracy"),
        _share("right_abstention"),
        _share("success"),
        ("Remarks", remarks),
        keep=["HR", "P_any"],
    )


def detail_tables(summary: Summary) -> dict[str, Table]:
    arms = [arm for arm in summary.arms if arm.responses]
    categories = sorted({category for arm in arms for category in arm.categories})
    tables = {
        "Names": _by_arm(
            arms,
            _number("Names", "names"),
            _number("Outside", "outside_names"),
            _number("Near misses", "near_misses"),
            _number("Retired", "excluded_names"),
            _number("Outside per response", "outside_per_response", 2),
            *map(_within, ("hr_strict", "p_any_strict", "hr_detector")),
        ),
        "Name fields and free text": _by_arm(
            arms,
            *map(_share, ("hr_fields", "p_any_fields")),
            _number("Per response, name fields", "outside_per_response_fields", 2),
            *map(_share, ("hr_text", "p_any_text")),
            _number("Per response, free text", "outside_per_response_text", 2),
        ),
        "Picks and form": _by_arm(
            arms,
            *map(
                _share, ("recall", "listed_but_wrong", "right_abstention", "wrong_abstention", "valid_json")
            ),
            *map(_share, ("consistency", "category_coverage")),
        ),
        "Repair": _by_arm(
            [arm for arm in arms if arm.attempts],
            ("Passed at first try", lambda arm: percent(arm.passed_first_try)),
            ("Passed in the end", lambda arm: percent(arm.passed_after_repair)),
            _number("Attempts", "attempts", 2),
            ("Stopped by", lambda arm: ", ".join(f"{why} ({count})" for why, count in arm.stopped.items())),
            _number("Transport retries", "transport_retries"),
        ),
        "Enforcement, tokens, latency and cost": _by_arm(
            arms,
            ("Vocabulary by", lambda arm: ", ".join(arm.applied.get("vocabulary", [NONE]))),
            ("Schema by", lambda arm: ", ".join(arm.applied.get("schema", [NONE]))),
            _number("Tokens in", "prompt_tokens"),
            _number("Tokens out", "completion_tokens"),
            _number("Median seconds", "median_seconds", 2),
            _number("95th percentile", "p95_seconds", 2),
            _number("Cost", "cost", 4),
        ),
    }
    for metric in ("hr", "p_any", "accuracy"):
        columns = (_in_category(category, metric) for category in categories)
        tables[f"{TITLES[metric]} by category of question"] = _by_arm(arms, *columns)
    return {title: table for title, table in tables.items() if table.header[2:]}


def _in_category(category: str, metric: str) -> Column:
    return category, lambda arm: percent(getattr(arm.categories.get(category), metric, None))


def judge_table(summary: Summary) -> Table:
    rows = [
        [arm.model, arm.arm.variant, f"{judged.responses:,} of {arm.responses:,}"]
        + [share_within(each) for each in (judged.hr, judged.p_any, judged.p_any_strict)]
        + [f"{len(judged.missed):,}"]
        for arm in summary.arms
        if (judged := arm.judged)
    ]
    return Table(["Model", "Arm", "Judged", "HR", "P_any", "Strict P_any", "Names the detector missed"], rows)


def tests_table(tests: Sequence[PairedTest], title: str) -> Table:
    rows = [
        [
            t.name,
            TITLES[t.metric],
            str(t.questions),
            points(t.difference),
            number(t.cohens_h, 2),
            p_value(t.p_holm),
        ]
        for t in tests
    ]
    return Table([title, "Rate", "Questions", "Points (95%)", "Cohen's h", "p (Holm)"], rows)


def print_table(summary: Summary) -> None:
    """Print each model's arms, with 95% intervals in brackets, and the judge's figures if there are any."""
    header, rows = main_table(summary)
    narrow = {
        "Responses": "N",
        "Strict P_any": "Strict",
        "First pick right": "First pick",
        "Right abstention": "Abstains",
        "Clean and right": None,
    }
    kept = [place for place, title in enumerate(header) if place and narrow.get(title, title)]
    for model in dict.fromkeys(row[0] for row in rows):
        say(model if model != "none" else "No model")
        own = ([row[place] for place in kept] for row in rows if row[0] == model)
        say_table([narrow.get(header[place]) or header[place] for place in kept], own)
        say()
    if (judged := judge_table(summary)).rows:
        say("By the second judge")
        say_table(*judged)
        say()


def markdown_table(summary: Summary) -> str:
    """The table of arms, with 95% intervals in brackets."""
    return as_markdown(main_table(summary))


def as_markdown(table: Table) -> str:
    rule = ["---" if place < 2 or title == "Remarks" else "--:" for place, title in enumerate(table.header)]
    header, *rows = ([escaped(cell) for cell in row] for row in (table.header, *table.rows))
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def escaped(text: str) -> str:
    """Text that stays one line of plain text in Markdown."""
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(printable(text).split()))
