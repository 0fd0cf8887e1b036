"""The review sheet: outside names go to the inventory's owner, and decisions come back."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from grounding._inventory import (
    Changes,
    Draft,
    InputError,
    Inventory,
    NameIndex,
    Row,
    Store,
    normalise,
    read_rows,
    refuse,
)
from grounding.logs.reports import NAME_COLUMNS, name_cells
from grounding.logs.summary import Summary
from grounding.saving import Cell, checked_target, replacing, write_csv

MAX_SHEET_ROWS = 5_000

_DECISIONS = ("add", "alias of", "ignore", "fabricated")
_DECISION = re.compile(
    r"(add|ignore|fabricated)(?:e?d)?|alias(?:[ _-]of\b)?(?:\s*[:\s]\s*(.*))?", re.I | re.S
)
_MARKS: dict[str, Literal["ignored", "fabricated"]] = {"ignore": "ignored", "fabricated": "fabricated"}
_FIELDS = {"name": (), "decision": (), "alias_of": (), "description": (), "category": ()}
_COLUMNS = (
    *("name", "decision", "alias_of", "suggestions", "mentions", "answers", "cumulative_share"),
    *("example", "variants", "existence", "description", "category"),
)
_WIDTHS = {"name": 28, "alias_of": 24, "suggestions": 24, "example": 80, "variants": 24, "description": 40}


def write_review(summary: Summary, path: str | os.PathLike[str]) -> None:
    """Write the most mentioned outside names to a .csv or .xlsx sheet, with columns for a decision on each."""
    target = review_target(path, summary.inventory)
    cells = map(name_cells, summary.names(MAX_SHEET_ROWS))
    rows = [[each[column] if column in NAME_COLUMNS else "" for column in _COLUMNS] for each in cells]
    with replacing(target) as draft:
        (write_csv if target.suffix.lower() == ".csv" else _write_workbook)(draft, [_COLUMNS, *rows])


def review_target(path: str | os.PathLike[str], inventory: Inventory) -> Path:
    """Refuses to replace a file that is not a sheet, or whose decisions the inventory does not yet reflect."""
    target = checked_target(path, (".csv", ".xlsx"))
    if target.is_file() and target.stat().st_size:
        try:
            decided = [row.text("name") for row in _read_sheet(target) if row.text("decision")]
        except InputError:
            raise InputError(f"{target} exists, and is not a review sheet. Name another file.") from None
        marked = inventory.ignored | inventory.fabricated
        if any(name not in marked and not inventory.resolve(name) for name in decided):
            raise InputError(
                f"{target} holds decisions that the inventory lacks. "
                "Apply them with `grounding review`, or name another file."
            )
    return target


def _write_workbook(path: Path, rows: Sequence[Sequence[Cell]]) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Review", "C2"
    for column, (header, *values) in enumerate(zip(*rows, strict=True), 1):
        sheet.cell(1, column, header).font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(column)].width = _WIDTHS.get(
            header, max(13, len(header) + 2)
        )
        for number, value in enumerate(values, 2):
            cell = sheet.cell(number, column)
            if isinstance(value, str):
                cell.value = ILLEGAL_CHARACTERS_RE.sub("\ufffd", re.sub("[\ufffe\uffff]", "\ufffd", value))
                cell.data_type, cell.number_format = "s", "@"  # Text, even after someone edits it.
            else:
                cell.value, cell.number_format = value, "0.0%" if header == "cumulative_share" else "General"
    choices = DataValidation(type="list", formula1=f'"{",".join(_DECISIONS)}"', allow_blank=True)
    choices.add(f"B2:B{len(rows) + 1}")
    sheet.add_data_validation(choices)
    book.save(path)


def _read_sheet(path: str | os.PathLike[str]) -> list[Row]:
    rows = read_rows(path, _FIELDS, columns={"name": "name"})
    if rows and not any("decision" in row.fields for row in rows):
        raise InputError(f"{path} has no decision column. Make a sheet with `grounding audit --review`.")
    return rows


def apply_review(
    path: str | os.PathLike[str], store: Store, *, dry_run: bool = False, note: str = ""
) -> Changes:
    """Save a sheet's decisions as one version, or save nothing and raise one error that lists every bad row.

    Rows with no decision are left alone, and applying a sheet again changes nothing.
    """
    problems: dict[int, str] = {}
    decided: dict[str, tuple[str, tuple[str, str]]] = {}
    # Additions go first, so that any row can be an alias of one.
    rows = sorted(
        enumerate(_read_sheet(path)), key=lambda pair: pair[1].text("decision")[:3].lower() != "add"
    )
    names = store.load().names
    with store.edit(dry_run=dry_run, note=note or f"review {Path(path).name}") as draft:
        for number, row in rows:
            try:
                if decision := _decision(row):
                    place, earlier = decided.setdefault(normalise(row.text("name")), (row.place, decision))
                    if earlier != decision:
                        raise InputError(
                            f"{place} decides otherwise on {row.text('name')!r}. Keep one of them."
                        )
                    if place == row.place:
                        _apply(row, *decision, draft, names)
            except InputError as error:
                problems[number] = f"{row.place}: {error}"
        refuse(os.fspath(path), [problems[number] for number in sorted(problems)])
    return draft.changes


def _decision(row: Row) -> tuple[str, str] | None:
    """The decision and, for an alias, its item."""
    written, item = row.text("decision"), row.text("alias_of")
    if not written and not item:
        return None
    if not (match := _DECISION.fullmatch(written)):
        raise InputError(f"The decision is {written!r:.60}. Write one of: {', '.join(_DECISIONS)}.")
    if not row.text("name"):
        raise InputError("The name is empty. Write it, or clear the decision.")
    if match[1]:
        if item:
            raise InputError(
                f"The decision is {written!r}, but alias_of holds {item!r:.60}. Keep one of them."
            )
        return match[1].lower(), ""
    if len(items := set(filter(None, [match[2], item]))) != 1:
        raise InputError("An alias needs one item. Write its name under alias_of.")
    return "alias of", items.pop()


def _apply(row: Row, decision: str, target: str, draft: Draft, names: NameIndex) -> None:
    name = row.text("name")
    if target:
        draft.alias(target, name)
    elif listed := names.lookup(name):
        if decision != "add":
            raise InputError(
                f"{name!r} is listed, as {listed.name!r}. Clear the decision, or retire the item."
            )
    elif decision == "add":
        draft.add(name, description=row.text("description"), category=row.text("category"))
    else:
        draft.mark(name, _MARKS[decision])
