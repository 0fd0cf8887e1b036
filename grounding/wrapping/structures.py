"""Read and edit nested dicts, lists, dataclasses and pydantic models, leaving the original as it is."""

import dataclasses
import json
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any, NamedTuple

from pydantic import BaseModel, RootModel

from grounding._inventory import InputError

Path = tuple[Any, ...]
MAX_DEPTH = 64
DROP: Any = object()
"""Put in place of a list's or dict's entry to take it out."""
_SEQUENCES = (list, tuple, set, frozenset)


class Leaf(NamedTuple):
    """A string, and where the inside of its quotes is in the JSON text."""

    path: Path
    value: str
    start: int
    end: int
    is_key: bool = False


def children(value: Any) -> dict[Any, Any] | None:
    """None for a value with no parts."""
    if isinstance(value, BaseModel):
        return dict(iter(value)) | {name: getattr(value, name) for name in type(value).model_computed_fields}
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return dict(enumerate(value)) if isinstance(value, _SEQUENCES) else None


def key_text(key: Any) -> str:
    return str(key.value if isinstance(key, Enum) else key)


def value_at(value: Any, path: Path) -> Any:
    for step in path:
        value = (children(value) or {})[step]
    return value


def as_json(value: Any) -> tuple[str, list[Leaf]]:
    """The value as a model would write it, so that the detector sees each string beside its field's name."""
    parts: list[str] = []
    leaves: list[Leaf] = []
    length = 0
    for part in _json_parts(value, ()):
        if isinstance(part, Leaf):
            quoted = json.dumps(part.value, ensure_ascii=False)
            leaves.append(part._replace(start=length + 1, end=length + len(quoted) - 1))
        parts.append(quoted if isinstance(part, Leaf) else part)
        length += len(parts[-1])
    return "".join(parts), leaves


def _json_parts(value: Any, path: Path) -> Iterator[str | Leaf]:
    if len(path) > MAX_DEPTH:
        raise InputError(f"The answer is nested more than {MAX_DEPTH} levels deep, or contains itself.")
    if isinstance(value, RootModel):
        value, path = value.root, (*path, "root")
    value = value.value if isinstance(value, Enum) else value
    parts = children(value)
    if parts is None:
        plain = value is None or isinstance(value, bool | int | float)
        yield json.dumps(value) if plain else Leaf(path, str(value), 0, 0)
        return
    listed = isinstance(value, _SEQUENCES)
    yield "[" if listed else "{"
    for number, (key, part) in enumerate(parts.items()):
        yield ", " * bool(number)
        if not listed:
            yield from (Leaf((*path, key), key_text(key), 0, 0, is_key=True), ": ")
        yield from _json_parts(part, (*path, key))
    yield "]" if listed else "}"


def rebuilt(value: Any, changes: Mapping[Path, Any]) -> Any:
    """A copy with new values at these paths. Raises `ValueError` if a pydantic model then does not validate."""
    if () in changes or not changes:
        return changes.get((), value)
    below: dict[Any, dict[Path, Any]] = {}
    for path, new in changes.items():
        below.setdefault(path[0], {})[path[1:]] = new
    parts = children(value) or {}
    changed = {key: rebuilt(parts[key], inner) for key, inner in below.items()}
    kept = {key: part for key, part in (parts | changed).items() if part is not DROP}
    if isinstance(value, BaseModel):
        if not changed.keys().isdisjoint(type(value).model_computed_fields):
            raise ValueError("a computed field cannot be edited")
        if isinstance(value, RootModel):
            return value.model_validate(kept["root"], by_name=True)
        given = {key: part for key, part in kept.items() if key in value.model_fields_set or key in changed}
        return value.model_validate(given, by_name=True)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        if len(kept) < len(value):
            raise ValueError("a named tuple cannot lose a field")
        return type(value)(*kept.values())
    if isinstance(value, _SEQUENCES):
        return next(kind for kind in _SEQUENCES if isinstance(value, kind))(kept.values())
    return kept if isinstance(value, Mapping) else dataclasses.replace(value, **changed)
