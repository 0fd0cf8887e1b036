"""Write an inventory to a file that reads back the same, and in which no cell runs as a formula."""

import csv
import json
import os
import shutil
import tempfile
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from .attributes import typed_attributes
from .digests import digest_of
from .errors import ClosedInventoryWarning, InputError
from .files import read_table
from .files.delimited import FORMULA_START
from .files.documents import FORMAT_VERSION, yaml_scalar
from .files.headers import Columns
from .files.rows import Row, Table, as_list
from .items import Item
from .records import ITEM_FIELDS, items_of
from .snapshot import Inventory

Cell = str | int | float

_USUAL_COLUMNS = ("name", "description", "category", "aliases", "active")


def export(inventory: Inventory, path: str | os.PathLike[str]) -> None:
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    if suffix not in _WRITERS:
        raise InputError(f"Cannot tell the format of {path}. End its name with one of {', '.join(_WRITERS)}.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Create it first.")
    # A draft beside the target, so that a failure leaves an existing file as it was.
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        _WRITERS[suffix](inventory, draft)
        if not _reads_back(draft, inventory):
            raise InputError(f"{suffix} cannot hold this inventory exactly. Export it as .json.")
        if path.is_file():
            shutil.copymode(path, draft)
        draft.replace(path)
    if (inventory.ignored or inventory.fabricated) and suffix not in (".json", ".yaml", ".yml"):
        message = (
            f"{path} leaves out the ignored and fabricated names. Export as .json or .yaml to keep them."
        )
        warnings.warn(message, ClosedInventoryWarning, stacklevel=3)


def _reads_back(path: Path, inventory: Inventory) -> bool:
    try:
        items = items_of(read_table(path, Columns(ITEM_FIELDS, None), None, None))
    except InputError:
        return False
    return digest_of(items, {}) == digest_of(inventory.items, {})


def _record(item: Item) -> dict[str, Any]:
    return item.model_dump(
        mode="json", exclude_defaults=True, exclude={"id"} if item.id == item.name else None
    )


def _document(inventory: Inventory) -> dict[str, Any]:
    marks = {"ignored": sorted(inventory.ignored), "fabricated": sorted(inventory.fabricated)}
    document = {"format_version": FORMAT_VERSION, "items": [_record(item) for item in inventory]}
    return document | {mark: names for mark, names in marks.items() if names}


def _write_json(inventory: Inventory, path: Path) -> None:
    path.write_text(json.dumps(_document(inventory), ensure_ascii=False, indent=2) + "\n", encoding="utf-8")


def _write_json_lines(inventory: Inventory, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(_record(item), ensure_ascii=False) + "\n" for item in inventory)


def _write_yaml(inventory: Inventory, path: Path) -> None:
    import yaml

    class Dumper(yaml.SafeDumper):
        def represent_text(self, text: str) -> yaml.Node:
            quoted = yaml_scalar(text) is not text or not text.isprintable()
            return self.represent_scalar("tag:yaml.org,2002:str", text, style='"' if quoted else None)

    Dumper.add_representer(str, Dumper.represent_text)
    with path.open("w", encoding="utf-8") as file:
        yaml.dump(_document(inventory), file, Dumper, allow_unicode=True, sort_keys=False)


def _write_delimited(inventory: Inventory, path: Path, delimiter: str) -> None:
    # Excel needs the byte-order mark to see that this is UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(
            [f"'{cell}" if isinstance(cell, str) and FORMULA_START.match(cell) else cell for cell in row]
            for row in _grid(inventory)
        )


def _write_workbook(inventory: Inventory, path: Path) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Inventory", "A2"
    for number, row in enumerate(_grid(inventory), 1):
        for column, value in enumerate(row, 1):
            if isinstance(value, str) and ILLEGAL_CHARACTERS_RE.search(value):
                raise InputError(f"XLSX cannot hold the control character in {value!r:.60}. Export as .json.")
            cell = sheet.cell(number, column, None if value == "" else value)
            if value and isinstance(value, str):
                cell.data_type, cell.number_format = "s", "@"  # Text, even after someone edits it.
    book.save(path)


def _grid(inventory: Inventory) -> list[Sequence[Cell]]:
    """The header and rows. An attribute that a column of its own would alter goes in a column of JSON."""
    keys = dict.fromkeys(key for item in inventory for key in item.attributes)
    own = [key for key in keys if _fits_a_column(key, inventory)]
    records: list[dict[str, Any]] = [_record(item) | {"active": item.active} for item in inventory]
    for record in records:
        others = {key: value for key, value in record.pop("attributes", {}).items() if key not in own}
        if others:
            record["attributes"] = others
    fields = list(dict.fromkeys([*_USUAL_COLUMNS, *(field for record in records for field in record)]))
    rows = (
        [_cell(record.get(field)) for field in fields] + [_cell(item.attributes.get(key)) for key in own]
        for item, record in zip(inventory, records, strict=True)
    )
    return [fields + own, *rows]


def _cell(value: Any) -> Cell:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list) and value and all(isinstance(entry, str) for entry in value):
        joined = "|".join(value)
        if list(as_list(joined)) == value:
            return joined
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else value


def _fits_a_column(key: str, inventory: Inventory) -> bool:
    columns = Columns(ITEM_FIELDS, None)
    if not key or key != " ".join(key.split()) or any(columns.candidates(f, [key]) for f in ITEM_FIELDS):
        return False
    values = [item.attributes[key] for item in inventory if key in item.attributes]
    trial = Table("", [Row("", {}, {key: str(_cell(value))}) for value in values])
    read_back = [each.get(key) for each in typed_attributes(trial, ".")]
    return json.dumps(read_back) == json.dumps(values) and not trial.doubts


_WRITERS: dict[str, Callable[[Inventory, Path], None]] = {
    ".csv": partial(_write_delimited, delimiter=","),
    ".tsv": partial(_write_delimited, delimiter="\t"),
    ".xlsx": _write_workbook,
    ".json": _write_json,
    ".jsonl": _write_json_lines,
    ".yaml": _write_yaml,
    ".yml": _write_yaml,
}
