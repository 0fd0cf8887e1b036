"""CSV, TSV and plain lists."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from .headers import HEADER_SEARCH_ROWS, Columns, Line, fill_from_grid
from .rows import Row, Table

FORMULA_START = re.compile(r"'*[=+\-@\t\r＝＋－＠]")
"""Cells that a spreadsheet might run. Exports put an apostrophe in front, and reading takes it off."""

_DELIMITERS = ",;\t|"
_BULLET = re.compile(r"^[-*•]\s+")


class Layout(NamedTuple):
    delimiter: str
    one_column: bool
    is_list: bool

    def rows(self, lines: Sequence[str], problems: list[str], before: int = 0) -> Iterator[Line]:
        """`before` is how many of the file's lines precede these."""
        return (
            _list_entries(lines, before) if self.is_list else _split(lines, self.delimiter, problems, before)
        )


def read_delimited(table: Table, text: str, columns: Columns, *, is_list: bool) -> None:
    """`is_list` says that the file is one name a line unless a header shows otherwise."""
    lines = text.split("\n")
    layout = layout_of(lines, columns, is_list=is_list)
    rows = list(layout.rows(lines, table.problems))
    if layout.one_column:
        fill_from_list(table, rows, columns, warn=not is_list)
    else:
        table.delimiter = layout.delimiter
        fill_from_grid(table, rows, columns)


def layout_of(lines: list[str], columns: Columns, *, is_list: bool) -> Layout:
    """Blanks a first line that only names the delimiter."""
    delimiters = _DELIMITERS
    if hint := re.fullmatch(r'"?sep=(.)"?', lines[0].strip(" "), re.IGNORECASE):
        delimiters, lines[0] = hint[1], ""
    samples = {each: list(islice(_split(lines, each, []), HEADER_SEARCH_ROWS)) for each in delimiters}
    headers = {each: found for each in delimiters if (found := columns.find_header(samples[each]))}
    if headers:
        widths = {each: len(samples[each][index][1]) for each, (index, _) in headers.items()}
        delimiter = max(headers, key=lambda each: (headers[each][1], widths[each]))
        one_column = widths[delimiter] == 1
    else:
        delimiter = max(delimiters, key=lambda each: _usual_width(samples[each]))
        one_column = not columns.chosen and (
            _usual_width(samples[delimiter]) <= 1 or (is_list and _usual_width(samples.get("\t", [])) <= 1)
        )
    return Layout("\0" if one_column else delimiter, one_column, one_column and is_list)


def fill_from_list(table: Table, lines: Sequence[Line], columns: Columns, *, warn: bool) -> None:
    """Add the rows of a single column, which may have no header."""
    if columns.chosen or columns.find_header(lines):
        fill_from_grid(table, lines, columns)
        return
    table.rows += [Row(place, {columns.required: next(filter(None, cells))}, {}) for place, cells in lines]
    if warn and lines:
        doubt_first_name(table, table.rows[0].text(columns.required), columns)


def doubt_first_name(table: Table, first: str, columns: Columns) -> None:
    table.doubts.append(
        f"there is no known header, so {first!r:.60} was read as a {columns.required}. "
        f"If it is the header, use --column {columns.required}=HEADER."
    )


def _usual_width(lines: Sequence[Line]) -> int:
    widths = sorted(len(cells) for _, cells in lines)
    return widths[(len(widths) - 1) // 2] if widths else 0


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA_START.match(cell) else cell


def _list_entries(lines: Sequence[str], before: int) -> Iterator[Line]:
    for number, line in enumerate(map(str.strip, lines), before + 1):
        if line and not line.startswith("# "):
            yield f"line {number}", [unescape(_BULLET.sub("", line))]


def _split(lines: Sequence[str], delimiter: str, problems: list[str], before: int = 0) -> Iterator[Line]:
    """The rows that are not empty."""
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    start = 0
    try:
        for row in reader:
            cells = [unescape(cell.strip()) for cell in row]
            spans_lines = any("\n" in cell for cell in row)
            if spans_lines and not _quotes_close("\n".join(lines[start : reader.line_num]), delimiter):
                problems.append(
                    f"line {before + start + 1}: a quote opens and does not close. Close or remove it."
                )
            elif any(cells):
                yield f"line {before + start + 1}", cells
            start = reader.line_num
    except csv.Error:
        problems.append(
            f"line {before + start + 1}: a cell is over {csv.field_size_limit():,} characters. Is a quote left open?"
        )


def _quotes_close(record: str, delimiter: str) -> bool:
    """Whether each quoted cell ends properly. A stray quote would swallow the rows below it."""
    mark = re.escape(delimiter)
    cell = rf' *+(?:"(?:[^"]|"")*+"[ \xa0]*+|(?!")[^{mark}\n]*+)'
    return bool(re.fullmatch(rf"{cell}(?:{mark}{cell})*+", record))
