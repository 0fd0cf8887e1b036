"""Check tool calls: the tool was offered, and chosen arguments name listed items."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from grounding._inventory import InputError, Requirement
from grounding.audit import Auditor, Mention
from grounding.checks.protocol import Finding
from grounding.drafts import findings_on
from grounding.wrapping.structures import children

_OFFERED_SHOWN = 20


def offered_names(tools: Iterable[Any]) -> list[str]:
    """The names of OpenAI or MCP tool definitions, functions, or bare names."""
    names = [tool if isinstance(tool, str) else _name_of(tool) for tool in tools]
    if not all(isinstance(name, str) for name in names):
        raise InputError("Each tool is a name, a function, or a definition with a `name`.")
    return names


def _name_of(tool: Any) -> Any:
    fields = _inner(tool)
    return fields.get("name") or getattr(tool, "__name__", None) or fields.get("type")


def _inner(value: Any) -> dict[Any, Any]:
    fields = children(value) or {}
    return children(fields.get("function") or fields.get("custom")) or fields


def check_calls(
    calls: Sequence[Any],
    offered: Sequence[str],
    arguments: Mapping[str, Sequence[Requirement]],
    auditor: Auditor,
) -> tuple[list[Finding], list[Mention]]:
    """`arguments` maps "tool.argument" to what its item must meet. Also returns the names in those arguments."""
    findings, names = [], []
    for call in calls:
        fields = _inner(call)
        tool = fields.get("name")
        # No alias or other spelling will do: the caller looks the function up by this very string.
        if not isinstance(tool, str) or tool not in offered:
            choice = ", ".join(json.dumps(name) for name in offered[:_OFFERED_SHOWN]) or "none"
            message = f"The tool {json.dumps(str(tool))} was not offered. The tools are: {choice}."
            findings.append(Finding(kind="tool_call", message=message))
            continue
        checked = {path: where for path, where in arguments.items() if path.startswith(f"{tool}.")}
        given = _arguments(fields.get("arguments", fields.get("args"))) if checked else {}
        if given is None:
            findings.append(
                Finding(kind="tool_call", message=f"The arguments of {tool} are not a JSON object.")
            )
            continue
        for path, where in checked.items():
            values = _values(given, path.removeprefix(f"{tool}.").split("."))
            names += [auditor.judge(value, where=where) for value in values]
    return findings + findings_on(names), names


def _arguments(given: Any) -> Mapping[str, Any] | None:
    try:
        value = json.loads(given or "{}") if isinstance(given, str | None) else given
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, Mapping) else None


def _values(value: Any, path: Sequence[str]) -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            yield from _values(each, path)
    elif path and isinstance(value, Mapping):
        yield from _values(value.get(path[0]), path[1:])
    elif value is not None:
        yield value if isinstance(value, str) else json.dumps(value)
