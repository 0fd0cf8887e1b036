"""Read OpenAI tool definitions and MCP tool lists as an inventory's records."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from .errors import InputError
from .files.rows import Table

Placed = tuple[str, Any]

_CALLABLE = ("function", "custom")
_SCHEMAS = ("parameters", "inputSchema", "input_schema")
DEFINITION_KEYS = frozenset({"type", *_CALLABLE, *_SCHEMAS})
"""A record with none of these is no definition."""
_HINTS = {"readOnlyHint": "read_only", "destructiveHint": "destructive"}
# How a tool is called says nothing about what it is for. Any other key is read as in any record.
_MECHANICS = {
    *_CALLABLE,
    *_SCHEMAS,
    *("type", "strict", "format", "defer_loading", "allowed_callers", "async", "cache_control"),
    *("outputSchema", "output_schema", "annotations", "execution", "icons", "_meta"),
}


def given_tools(table: Table, tools: Any) -> list[Placed]:
    """The definitions in a list, or in an object that holds one, as plain data."""
    tools = _plain(tools)
    if isinstance(tools, Mapping):
        tools = listed_tools(table, tools, surely=True)
    if isinstance(tools, str | bytes) or not isinstance(tools, Iterable):
        raise InputError(
            "Expected a list of tool definitions, or an object with one under `tools`. "
            "To read a file, use Inventory.load."
        )
    return [(f"tool {number}", _plain(tool)) for number, tool in enumerate(tools, 1)]


def listed_tools(table: Table, document: Mapping[str, Any], *, surely: bool = False) -> list[Any] | None:
    """The definitions in a chat request, or in a `tools/list` result with or without its JSON-RPC wrapping."""
    holder = _object(document.get("result")) if "jsonrpc" in document else document
    tools = holder.get("tools")
    if not isinstance(tools, list) or not (surely or any(map(is_definition, tools))):
        return None
    if holder.get("nextCursor"):
        table.doubts.append("this is one page of a longer tool list. Join the tools of every page.")
    return tools


def is_definition(record: Any) -> bool:
    """Whether a record can only be a tool definition. An ordinary one may well have a `type` or `parameters`."""
    fields = _object(record)
    return bool(_nested(fields) or _members(fields)) or ("name" in fields and bool(_schema(fields)))


def tool_records(table: Table, definitions: Iterable[Placed]) -> Iterator[Placed]:
    built_in = set()
    for place, definition in definitions:
        fields = _object(definition)
        kind = fields.get("type")
        if members := _members(fields):
            for number, member in enumerate(members, 1):
                yield f"{place}.{number}", {"category": fields.get("name"), **_record(_object(member))}
        elif not fields:
            yield place, definition
        elif "name" in fields or kind in _CALLABLE or not isinstance(kind, str):
            yield place, _record(fields)
        elif kind == "mcp":
            table.doubts.append(
                f"{place} points to an MCP server, and was left out. Add that server's tools."
            )
        elif kind not in built_in:
            built_in.add(kind)
            yield place, {"name": kind}


def _record(definition: Mapping[str, Any]) -> dict[str, Any]:
    fields = {**definition, **_nested(definition)}
    record = {"name": None} | {key: value for key, value in fields.items() if key not in _MECHANICS}
    if fields.get("type") not in (None, *_CALLABLE):
        record["type"] = fields["type"]
    if schema := _schema(fields):
        record["parameters"] = list(_object(schema.get("properties"))) or None
    elif not isinstance(fields.get("parameters"), Mapping):
        record["parameters"] = fields.get("parameters")
    hints = _object(fields.get("annotations"))
    return record | {name: hints[hint] for hint, name in _HINTS.items() if hint in hints}


def _nested(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    return _object(fields.get(fields["type"])) if fields.get("type") in _CALLABLE else {}


def _members(fields: Mapping[str, Any]) -> list[Any]:
    tools = fields.get("tools")
    return tools if fields.get("type") == "namespace" and isinstance(tools, list) else []


def _schema(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    schemas = (_object(fields.get(key)) for key in _SCHEMAS)
    return next((each for each in schemas if each.get("type") == "object" or "properties" in each), {})


def _object(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)
    return value
