"""Match a file's headers to the caller's fields, and find the header row."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from ..errors import InputError
from .rows import Row, Table

Line = tuple[str, list[str]]
"""A row of a grid: its place and its cells."""

HEADER_SEARCH_ROWS = 30
_TITLE_ROWS = 4


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """Makes "Tool Name", "tool_name" and "TOOL-NAME *" the same."""
    letters = unicodedata.normalize("NFKD", header).casefold()
    return re.sub(r"[\W_]", "", letters) or header.strip()


class Columns:
    """The fields that a caller wants, of which the first is required, and the headers that stand for them."""

    def __init__(self, fields: Mapping[str, Sequence[str]], chosen: Mapping[str, str] | None) -> None:
        self.required = next(iter(fields))
        self.chosen = dict(chosen or {})
        if unknown := self.chosen.keys() - fields.keys():
            raise InputError(f"There is no field {min(unknown)!r}. The fields are {', '.join(fields)}.")
        taken = {header_key(header) for header in self.chosen.values()}
        if len(taken) < len(self.chosen):
            raise InputError("One column is chosen for two fields. Give each field its own.")
        self._keys = {
            field: [header_key(self.chosen[field])]
            if field in self.chosen
            else [key for key in map(header_key, (field, *synonyms)) if key not in taken]
            for field, synonyms in fields.items()
        }

    def candidates(self, field: str, headers: Iterable[str]) -> list[str]:
        """The headers that may stand for a field, best first."""
        keys = self._keys[field]
        found = [header for header in headers if header_key(header) in keys]
        spelt = self.chosen.get(field, field)
        return sorted(found, key=lambda header: (keys.index(header_key(header)), header != spelt))

    def recognised(self, headers: Collection[str]) -> int:
        """How many fields these headers cover; 0 without the required one."""
        if not self.candidates(self.required, headers):
            return 0
        return sum(bool(self.candidates(field, headers)) for field in self._keys)

    def require(self, headers: Collection[str], where: str) -> None:
        """Refuse headers that lack the required field, or a column that the user chose."""
        listing = ", ".join(f"{header!r:.40}" for header in islice(filter(None, headers), 20))
        for field, header in self.chosen.items():
            if not self.candidates(field, headers):
                raise InputError(f"{where} has no column {header!r}. It has {listing}.")
        if not self.candidates(field := self.required, headers):
            raise InputError(
                f"{where} has no {field} column among {listing}. "
                f"Rename one to {field!r}, or choose it with --column {field}=HEADER."
            )

    def match(self, headers: Collection[str], where: str) -> dict[str, str]:
        """The field of each header that has one."""
        matched: dict[str, str] = {}
        for field in self._keys:
            found = self.candidates(field, headers)
            option = f"--column {field}=HEADER"
            if field == self.required and self._is_toss_up(found):
                raise InputError(
                    f"{where}: {found[0]!r} and {found[1]!r} could both be the {field}. Choose with {option}."
                )
            if found:
                matched[found[0]] = field
        return matched

    def _is_toss_up(self, headers: Sequence[str]) -> bool:
        """ "Name" beats "Tool Name", which beats "Tool"; but "Tool" does not beat "Product"."""
        if len(headers) < 2 or self.required in self.chosen or header_key(headers[0]) == self.required:
            return False
        return self._names_the_field(headers[0]) == self._names_the_field(headers[1])

    def _names_the_field(self, header: str) -> bool:
        return self.required in self.chosen or self.required in header_key(header)

    def find_header(self, lines: Sequence[Line]) -> tuple[int, tuple[int, int]] | None:
        """The index of the likeliest header row, and its score."""
        best = None
        widest_above = 0
        for index, (_, cells) in enumerate(lines[:HEADER_SEARCH_ROWS]):
            headers = [cell for cell in cells if cell]
            score = (self.recognised(headers), len(headers))
            # A lone word such as "Tool" below rows as wide as its own is data, not a header.
            if score[0] == 1:
                explicit = self._names_the_field(self.candidates(self.required, headers)[0])
                believable = index <= _TITLE_ROWS and (explicit or widest_above < len(headers))
                believable |= explicit and widest_above < len(headers)
            else:
                believable = score[0] > 1
            if believable and (best is None or score > best[1]):
                best = index, score
            widest_above = max(widest_above, len(headers))
        return best


def make_row(place: str, cells: Iterable[tuple[str, Any]], fields: Mapping[str, str]) -> Row:
    row = Row(place, {}, {})
    for header, cell in cells:
        if header in fields:
            row.fields[fields[header]] = cell
        else:
            row.extra[header] = cell
    return row


class Grid:
    """The header among the first lines, which hold no empty row, and how the rows below it fit."""

    def __init__(self, table: Table, lines: Sequence[Line], columns: Columns) -> None:
        self._table = table
        found = columns.find_header(lines)
        widths = [sum(map(bool, cells)) for _, cells in lines[:HEADER_SEARCH_ROWS]]
        self.start = found[0] if found else widths.index(max(widths))
        place, self.cells = lines[self.start]
        headers = self.headers = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in self.cells]
        columns.require(headers, f"{table.source}, {place}")
        self.fields = columns.match(headers, f"{table.source}, {place}")
        for header, count in Counter(filter(None, headers)).items():
            if count > 1:
                table.problems.append(f"{place}: two columns are called {header!r}. Rename one.")
        first = next(index for index, header in enumerate(headers) if header)
        self.unnamed = [index for index, header in enumerate(headers) if not header and index > first]

    def fitted(self, place: str, row: list[str]) -> list[str] | None:
        """A cell for each header; None for a row to leave out."""
        if row == self.cells:  # The header again, as in joined exports.
            return None
        width = len(self.headers)
        if any(stray := [row[index] for index in self.unnamed if index < len(row)] + row[width:]):
            delimiter = self._table.delimiter
            fix = f", or quote the cell that holds {delimiter!r}" if delimiter else ""
            self._table.problems.append(
                f"{place}: {next(filter(None, stray))!r:.60} is under no header. Name its column{fix}."
            )
            return None
        return row[:width] + [""] * (width - len(row))


def fill_from_grid(table: Table, lines: Sequence[Line], columns: Columns) -> None:
    """Add the rows below the header. `lines` holds no empty row."""
    if not lines:
        return
    grid = Grid(table, lines, columns)
    for place, row in lines[grid.start + 1 :]:
        if cells := grid.fitted(place, row):
            named = ((header, cell) for header, cell in zip(grid.headers, cells, strict=True) if header)
            table.rows.append(make_row(place, named, grid.fields))
