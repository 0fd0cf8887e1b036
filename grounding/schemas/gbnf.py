"""A llama.cpp grammar for a schema that `Grounder.json_schema` gave. vLLM reads the same notation."""

import json
from collections.abc import Callable
from typing import Any

from grounding.schemas.marks import Schema

_BASICS = r"""
ws ::= " "?
string ::= "\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,15})
number ::= integer ("." [0-9]{1,16})? ([eE] [-+]? [0-9]{1,3})?
boolean ::= "true" | "false"
null ::= "null"
value ::= string | number | boolean | null
"""
_COMMA = '"," ws'


def gbnf(schema: Schema) -> str:
    """Formats and numeric bounds are not in it."""
    rules: dict[str, str] = {}

    def rule(node: Any) -> str:
        body = _body(node if isinstance(node, dict) else {}, rule)
        return body if body.isalpha() else rules.setdefault(body, f"r{len(rules) + 1}")

    root = rule(schema)
    return "\n".join([f"root ::= {root}", *(f"{name} ::= {body}" for body, name in rules.items())]) + _BASICS


def _body(node: Schema, rule: Callable[[Any], str]) -> str:
    if "enum" in node:
        return " | ".join(map(_literal, node["enum"]))
    if "anyOf" in node:
        return " | ".join(map(rule, node["anyOf"]))
    if "prefixItems" in node:
        return f'"[" {f" {_COMMA} ".join(map(rule, node["prefixItems"]))} "]"'
    if node.get("type") == "array":
        return f'"[" {_repeated(rule(node.get("items")), node.get("minItems", 0), node.get("maxItems"))} "]"'
    if node.get("type") != "object":
        return str(node.get("type", "value"))
    fields = [f'{_literal(key)} ":" ws {rule(field)}' for key, field in node.get("properties", {}).items()]
    if "required" in node or (not fields and not node.get("additionalProperties")):
        return f'"{{" {f" {_COMMA} ".join(fields)} "}}"'
    field = " | ".join(fields) or f'string ":" ws {rule(node["additionalProperties"])}'
    return f'"{{" {_repeated(f"({field})", 0, len(fields) or None)} "}}"'


def _repeated(entry: str, least: int, most: int | None) -> str:
    if most == 0:
        return ""
    more = f" ({_COMMA} {entry}){{{max(0, least - 1)},{'' if most is None else most - 1}}}" * (most != 1)
    return f"{entry}{more}" if least else f"({entry}{more})?"


def _literal(value: Any) -> str:
    return json.dumps(json.dumps(value, ensure_ascii=False), ensure_ascii=False)
