"""One set of readers for inventories, question sets and review sheets."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from ..errors import InputError
from .delimited import read_delimited
from .documents import read_json, read_yaml
from .headers import Columns
from .rows import Row, Table
from .text import decode
from .workbook import read_workbook

MAX_FILE_BYTES = 2**30

_LOOKS_LIKE_JSON = re.compile(r'\s*(\{\s*"|\[\s*["{\]])')
_OTHER_FORMATS = {b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file", b"%PDF-": "a PDF"}


def read_rows(
    path: str | os.PathLike[str],
    fields: Mapping[str, Sequence[str]],
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> list[Row]:
    """Read a CSV, TSV, XLSX, JSON, JSON Lines, YAML or plain text file.

    `fields` gives the other headers that each field goes by, best first. The first field is required: it
    marks the header row, and is what a plain list holds. `columns` names a field's header outright.
    """
    table = read_table(path, Columns(fields, columns), sheet, encoding)
    table.conclude()
    return table.rows


def read_table(
    path: str | os.PathLike[str], columns: Columns, sheet: str | None, encoding: str | None
) -> Table:
    """Like `read_rows`, but leaves bad rows for the caller to report with its own findings."""
    path = Path(path).expanduser()
    table = Table(str(path))
    data = read_bytes(path)
    if not is_text(data):
        read_workbook(table, data, columns, sheet)
        return table
    text = decode(data, table.source, encoding)
    kind = kind_of(path, text)
    if kind == "yaml":
        read_yaml(table, text, columns, sheet)
    elif kind in ("json", "lines"):
        read_json(table, text, columns, sheet, by_line=kind == "lines")
    else:
        read_delimited(table, text, columns, is_list=kind == "list")
    return table


def is_text(start: bytes) -> bool:
    return not start.startswith((b"PK\x03\x04", *_OTHER_FORMATS))


def kind_of(path: Path, start: str) -> Literal["yaml", "lines", "json", "delimited", "list"]:
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        return "yaml"
    if suffix in (".jsonl", ".ndjson"):
        return "lines"
    if suffix == ".json" or _LOOKS_LIKE_JSON.match(start):
        return "json"
    if re.match(r"\s*<(\?xml|!doctype|html|table)", start, re.IGNORECASE):
        raise InputError(f"{path} is a web page or XML. Save it as XLSX or CSV.")
    return "delimited" if suffix in (".csv", ".tsv") else "list"


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MB.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    for signature, kind in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InputError(f"{path} is {kind}. Save it as XLSX or CSV.")
    return data
