"""A summary as JSON, CSV or one HTML page."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Any

from grounding.audit import Rates
from grounding.logs import wording
from grounding.logs.shapes import whole_characters
from grounding.logs.summary import NameRow, Summary
from grounding.saving import Cell, checked_target, replacing, write_csv

FORMAT_VERSION = 1
NAME_COLUMNS = (
    *("name", "status", "mentions", "answers", "failing_answers", "share", "cumulative_share"),
    *("variants", "suggestions", "existence", "example"),
)
_ROWS_ON_PAGE = 100


def write_report(summary: Summary, path: str | os.PathLike[str]) -> None:
    """Write an .html page, the whole summary as .json, or the table of outside names as .csv."""
    target = checked_target(path, REPORT_WRITERS)
    with replacing(target) as draft:
        REPORT_WRITERS[target.suffix.lower()](summary, draft)


def name_cells(row: NameRow) -> dict[str, Cell]:
    cells: dict[str, Any] = vars(row) | {
        "share": round(row.share, 4),
        "cumulative_share": round(row.cumulative_share, 4),
        "variants": " | ".join(row.variants),
        "suggestions": " | ".join(row.suggestions),
        "existence": row.existence or "",
        "example": wording.one_line(row.examples[0]),
    }
    return {column: cells[column] for column in NAME_COLUMNS}


def _write_table(summary: Summary, path: Path) -> None:
    def rows() -> Iterator[Sequence[Cell]]:
        yield NAME_COLUMNS
        yield from (list(name_cells(row).values()) for row in summary.names())

    write_csv(path, rows())


def _figures(rates: Rates, failing: int) -> dict[str, Any]:
    shares = {name: getattr(rates, name) for name in wording.RATE_LABELS}
    return {"responses": rates.responses, "failing": failing, **shares, "counts": vars(rates)}


def _write_json(summary: Summary, path: Path) -> None:
    totals = {
        "format_version": FORMAT_VERSION,
        "inventory": summary.inventory.digest,
        **_figures(summary.rates, summary.failing),
        "broken": summary.broken,
        "unanswered": summary.unanswered,
    }
    lists: dict[str, Iterable[object]] = {
        "groups": (
            {"field": field, "value": group.value, **_figures(group.rates, group.failing)}
            for field in summary.by
            for group in summary.groups(field)
        ),
        "names": map(asdict, summary.names()),
        "excluded": map(asdict, summary.names(excluded=True)),
    }
    # A row at a time, since the lists need not fit in memory. Half an emoji becomes a JSON escape.
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(json.dumps(totals).removesuffix("}"))
        for key, rows in lists.items():
            file.write(f',\n"{key}": [')
            for number, row in enumerate(rows):
                file.write(f"{',' if number else ''}\n  {json.dumps(row, ensure_ascii=False)}")
            file.write("]")
        file.write("}\n")


def _write_page(summary: Summary, path: Path) -> None:
    import jinja2

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"percent": wording.rate, "number": "{:,}".format}
    template = environment.from_string(files("grounding.logs").joinpath("report.html").read_text("utf-8"))
    page = template.render(summary=summary, wording=wording, limit=_ROWS_ON_PAGE)
    path.write_text(whole_characters(page), encoding="utf-8")


REPORT_WRITERS = {".html": _write_page, ".json": _write_json, ".csv": _write_table}
