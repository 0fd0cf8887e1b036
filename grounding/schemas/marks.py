"""Mark a field as an inventory reference, and read a model's marks as JSON Schema."""

import dataclasses
import re
import sys
from collections.abc import Hashable, Mapping
from functools import lru_cache, partial
from typing import Any, cast, get_type_hints

from pydantic import GetJsonSchemaHandler, PydanticUserError, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from grounding._inventory import InputError, Inventory, Requirement, Where, parse_requirements

Schema = dict[str, Any]
Output = type[Any] | Mapping[str, Any]
"""A pydantic model, a dataclass, or a JSON Schema with `"x-listed"` on its references."""
MARK = "x-listed"
_DEFINE_FIRST = "Define or import every name in its annotations at the top level of its module."


class Listed:
    """`Annotated[str, Listed()]` must name an item. Also marks each entry of a list, or the keys of a dict."""

    def __init__(self, category: str | None = None, *, where: Where = None) -> None:
        if where is not None and not isinstance(where, str | Mapping):
            where = [str(condition) for condition in where]
        mark = {name: value for name, value in (("category", category), ("where", where)) if value}
        vars(self)["__get_pydantic_json_schema__"] = partial(Listed.__get_pydantic_json_schema__, mark=mark)

    # Static, so that `Listed` without its brackets is a mark too.
    @staticmethod
    def __get_pydantic_json_schema__(core: Any, handler: GetJsonSchemaHandler, mark: Any = None) -> Schema:
        # The schema that the user sends to a provider themselves must not gain a keyword.
        ours = isinstance(getattr(handler, "generate_json_schema", None), _WithMarks)
        return {**handler(core), MARK: mark or True} if ours else handler(core)


class _WithMarks(GenerateJsonSchema):
    ignored_warning_kinds = frozenset({"skipped-choice", "non-serializable-default"})  # type: ignore[assignment]

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Schema:
        return {}


def marked_schema(output: Output) -> Schema:
    schema = dict(output) if isinstance(output, Mapping) else None
    if schema is None and isinstance(output, type):
        schema = _schema_of(cast(Hashable, output), by_alias=True)
    if not schema or resolved(schema, schema).get("type") != "object":
        raise InputError(
            'An output is a pydantic model, a dataclass or a JSON Schema of "type": "object". '
            "Put a list in a field of one."
        )
    return schema


def marks_of(kind: type[Any]) -> Schema:
    """For reading an object by its attributes. A field that pydantic cannot read hides no other field's mark."""
    return _marks_of(cast(Hashable, kind))


@lru_cache(maxsize=256)
def _marks_of(kind: Any) -> Schema:
    try:
        return _schema_of(kind, by_alias=False)
    except InputError:
        fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
        readable = [(field.name, hint) for field in fields if (hint := _readable_type(kind, field))]
        return _schema_of(dataclasses.make_dataclass(kind.__name__, readable), by_alias=False)


def _readable_type(kind: type[Any], field: "dataclasses.Field[Any]") -> Any:
    alone = dataclasses.make_dataclass(kind.__name__, [(field.name, field.type)])
    try:
        scope = getattr(sys.modules.get(kind.__module__), "__dict__", {})
        hint = get_type_hints(alone, scope, include_extras=True)[field.name]
        _schema_of(dataclasses.make_dataclass(kind.__name__, [(field.name, hint)]), by_alias=False)
    except (NameError, AttributeError, TypeError, InputError):
        if re.search(r"\bListed\b", str(field.type)):
            raise InputError(
                f"Cannot read the mark on {kind.__name__}.{field.name}. {_DEFINE_FIRST}"
            ) from None
        return None
    return hint


@lru_cache(maxsize=256)
def _schema_of(kind: Any, *, by_alias: bool) -> Schema:
    try:
        return TypeAdapter(kind).json_schema(by_alias=by_alias, schema_generator=_WithMarks)
    except PydanticUserError as error:
        cause = _DEFINE_FIRST if error.code == "class-not-fully-defined" else error.message.splitlines()[0]
        raise InputError(f"Cannot make a schema of {kind.__name__}. {cause}") from None


def resolved(given: Any, root: Schema) -> Schema:
    """The node with its `$ref` followed, and a mark moved down to the strings that it stands for."""
    node: Schema = dict(given) if isinstance(given, Mapping) else {}
    seen = set()
    while isinstance(ref := node.pop("$ref", None), str) and ref not in seen:
        seen.add(ref)
        node = {**_target(ref, root), **node}
    if "oneOf" in node:
        node["anyOf"] = node.pop("oneOf")
    if "type" not in node and "anyOf" not in node:
        node |= {"type": "object"} if "properties" in node else {"type": "array"} if "items" in node else {}
    if isinstance(node.get("type"), list):
        return resolved({"anyOf": [{**node, "type": kind} for kind in node["type"]]}, root)
    if MARK in node and node.get("type", "string" if "anyOf" not in node else "") != "string":
        mark = {MARK: node.pop(MARK)}
        if "anyOf" in node:
            node["anyOf"] = [_with(branch, mark) for branch in node["anyOf"]]
        elif node["type"] == "array":
            node["items"] = _with(node.get("items"), mark)
            node |= (
                {"prefixItems": [_with(e, mark) for e in node["prefixItems"]]}
                if "prefixItems" in node
                else {}
            )
        elif node["type"] == "object" and "properties" not in node:
            node["propertyNames"] = mark
        elif node["type"] != "null":
            raise InputError(
                f"A reference is a string, or a list of them, and not of the type {node['type']}."
            )
    return node


def _with(node: Any, mark: Schema) -> Schema:
    """A schema may also be just `true`."""
    return {**node, **mark} if isinstance(node, Mapping) else mark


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
