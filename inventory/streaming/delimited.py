"""Stream a CSV, TSV or plain list."""

import csv
import marshal
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

from ..attributes import Column, column_readers
from ..files.delimited import Layout, doubt_first_name, layout_of, unescape
from ..files.headers import HEADER_SEARCH_ROWS, Columns, Grid, Line
from ..files.rows import Table
from ..records import drop_total
from .encoding import Block, encode
from .gathering import Gathered

Numbered = tuple[Sequence[int], Sequence[Sequence[str]]]
"""The line numbers of some rows, and their cells by column."""

_HEAD_LINES = 1_000


def stream_delimited(
    table: Table, texts: Iterator[str], columns: Columns, decimal: str | None, *, is_list: bool
) -> Gathered | None:
    """None where the first lines do not show the file's layout."""
    head: list[str] = []
    while len(head) < _HEAD_LINES and (text := next(texts, None)) is not None:
        head += text.split("\n")
    layout = layout_of(head, columns, is_list=is_list)
    sample = list(islice(layout.rows(head, []), HEADER_SEARCH_ROWS + 1))
    if len(sample) <= HEADER_SEARCH_ROWS:
        return None
    table.delimiter = "" if layout.one_column else layout.delimiter
    grid = None
    if not layout.one_column or columns.chosen or columns.find_header(sample):
        grid = Grid(table, sample, columns)
    elif not layout.is_list:
        doubt_first_name(table, sample[0][1][0], columns)
    headers, fields = (grid.headers, grid.fields) if grid else (["name"], {"name": "name"})
    reader = _Reader(table, layout, grid, _number(sample[grid.start]) if grid else 0)
    named = (
        (lines, {header: cells for header, cells in zip(headers, by_column, strict=True) if header})
        for lines, by_column in reader.blocks(chain([head], (text.split("\n") for text in texts)))
        if lines
    )
    blocks: Iterable[Block] = (
        Block(lines, {field: cells.pop(header) for header, field in fields.items()}, cells)
        for lines, cells in named
    )
    gathered = Gathered(table)
    with tempfile.TemporaryFile() as file:
        if extra := [header for header in dict.fromkeys(headers) if header and header not in fields]:
            blocks = _Pile(file).typed(_without_total(table, blocks), table, extra, decimal)
        for block in blocks:
            gathered.add(encode(block, table.problems))
    return gathered


class _Reader:
    def __init__(self, table: Table, layout: Layout, grid: Grid | None, header_line: int) -> None:
        self._table, self._layout, self._grid, self._header_line = table, layout, grid, header_line

    def blocks(self, blocks: Iterator[list[str]]) -> Iterator[Numbered]:
        before, carried = 0, list[str]()
        for lines in blocks:
            lines, carried = carried + lines, []
            rows = self._parsed(lines) if not self._layout.is_list else []
            if rows is None:  # Reading stops at a cell that is too long.
                yield self._carefully(lines, before)
                return
            if rows and rows.pop():  # A quoted cell goes on in the next block.
                whole = self._whole_rows(lines)
                lines, carried, rows = lines[:whole], lines[whole:], []
            quick = before >= self._header_line and len(rows) == len(lines) and self._quickly(rows)
            yield (
                (range(before + 1, before + len(lines) + 1), quick)
                if quick
                else self._carefully(lines, before)
            )
            before += len(lines)
        yield self._carefully(carried, before)

    def _reader(self, lines: list[str]) -> Any:
        return csv.reader([*lines, ""], delimiter=self._layout.delimiter, skipinitialspace=True)

    def _parsed(self, lines: list[str]) -> list[list[str]] | None:
        """The rows, and then an empty one unless a quote is still open."""
        try:
            return list(self._reader(lines))
        except csv.Error:
            return None

    def _whole_rows(self, lines: list[str]) -> int:
        reader = self._reader(lines)
        return int([0, *(reader.line_num for _ in reader)][-2])

    def _quickly(self, rows: list[list[str]]) -> list[list[str]] | None:
        """The columns, if each row is as wide as the header and none needs a closer look."""
        grid = self._grid
        headers = grid.headers if grid else ["name"]
        if set(map(len, rows)) != {len(headers)}:
            return None
        columns = [list(map(str.strip, cells)) for cells in zip(*rows, strict=True)]
        for at, cells in enumerate(columns):
            if "\0'" in "\0" + "\0".join(cells):
                columns[at] = list(map(unescape, cells))
        at = next(at for at, h in enumerate(headers) if grid.fields.get(h) == "name") if grid else 0
        stray = grid and any(any(columns[at]) for at in grid.unnamed)
        return None if stray or not all(columns[at]) or (grid and grid.cells[at] in columns[at]) else columns

    def _carefully(self, lines: list[str], before: int) -> Numbered:
        numbers, rows = [], []
        for line in self._layout.rows(lines, self._table.problems, before):
            below = (number := _number(line)) > self._header_line
            if below and (cells := self._grid.fitted(*line) if self._grid else line[1]):
                numbers.append(number)
                rows.append(cells)
        return numbers, list(zip(*rows, strict=True))


def _number(line: Line) -> int:
    return int(line[0].removeprefix("line "))


def _without_total(table: Table, blocks: Iterable[Block]) -> Iterator[Block]:
    last, rows = None, 0
    for block in blocks:
        if last:
            yield last
        last, rows = block, rows + len(block.lines)
    if last:
        end = Table(table.source, [last.row(-1)] * min(rows, 2), doubts=table.doubts)
        drop_total(end)
        kept = slice(-1 if len(end.rows) < min(rows, 2) else None)
        fields, extra = (
            {key: cells[kept] for key, cells in each.items()} for each in (last.fields, last.extra)
        )
        yield Block(last.lines[kept], fields, extra)


class _Pile:
    """A column's type depends on all its cells. So they wait in a file, and one column at a time is in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._places: dict[tuple[str, ...], list[tuple[int, int]]] = defaultdict(list)

    def typed(
        self, blocks: Iterable[Block], table: Table, headers: Sequence[str], decimal: str | None
    ) -> Iterator[Block]:
        for block in blocks:
            self._put(list(block.lines), "lines")
            self._put(block.fields, "fields")
            for header, cells in block.extra.items():
                self._put(cells, "cells", header)
        for header, read in column_readers(table, headers, self._column, decimal):
            for cells in self._get("cells", header):
                self._put(list(map(read, cells)), "values", header)
        extra, values = ({h: self._get(kind, h) for h in headers} for kind in ("cells", "values"))
        for lines, fields in zip(self._get("lines"), self._get("fields"), strict=True):
            raw, typed = ({header: next(each[header]) for header in headers} for each in (extra, values))
            yield Block(lines, fields, raw, typed)

    def _column(self, header: str) -> Column:
        def place_of(text: str) -> str:
            blocks = zip(self._get("lines"), self._get("cells", header), strict=True)
            return next(f"line {lines[cells.index(text)]}" for lines, cells in blocks if text in cells)

        return Column.of_texts(Counter(chain.from_iterable(self._get("cells", header))), place_of)

    def _put(self, value: Any, *key: str) -> None:
        self._places[key].append((self._file.seek(0, 2), self._file.write(marshal.dumps(value))))

    def _get(self, *key: str) -> Iterator[Any]:
        for start, size in self._places[key]:
            self._file.seek(start)
            yield marshal.loads(self._file.read(size))
