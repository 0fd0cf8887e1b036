"""Mark a field as an inventory reference, and read a model's marks as JSON Schema."""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any, cast

from pydantic import GetJsonSchemaHandler, PydanticUserError, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from grounding._inventory import InputError, Inventory, Requirement, Where, parse_requirements

Schema = dict[str, Any]
Output = type[Any] | Mapping[str, Any]
"""A pydantic model, a dataclass, or a JSON Schema with `"x-listed"` on its references."""
MARK = "x-listed"


class Listed:
    """`Annotated[str, Listed()]` must name an item. Also marks each entry of a list, or the keys of a dict."""

    def __init__(self, category: str | None = None, *, where: Where = None) -> None:
        if where is not None and not isinstance(where, str | Mapping):
            where = [str(condition) for condition in where]
        self._mark = {name: value for name, value in (("category", category), ("where", where)) if value}

    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> Schema:
        # The schema that the user sends to a provider themselves must not gain a keyword.
        ours = isinstance(getattr(handler, "generate_json_schema", None), _WithMarks)
        return {**handler(core), MARK: self._mark or True} if ours else handler(core)


class _WithMarks(GenerateJsonSchema):
    ignored_warning_kinds = frozenset({"skipped-choice", "non-serializable-default"})  # type: ignore[assignment]

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Schema:
        return {}


def marked_schema(output: Output) -> Schema:
    schema = dict(output) if isinstance(output, Mapping) else None
    if schema is None and isinstance(output, type):
        schema = schema_of_type(output, by_alias=True)
    if not schema or resolved(schema, schema).get("type") != "object":
        raise InputError(
            'An output is a pydantic model, a dataclass or a JSON Schema of "type": "object". '
            "Put a list in a field of one."
        )
    return schema


def schema_of_type(kind: type[Any], *, by_alias: bool) -> Schema:
    return _cached_schema(cast(Hashable, kind), by_alias)


@lru_cache(maxsize=256)
def _cached_schema(kind: Any, by_alias: bool) -> Schema:
    try:
        return TypeAdapter(kind).json_schema(by_alias=by_alias, schema_generator=_WithMarks)
    except PydanticUserError:
        return {}


def resolved(given: Any, root: Schema) -> Schema:
    """The node with its `$ref` followed, and a mark moved down to the strings that it stands for."""
    node: Schema = dict(given) if isinstance(given, Mapping) else {}
    seen = set()
    while isinstance(ref := node.pop("$ref", None), str) and ref not in seen:
        seen.add(ref)
        node = {**_target(ref, root), **node}
    if "oneOf" in node:
        node["anyOf"] = node.pop("oneOf")
    if isinstance(node.get("type"), list):
        return resolved({"anyOf": [{**node, "type": kind} for kind in node["type"]]}, root)
    if MARK in node and node.get("type", "string" if "anyOf" not in node else "") != "string":
        mark = {MARK: node.pop(MARK)}
        if "anyOf" in node:
            node["anyOf"] = [{**branch, **mark} for branch in node["anyOf"]]
        elif node["type"] == "array":
            node["items"] = {**node.get("items", {}), **mark}
            node |= (
                {"prefixItems": [{**e, **mark} for e in node["prefixItems"]]} if "prefixItems" in node else {}
            )
        elif node["type"] == "object" and "properties" not in node:
            node["propertyNames"] = mark
        elif node["type"] != "null":
            raise InputError(
                f"A reference is a string, or a list of them, and not of the type {node['type']}."
            )
    return node


def _target(ref: str, root: Schema) -> Schema:
    target: Any = root if ref.startswith("#") else None
    for step in ref.split("/")[1:]:
        target = (
            target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, Mapping) else None
        )
    if not isinstance(target, Mapping):
        raise InputError(f"The schema's $ref {ref!r} leads nowhere. Put its target under $defs.")
    return dict(target)


def requirements_of(mark: Any, inventory: Inventory) -> tuple[Requirement, ...]:
    limits = {} if mark is True else mark
    if not isinstance(limits, Mapping) or limits.keys() - {"category", "where"}:
        raise InputError(f'"{MARK}" is true, or an object with "category" or "where".')
    category = {"category": limits["category"]} if limits.get("category") else None
    return parse_requirements(category, inventory) + parse_requirements(limits.get("where"), inventory)
