"""Stream JSON Lines."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from ..errors import InputError
from ..files.documents import json_lines, shared_fields
from ..files.headers import Columns
from ..files.rows import Table, plain
from ..tools import DEFINITION_KEYS, is_definition
from .encoding import Block, Cells, Encoded, encode
from .gathering import Gathered

Shape = tuple[str, ...]
Numbered = tuple[int, dict[str, Any]]


def stream_json_lines(source: str, texts: Callable[[], Iterator[str]], columns: Columns) -> Gathered | None:
    """None for tool definitions, and for one JSON document under this file name."""
    shapes: dict[Shape, None] = {}
    while True:
        # What a key means depends on all the records. Seldom does a late one change it, and then we start again.
        table, fields = Table(source, typed=True), _fields(shapes, columns, source)
        gathered, settled, before, read, unread = Gathered(table), True, 0, 0, 0
        for text in texts():
            lines, problems = text.split("\n"), list[str]()
            records = list(json_lines(lines, problems, before))
            before, read, unread = before + len(lines), read + len(records), unread + len(problems)
            table.problems += problems
            groups = _by_shape(records, table)
            if any(not DEFINITION_KEYS.isdisjoint(shape) for shape, _ in groups) and any(
                is_definition(record) for _, record in records
            ):
                return None
            if new := [shape for shape, _ in groups if shape and shape not in shapes]:
                known = {key for shape in shapes for key in shape}
                shapes |= dict.fromkeys(new)
                earlier, fields = fields, _fields(shapes, columns, source)
                settled &= all((earlier or {}).get(key) == (fields or {}).get(key) for key in known)
            if settled and fields is not None:
                blocks = (_block(shape, inner, rows, fields) for (shape, inner), rows in groups.items())
                gathered.add(_in_order([encode(block, table.problems) for block in blocks]))
            settled &= fields is not None
        if read <= max(unread, 1):
            return None
        if fields is None:
            shared_fields(shapes, columns, source)  # Says why.
        if settled:
            return gathered


def _fields(shapes: dict[Shape, None], columns: Columns, source: str) -> dict[str, str] | None:
    try:
        return shared_fields(shapes, columns, source)
    except InputError:
        return None


def _by_shape(records: list[tuple[int, Any]], table: Table) -> dict[tuple[Shape, Shape], list[Numbered]]:
    """Records by their keys, and by the keys of their own `attributes`. A bare name has neither."""
    values = [record for _, record in records]
    if set(map(type, values)) == {dict} and len(shapes := set(map(tuple, values))) == 1:
        shape = shapes.pop()
        if shape and "attributes" not in shape:
            return {(shape, ()): records}
    groups: dict[tuple[Shape, Shape], list[Numbered]] = defaultdict(list)
    for line, record in records:
        if isinstance(record, str):
            groups[(), ()].append((line, {"name": record}))
        elif not isinstance(record, dict):
            table.problems.append(f"line {line}: expected a record or a name, not {record!r:.60}.")
        elif record:
            inner = record.get("attributes")
            groups[tuple(record), tuple(inner) if type(inner) is dict else ()].append((line, record))
    return groups


def _block(shape: Shape, inner: Shape, rows: list[Numbered], fields: dict[str, str]) -> Block:
    lines, records = zip(*rows, strict=True)
    columns = dict(zip(shape or ["name"], zip(*map(dict.values, records), strict=True), strict=True))
    fields = fields if shape else {"name": "name"}
    own: dict[str, Cells] = {fields[key]: columns.pop(key) for key in list(columns) if key in fields}
    block = Block(lines, own, dict(columns), stripped=False)
    if inner and fields.get("attributes") == "attributes" and columns.keys().isdisjoint(inner):
        given = block.fields.pop("attributes")
        columns |= dict(zip(inner, zip(*map(dict.values, given), strict=True), strict=True))
    for key, cells in columns.items():
        block.attributes[key] = [cell or None if type(cell) is str else plain(cell) for cell in cells]
    return block


def _in_order(groups: list[Encoded]) -> Encoded:
    if len(groups) == 1:
        return groups[0]
    rows = sorted(chain.from_iterable(zip(*each, strict=True) for each in groups))
    return Encoded._make([row[at] for row in rows] for at in range(len(Encoded._fields)))
