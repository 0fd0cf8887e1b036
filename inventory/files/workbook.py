"""Excel workbooks."""

import datetime
import io
import re
import warnings
import zipfile
from typing import Any

from ..errors import InputError
from .delimited import fill_from_list
from .headers import Columns, Line, fill_from_grid
from .rows import Scalar, Table

MAX_UNPACKED_BYTES = 2**30


def read_workbook(table: Table, data: bytes, columns: Columns, sheet: str | None) -> None:
    sheets, hidden = _read_sheets(data, table.source)
    if sheet is None:
        filled = [title for title, lines in sheets.items() if lines and title not in hidden]
        likely = [title for title in filled if columns.find_header(sheets[title])] or filled
        if len(likely) > 1:
            titles = ", ".join(map(repr, likely))
            raise InputError(f"{table.source} has several sheets: {titles}. Choose one with --sheet.")
        title = likely[0] if likely else next(iter(sheets))
    else:
        title = next((each for each in sheets if each.strip().casefold() == sheet.strip().casefold()), "")
        if not title:
            raise InputError(f"{table.source} has no sheet {sheet!r}. It has {', '.join(map(repr, sheets))}.")
    if len(sheets) > 1:
        table.source += f", sheet {title!r}"
    lines = sheets[title]
    if all(sum(map(bool, cells)) == 1 for _, cells in lines):
        fill_from_list(table, lines, columns, warn=True)
    else:
        fill_from_grid(table, lines, columns)


def _read_sheets(data: bytes, source: str) -> tuple[dict[str, list[Line]], set[str]]:
    """The rows of each sheet, and the titles of the hidden ones."""
    import openpyxl

    try:
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked <= MAX_UNPACKED_BYTES:
            with warnings.catch_warnings():
                warnings.filterwarnings(
                    "ignore", module="openpyxl"
                )  # About styles, which do not matter here.
                book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
                sheets = {sheet.title: _lines(sheet) for sheet in book.worksheets}
            return sheets, {sheet.title for sheet in book.worksheets if sheet.sheet_state != "visible"}
    except Exception as error:  # openpyxl lets through whatever its ZIP and XML parsers raise.
        raise InputError(
            f"{source} is damaged, or is not an XLSX workbook. Save it as XLSX or CSV."
        ) from error
    raise InputError(f"{source} unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB. Save the sheet as CSV.")


def _lines(sheet: Any) -> list[Line]:
    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut the sheet short.
    rows = enumerate(([_shown(cell) for cell in row] for row in sheet.iter_rows()), 1)
    return [(f"row {number}", cells) for number, cells in rows if any(cells)]


def _shown(cell: Any) -> str:
    """The cell as the spreadsheet shows it: 7 in the format 000 is the name 007."""
    value = cell.value
    if cell.data_type == "e":  # A failed formula, such as #REF!, is not a name or a value.
        return ""
    if isinstance(value, bool):
        return Scalar(str(value).upper(), value)
    if isinstance(value, int | float):
        if digits := re.fullmatch(r"(0+)(?:\.(0+))?", cell.number_format or ""):
            return Scalar(f"{value:0{len(digits[0])}.{len(digits[2] or '')}f}", value)
        return Scalar(str(value), value)
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    return "" if value is None else str(value).replace("_x000D_", "").strip()
