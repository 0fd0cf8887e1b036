"""One set of readers for inventories, question sets and review sheets."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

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
    data = _read_bytes(path)
    suffix = path.suffix.lower()
    if data.startswith(b"PK\x03\x04"):
        read_workbook(table, data, columns, sheet)
        return table
    text = decode(data, table.source, encoding)
    if suffix in (".yaml", ".yml"):
        read_yaml(table, text, columns, sheet)
    elif suffix in (".json", ".jsonl", ".ndjson") or _LOOKS_LIKE_JSON.match(text):
        read_json(table, text, columns, sheet, by_line=suffix in (".jsonl", ".ndjson"))
    elif re.match(r"\s*<(\?xml|!doctype|html|table)", text, re.IGNORECASE):
        raise InputError(f"{path} is a web page or XML. Save it as XLSX or CSV.")
    else:
        read_delimited(table, text, columns, is_list=suffix not in (".csv", ".tsv"))
    return table


def _read_bytes(path: Path) -> bytes:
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
