"""What a wrapper checks, and what it does about an answer that fails."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from grounding._inventory import ClosedInventoryError, InputError, Where
from grounding.results import Result
from grounding.schemas.marks import Output, marked_schema
from grounding.schemas.validating import check_schema
from grounding.wrapping.tool_calls import offered_names

Policy = Literal["reject", "remove", "annotate", "raise", "observe", "retry"]
POLICIES: tuple[Policy, ...] = get_args(Policy)


class AnswerRejected(ClosedInventoryError):
    """Raised under the policy `raise`."""

    def __init__(self, result: Result) -> None:
        super().__init__(" ".join(finding.message for finding in result.findings) or result.text)
        self.result = result


@dataclass(frozen=True, kw_only=True)
class Terms:
    policy: Policy = "reject"
    where: Where = None
    """Requirements that every recommended item must meet."""
    name_fields: Iterable[str] = ()
    """Fields of a structured answer, at any depth, whose whole value must be a listed name."""
    output: Output | None = None
    """The schema of an answer given as plain data or JSON text. A pydantic model's own marks need none."""
    tools: Iterable[Any] | None = None
    """The tools that may be called. By default, the inventory's own items."""
    arguments: Iterable[str] | Mapping[str, Where] = field(default_factory=dict)
    """Arguments that must be listed names, each as "tool.argument", optionally with its own requirements."""

    def __post_init__(self) -> None:
        if self.policy not in POLICIES:
            raise InputError(f"Unknown policy {self.policy!r}. Use one of {', '.join(POLICIES)}.")
        if self.output is not None:
            check_schema(self.output)
        # Terms serve many calls, so nothing may be an iterator.
        given = self.arguments
        arguments = dict(given) if isinstance(given, Mapping) else dict.fromkeys(_as_tuple(given))
        if bare := [path for path in arguments if "." not in path.strip(".")]:
            raise InputError(f'Write the argument {bare[0]!r} with its tool, as in "order_part.part".')
        object.__setattr__(self, "arguments", arguments)
        object.__setattr__(self, "name_fields", _as_tuple(self.name_fields))
        object.__setattr__(self, "tools", None if self.tools is None else _as_tuple(self.tools))

    def refuse_stray_arguments(self) -> None:
        """A misspelt tool would leave its argument unchecked. The proxy's tools vary, so it does not ask."""
        if self.tools is not None:
            names = offered_names(self.tools)
            for path in self.arguments:
                if not path.startswith(tuple(f"{name}." for name in names)):
                    raise InputError(f"The argument {path!r} is of none of the tools: {', '.join(names)}.")

    @property
    def options(self) -> dict[str, Any]:
        """For the trace, which holds `where` by itself."""
        tools = None if self.tools is None else offered_names(self.tools)
        assert isinstance(self.arguments, Mapping)
        arguments = {path: str(where or "") for path, where in self.arguments.items()}
        return {
            "policy": self.policy,
            "name_fields": list(self.name_fields),
            "output": self.output and json.loads(json.dumps(marked_schema(self.output), default=str)),
            "tools": tools,
            "arguments": arguments,
        }


def _as_tuple(given: Any) -> tuple[Any, ...]:
    if isinstance(given, str) or callable(given):
        return (given,)
    # One tool's definition, as against a dict of tools by name.
    one = isinstance(given, Mapping) and isinstance(given.get("name", given.get("type")), str)
    return (given,) if one else tuple(given or ())
