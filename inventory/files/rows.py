"""What every file kind is read into: rows that know their place."""

import datetime
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from ..errors import ClosedInventoryWarning, InputError

_PROBLEMS_SHOWN = 200
_LIST_SEPARATOR = re.compile(r"[|;\n]")


class Scalar(str):
    """A number or the like as it was typed, so that the name 1.10 does not become 1.1."""

    value: Any

    def __new__(cls, text: str, value: Any) -> Self:
        scalar = super().__new__(cls, text)
        scalar.value = value
        return scalar


def plain(cell: Any) -> Any:
    """The cell as ordinary JSON data."""
    if isinstance(cell, Scalar):
        return cell.value
    if isinstance(cell, dict):
        return {str(key): plain(value) for key, value in cell.items()}
    if isinstance(cell, list | tuple):
        return [plain(value) for value in cell]
    return cell.isoformat() if isinstance(cell, datetime.date | datetime.time) else cell


def as_text(cell: Any) -> str:
    if isinstance(cell, dict | list | tuple):
        raise InputError(f"expected text, not {cell!r:.60}")
    if isinstance(cell, bool):
        return str(cell).lower()
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):  # NaN is an empty cell in pandas.
        return ""
    return unicodedata.normalize("NFC", str(cell)).strip()


def as_list(cell: Any) -> tuple[str, ...]:
    """Commas never split a cell, since names hold them."""
    if isinstance(cell, Scalar) and cell.value is None:
        return ()
    if not isinstance(cell, list | tuple | set | frozenset):
        text = as_text(cell)
        cell = embedded_json(text)
        if not isinstance(cell, list):
            cell = _LIST_SEPARATOR.split(text)
    return tuple(filter(None, map(as_text, cell)))


def embedded_json(text: str) -> Any:
    """The JSON array or object that a cell spells out, if any."""
    try:
        return json.loads(text) if text.startswith(("[", "{")) else None
    except (ValueError, RecursionError):
        return None


@dataclass(frozen=True, slots=True)
class Row:
    """One record of a file."""

    place: str
    """Where to find it, such as "line 4"."""
    fields: dict[str, Any]
    """The cells of the fields that the caller asked for. Read them with the methods below."""
    extra: dict[str, Any]
    """The other cells, by their header."""

    def text(self, field: str) -> str:
        """The field as it was typed, without stray spaces; empty when it is missing."""
        cell = self.fields.get(field)
        return "" if isinstance(cell, Scalar) and cell.value is None else as_text(cell)

    def texts(self, field: str) -> tuple[str, ...]:
        """The field as a list: a real one, or a cell split at `|`, `;` and line breaks."""
        return as_list(self.fields.get(field))

    def value(self, field: str) -> Any:
        """The field with the type that the file gives it; None when it is missing."""
        return plain(self.fields.get(field))


@dataclass
class Table:
    """The rows of one source, and what is wrong with it, so that one error can list everything."""

    source: str
    rows: list[Row] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """What was read one way and might have been meant another."""
    typed: bool = False
    """Whether the format tells text from numbers, as JSON does and CSV does not."""
    delimiter: str = ""
    preamble: dict[str, Any] = field(default_factory=dict)
    """What a JSON or YAML document holds beside its list of records."""

    def conclude(self) -> None:
        """Raise for the problems, in the order of their rows; without any, warn of the doubts."""
        refuse(self.source, sorted(self.problems, key=lambda text: int(re.findall(r"\d+", f"{text} 0")[0])))
        for doubt in self.doubts:
            warnings.warn(f"{self.source}: {doubt}", ClosedInventoryWarning, stacklevel=3)


def refuse(source: str, problems: Sequence[str]) -> None:
    """Raise one error for all the problems, if there are any."""
    if len(problems) == 1:
        raise InputError(f"{source}: {problems[0]}")
    if problems:
        lines = [f"{source} has {len(problems)} problems:", *problems[:_PROBLEMS_SHOWN]]
        if len(problems) > _PROBLEMS_SHOWN:
            lines.append(f"and {len(problems) - _PROBLEMS_SHOWN} more")
        raise InputError("\n  ".join(lines))
