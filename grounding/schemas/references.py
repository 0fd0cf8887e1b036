"""Find the values of an answer that its schema marks as inventory references."""

import dataclasses
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any, NamedTuple

from pydantic import BaseModel, RootModel

from grounding.schemas.marks import MARK, Schema, marks_of, resolved
from grounding.wrapping.structures import MAX_DEPTH, Path, children, key_text

_KINDS: dict[str, Any] = {"string": str, "array": list | tuple | set | frozenset, "null": type(None)}


class Reference(NamedTuple):
    path: Path
    name: str | None
    """None where the schema demands a reference and the answer has none."""
    mark: Any
    is_key: bool = False
    optional: bool = False
    """Its field may be left out."""


def references(value: Any, schema: Schema | None = None) -> list[Reference]:
    """A model or dataclass, at any depth, is read by its own marks. Plain data needs `schema`."""
    return list(_walk(value, schema or {}, schema or {}, ()))


def _walk(value: Any, node: Any, root: Schema, path: Path) -> Iterator[Reference]:
    if len(path) > MAX_DEPTH:
        return
    if isinstance(value, BaseModel) or (dataclasses.is_dataclass(value) and not isinstance(value, type)):
        node = root = marks_of(type(value))
        if isinstance(value, RootModel):
            value, path = value.root, (*path, "root")
    node, value = resolved(node, root), value.value if isinstance(value, Enum) else value
    if "anyOf" in node:
        branches = [resolved(branch, root) for branch in node["anyOf"]]
        # A string that fits an unmarked branch, such as Literal["none"], is no reference.
        fitting = sorted((b for b in branches if _fits(value, b, root)), key=lambda branch: MARK in branch)
        several = fitting if children(value) is not None else fitting[:1]
        found = (each for branch in several or branches for each in _walk(value, branch, root, path))
        yield from {(each.path, each.is_key): each for each in found}.values()
    elif node.get(MARK):
        if value is None or isinstance(value, str):
            yield Reference(path, value, node[MARK])
    elif isinstance(value, _KINDS["array"]):
        if not value and node.get("minItems") and holds_marks(node, root):
            yield Reference(path, None, True)
        fixed = node.get("prefixItems", ())
        for at, entry in enumerate(value):
            yield from _walk(entry, fixed[at] if at < len(fixed) else node.get("items"), root, (*path, at))
    else:
        fields, keys = node.get("properties", {}), resolved(node.get("propertyNames"), root).get(MARK)
        for key, part in (children(value) or {}).items():
            if keys:
                yield Reference((*path, key), key_text(key), keys, is_key=True)
            optional = key in fields and key not in node.get("required", ())
            for each in _walk(part, fields.get(key, node.get("additionalProperties")), root, (*path, key)):
                yield each._replace(optional=True) if optional and each.path == (*path, key) else each


def _fits(value: Any, branch: Schema, root: Schema) -> bool:
    """Whether a union's value could be of this branch, by its type, its required fields and its constants."""
    if "const" in branch or "enum" in branch:
        return value in branch.get("enum", [branch.get("const")])
    if branch.get("type") != "object":
        return "type" not in branch or isinstance(value, _KINDS.get(branch["type"], int | float))
    if not isinstance(value, Mapping):
        return False
    fields = {
        key: resolved(field, root) for key, field in branch.get("properties", {}).items() if key in value
    }
    constants = all(_fits(value[key], f, root) for key, f in fields.items() if "const" in f or "enum" in f)
    return constants and all(key in value for key in branch.get("required", ()))


def holds_marks(node: Any, root: Schema, seen: frozenset[str] = frozenset()) -> bool:
    if isinstance(node, list):
        return any(holds_marks(each, root, seen) for each in node)
    if not isinstance(node, Mapping):
        return False
    if isinstance(ref := node.get("$ref"), str):
        return ref not in seen and holds_marks(resolved(node, root), root, seen | {ref})
    return MARK in node or holds_marks(list(node.values()), root, seen)
