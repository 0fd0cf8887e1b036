"""An item as stored, which is one line of JSON, and a way to read millions of those quickly."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeAlias

from .items import Item

_BATCH = 100

compact_json = json.JSONEncoder(separators=(",", ":")).encode
_sorted_json = json.JSONEncoder(separators=(",", ":"), sort_keys=True).encode


@dataclass(slots=True)
class Entry:
    """The fields of an `Item`, read without checking them, in a fifth of the time."""

    id: str
    name: str
    aliases: Sequence[str] = ()
    category: str = ""
    description: str = ""
    attributes: Mapping[str, Any] = field(default_factory=dict)
    versions: Sequence[str] = ()
    active: bool = True
    retired_reason: str = ""
    replacement: str = ""

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)


Fields: TypeAlias = Item | Entry
"""Either will do for building an index."""


def record_of(item: Item) -> str:
    """The item's canonical JSON, except that aliases, versions and attributes keep their order."""
    return compact_json(dict(sorted(item.model_dump(exclude_defaults=True).items())))


def canonical_of(record: str) -> str:
    fields = json.loads(record)
    for name in ("aliases", "versions"):
        if name in fields:
            fields[name].sort()
    return _sorted_json(fields)


def each_entry(records: Iterable[str]) -> Iterator[Entry]:
    remaining = iter(records)
    while batch := ",".join(islice(remaining, _BATCH)):
        yield from [Entry(**fields) for fields in json.loads(f"[{batch}]")]
