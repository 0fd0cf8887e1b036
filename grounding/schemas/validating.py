"""Validate a user's own schema, and data against it."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from grounding._inventory import InputError
from grounding.parsing import wrong_shape
from grounding.schemas.marks import Output, Schema, marked_schema, marks_of
from grounding.schemas.references import holds_marks, references

_NOT_FOLLOWED = (
    "allOf",
    "contains",
    "dependentSchemas",
    "else",
    "if",
    "not",
    "patternProperties",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
)
_BY_NAME = ("properties", "$defs", "definitions")


def check_schema(output: Output) -> None:
    if isinstance(output, Mapping):
        import jsonschema

        try:
            jsonschema.Draft202012Validator.check_schema(dict(output))
        except jsonschema.SchemaError as error:
            raise InputError(f"The output is not a valid JSON Schema: {error.message}.") from None
    schema = marked_schema(output)
    if keyword := next(_hiding_marks(schema, schema), None):
        raise InputError(
            f"A mark under {keyword} would not be checked. Put it under properties, items or anyOf."
        )


def _hiding_marks(node: Any, root: Schema) -> Iterator[str]:
    if isinstance(node, list):
        for each in node:
            yield from _hiding_marks(each, root)
    elif isinstance(node, Mapping):
        for key, part in node.items():
            if key in _NOT_FOLLOWED and holds_marks(part, root):
                yield key
            named = key in _BY_NAME and isinstance(part, Mapping)
            yield from _hiding_marks(list(part.values()) if named else part, root)


def validated(data: Any, output: Output, *, by_name: bool | None = None) -> Any:
    """The data in the output's type. Raises `UnreadableReply` if it does not fit."""
    if not isinstance(output, Mapping):
        try:
            return TypeAdapter(output).validate_json(json.dumps(data), by_name=by_name)
        except ValidationError as error:
            raise wrong_shape(error.errors()[0]["loc"], error.errors()[0]["msg"]) from None
    import jsonschema

    if problem := jsonschema.exceptions.best_match(jsonschema.Draft202012Validator(output).iter_errors(data)):
        raise wrong_shape(problem.absolute_path, problem.message)
    return data


def names_held(value: Any, output: Output) -> list[tuple[str, Any]]:
    """Each name in what `validated` gave, with its mark, whichever alias it came in by."""
    schema = marked_schema(output) if isinstance(output, Mapping) else marks_of(output)
    return [(each.name, each.mark) for each in references(value, schema) if each.name]
