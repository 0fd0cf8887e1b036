"""Turn a marked schema into one that any server can enforce: inline, closed, and with the names as enums."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from grounding._inventory import InputError
from grounding.schemas.marks import MARK, Schema, resolved
from grounding.schemas.references import holds_marks

_MOST_DEPTH, _MOST_FIELDS = 10, 5000
# Bounds and patterns are left to validation afterwards: several providers refuse them.
_KEPT = ("type", "enum", "description", "minItems", "maxItems", "format", "minimum", "maximum")
_NULL = {"type": "null"}
_NAMES_AN_ITEM = re.compile(
    r"(?:^|_)(?:tool|product|software|app|application|library|librarie|package|plugin|service|item|part|pick|"
    r"recommendation|recommended|alternative|suggestion|solution|framework|name)s?$"
)


class Constrained:
    """`names_for` gives the vocabulary of a mark. Every reference may be null, so that no pick is forced."""

    def __init__(self, marked: Schema, names_for: Callable[[Any], Sequence[str]]) -> None:
        self._root, self._names_for = marked, names_for
        self.ungrounded: list[str] = []
        """Unmarked fields that look as if they held an item's name."""
        self.unfillable: list[str] = []
        """References that every answer needs and no item can fill."""
        self._fields = 0
        self.schema = self._portable(marked, (), needed=True)

    def _portable(self, given: Any, path: tuple[str, ...], *, needed: bool, entry: bool = False) -> Schema:
        self._fields += 1
        if len(path) > _MOST_DEPTH or self._fields > _MOST_FIELDS:
            raise InputError(
                f"The output contains itself, or has over {_MOST_DEPTH} levels or {_MOST_FIELDS:,} fields "
                f"(at {'.'.join(path[:4])}). Flatten it."
            )
        node = resolved(given, self._root)
        if "allOf" in node:
            raise InputError(f"The schema uses allOf (at {'.'.join(path) or 'the top'}). Merge its parts.")
        kept = {key: node[key] for key in _KEPT if key in node}
        if "const" in node:
            kept["enum"] = [node["const"]]
        if "anyOf" in node:
            branches = [self._portable(branch, path, needed=False) for branch in node["anyOf"]]
            flat = [each for branch in branches for each in branch.get("anyOf", [branch])]
            return kept | {"anyOf": [each for at, each in enumerate(flat) if each not in flat[:at]]}
        if node.get(MARK):
            names = [name for name in self._names_for(node[MARK]) if name in kept.get("enum", [name])]
            self.unfillable += [".".join(path)] * (needed and not names)
            listed = {"type": "string", "enum": names}
            note = {"description": kept["description"]} if "description" in kept else {}
            return note | (_NULL if not names else listed if entry else {"anyOf": [listed, _NULL]})
        if node.get("type") == "array":
            return kept | self._array(node, kept, path, needed=needed)
        if node.get("type") == "object":
            return kept | self._object(node, path, needed=needed)
        if node.get("type") == "string" and "enum" not in kept and _NAMES_AN_ITEM.search(_field_name(path)):
            self.ungrounded.append(".".join(path))
        return kept

    def _array(self, node: Schema, kept: Schema, path: tuple[str, ...], *, needed: bool) -> Schema:
        if fixed := node.get("prefixItems"):
            return {"prefixItems": [self._portable(each, (*path, "*"), needed=needed) for each in fixed]}
        needed = needed and bool(node.get("minItems"))
        items = self._portable(node.get("items"), (*path, "*"), needed=needed, entry=True)
        if holds_marks(node, self._root):
            kept.pop("minItems", None)
        return {"items": items} | ({"maxItems": 0} if items.get("type") == "null" else {})

    def _object(self, node: Schema, path: tuple[str, ...], *, needed: bool) -> Schema:
        if "properties" not in node:
            values = self._portable(node.get("additionalProperties"), (*path, "*"), needed=False)
            if not (mark := resolved(node.get("propertyNames"), self._root).get(MARK)):
                return {"additionalProperties": values or True}
            return {"properties": dict.fromkeys(self._names_for(mark), values), "additionalProperties": False}
        required = node.get("required", ())
        fields = {
            key: self._portable(field, (*path, key), needed=needed and key in required)
            for key, field in node["properties"].items()
        }
        return {"properties": fields, "required": list(fields), "additionalProperties": False}


def _field_name(path: tuple[str, ...]) -> str:
    name = next((step for step in reversed(path) if step != "*"), "")
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", name).lower()
