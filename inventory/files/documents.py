"""JSON, JSON Lines, YAML and Python records."""

import json
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Any

from ..errors import InputError
from ..tools import is_definition, listed_tools, tool_records
from .headers import Columns, make_row
from .rows import Row, Scalar, Table

FORMAT_VERSION = 1

_JSON_NUMBER = re.compile(r"-?(0|[1-9]\d{0,30})(\.\d+)?([eE][-+]?\d{1,3})?")
_YAML_WORDS = {"true": True, "yes": True, "false": False, "no": False, "null": None, "~": None, "": None}
_MAX_YAML_GROWTH = 20
_MAX_YAML_DEPTH = 50


def _number(text: str) -> Scalar:
    value = int(text) if text.lstrip("-").isdigit() else float(text)
    return Scalar(text, value if isinstance(value, int) or math.isfinite(value) else None)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {next(key for key in keys if keys.count(key) > 1)!r} is given twice")
    return result


_DECODER = json.JSONDecoder(
    parse_int=_number, parse_float=_number, parse_constant=lambda _: None, object_pairs_hook=_object
)


def read_json(table: Table, text: str, columns: Columns, sheet: str | None, *, by_line: bool) -> None:
    """Either form is read under either file name; `by_line` says which to try first and to blame."""
    records: list[tuple[str, Any]] = []
    if by_line or (text.lstrip().startswith("{") and re.search(r"\}\s*\n\s*\{", text)):
        records = [
            (f"line {number}", record) for number, record in json_lines(text.split("\n"), table.problems)
        ]
        if sum(isinstance(record, dict) for _, record in records) >= max(len(table.problems), 1):
            fill_from_records(table, records, columns)
            return
    try:
        document = _DECODER.decode(text) if text.strip() else []
    except (ValueError, RecursionError) as error:
        if by_line:
            fill_from_records(table, records, columns)
            return
        raise InputError(f"{table.source} is not valid JSON: {_fault(error)}.") from None
    table.problems.clear()
    _fill_from_document(table, document, columns, sheet)


def json_lines(lines: Iterable[str], problems: list[str], before: int = 0) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, before + 1):
        try:
            if line[:1] == "{" and (found := _DECODER.raw_decode(line))[1] == len(line):
                yield number, found[0]
            elif line.strip():
                yield number, _DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            problems.append(f"line {number}: not valid JSON ({getattr(error, 'msg', error)}).")


def _fault(error: Exception) -> str:
    return "it is nested too deeply. Flatten it" if isinstance(error, RecursionError) else str(error)


def read_yaml(table: Table, text: str, columns: Columns, sheet: str | None) -> None:
    import yaml

    allowance = _MAX_YAML_GROWTH * (len(text) + 1)

    def convert(node: yaml.Node) -> Any:
        nonlocal allowance
        if (allowance := allowance - 1) < 0:
            raise ValueError("its anchors expand too far")
        if isinstance(node, yaml.SequenceNode):
            return [convert(child) for child in node.value]
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else yaml_scalar(node.value)
        own = _object([(str(convert(key)), convert(value)) for key, value in node.value])
        merged = own.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            own = dict(defaults) | own
        return own

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        # The C loader recurses without a limit, so depth is checked first, on the flat stream of events.
        steps = (
            isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            for event in yaml.parse(text, loader)
        )
        if any(depth > _MAX_YAML_DEPTH for depth in accumulate(steps)):
            raise ValueError(f"it nests more than {_MAX_YAML_DEPTH} deep")
        # Nodes, not objects: YAML's own typing would read 007 as 7 and NO as false.
        documents = [convert(node) for node in yaml.compose_all(text, loader)]
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        reason = " ".join(_fault(error).replace('in "<unicode string>",', "at").split())
        raise InputError(f"{table.source} is not valid YAML: {reason}") from None
    documents = [document for document in documents if document != ""]
    _fill_from_document(table, documents[0] if len(documents) == 1 else documents, columns, sheet)


def yaml_scalar(text: str) -> str:
    if text.lower() in _YAML_WORDS and text != "NO":
        return Scalar(text, _YAML_WORDS[text.lower()])
    return _number(text) if _JSON_NUMBER.fullmatch(text) else text


def _fill_from_document(table: Table, document: Any, columns: Columns, sheet: str | None) -> None:
    if isinstance(document, dict):
        document = _unwrap(table, document, columns, sheet)
    if not isinstance(document, list):
        raise InputError(f"{table.source} must hold a list of records.")
    fill_from_records(table, ((f"record {n}", record) for n, record in enumerate(document, 1)), columns)


def _unwrap(table: Table, document: dict[str, Any], columns: Columns, sheet: str | None) -> Any:
    """The records in an object: one of its lists, the object itself, or its values under their names."""
    version = getattr(document.get("format_version"), "value", None)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(f"{table.source} was written by a newer release. Upgrade closed-inventory.")
    if sheet is None and "items" not in document and (tools := listed_tools(table, document)):
        table.preamble = document
        return tools
    lists = [key for key, value in document.items() if isinstance(value, list)]
    of_records = [key for key in lists if any(isinstance(entry, dict) for entry in document[key])]
    if sheet is None and "items" in lists:
        sheet = "items"
    if sheet is None:
        if is_definition(document):
            return [document]
        own = columns.candidates(columns.required, document)
        if not of_records and own and isinstance(document[own[0]], str):
            return [document]
        if not lists:
            return [_under_its_name(key, value, columns) for key, value in document.items()]
        if len(likely := of_records or lists) > 1:
            raise InputError(
                f"{table.source} has several lists: {', '.join(likely)}. Choose one with --sheet."
            )
        sheet = likely[0]
    if sheet not in lists:
        raise InputError(f"{table.source} has no list {sheet!r}. It has: {', '.join(lists) or 'none'}.")
    table.preamble = {key: value for key, value in document.items() if key != sheet}
    return document[sheet]


def _under_its_name(key: str, value: Any, columns: Columns) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {columns.required: key, "description": value}
    return {"id" if columns.recognised(value) else columns.required: key, **value}


def fill_from_records(table: Table, records: Iterable[tuple[str, Any]], columns: Columns) -> None:
    """Add mappings, or bare values of the required field."""
    table.typed = True
    records = list(records)
    if columns.required == "name" and any(is_definition(record) for _, record in records):
        records = list(tool_records(table, records))
    shapes = dict.fromkeys(tuple(map(str, record)) for _, record in records if isinstance(record, Mapping))
    fields = shared_fields(shapes, columns, table.source)
    for place, record in records:
        if isinstance(record, str):
            table.rows.append(Row(place, {columns.required: record}, {}))
        elif not isinstance(record, Mapping):
            table.problems.append(f"{place}: expected a record or a {columns.required}, not {record!r:.60}.")
        elif record:
            table.rows.append(make_row(place, ((str(key), cell) for key, cell in record.items()), fields))


def shared_fields(shapes: Collection[tuple[str, ...]], columns: Columns, source: str) -> dict[str, str]:
    """Records may spell a field differently, but a key that one of them has as an extra is an extra in all."""
    if any(shapes):
        columns.require(dict.fromkeys(key for shape in shapes for key in shape), source)
    matched = {shape: columns.match(shape, source) for shape in shapes}
    extras = {key for shape in shapes for key in shape if key not in matched[shape]}
    return {key: field for each in matched.values() for key, field in each.items() if key not in extras}
