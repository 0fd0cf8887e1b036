"""Build an inline JSON Schema, and change its nodes to suit what one backend can enforce."""

import json
from collections.abc import Callable, Iterator
from typing import Any

Schema = dict[str, Any]


def closed_object(fields: Schema) -> Schema:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def nodes(schema: Schema) -> Iterator[Schema]:
    yield schema
    parts = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), *schema.get("prefixItems", ())]
    for part in (*parts, schema.get("items"), schema.get("additionalProperties")):
        if isinstance(part, dict):
            yield from nodes(part)


def changed(schema: Schema, change: Callable[[Schema], object]) -> Schema:
    """A copy, with `change` applied in place to each node."""
    copy: Schema = json.loads(json.dumps(schema))
    for node in nodes(copy):
        change(node)
    return copy


def without(schema: Schema, *keywords: str) -> Schema:
    return changed(schema, lambda node: [node.pop(keyword, None) for keyword in keywords])


def is_strict(schema: Schema) -> bool:
    """Whether OpenAI's strict mode takes it: every object closed, with all its fields required."""
    return all(
        node.get("additionalProperties") is False and node.get("required") == list(node.get("properties", ()))
        for node in nodes(schema)
        if node.get("type") == "object"
    )
