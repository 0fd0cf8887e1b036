"""An immutable version of an inventory."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from .changes import Mark
from .digests import digest_of, digest_of_leaves, uses_leaves
from .entries import Fields, record_of
from .errors import InputError
from .files.documents import fill_from_records
from .files.headers import Columns
from .files.rows import Table, refuse
from .items import Item, tidy_name
from .lazy import Lazy, is_large
from .names import NameIndex
from .records import ITEM_FIELDS, clashes, items_of, warn_of_collisions
from .tools import given_tools, tool_records

if TYPE_CHECKING:
    from .packed.facets import Facets
    from .packed.rows import Groups, Rows
    from .requirements import Where

_STATE = ("items", "ignored", "fabricated", "digest")


class Inventory:
    """An immutable set of items, identified by a digest of their content.

    `ignored` holds names that an audit should pass over, and `fabricated` names known not to exist.
    """

    def __init__(
        self, items: Iterable[Item] = (), *, ignored: Iterable[str] = (), fabricated: Iterable[str] = ()
    ) -> None:
        self.items: Sequence[Item] = items.items if isinstance(items, Inventory) else _held(items)
        """A tuple, or in a large inventory a sequence that makes each item on demand."""
        self.ignored = frozenset(map(tidy_name, ignored))
        self.fabricated = frozenset(map(tidy_name, fabricated))
        if both := self.ignored & self.fabricated:
            raise InputError(f"{min(both)!r} is both ignored and fabricated. Keep it in one list.")

    def __getstate__(self) -> dict[str, Any]:
        """Another process builds or maps its own indexes."""
        return {name: held for name, held in vars(self).items() if name in _STATE}

    @classmethod
    def load(
        cls,
        source: str | os.PathLike[str],
        *,
        columns: Mapping[str, str] | None = None,
        sheet: str | None = None,
        table: str | None = None,
        query: str | None = None,
        version: int | str | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> "Inventory":
        """Read a file, a store, or a `table` or `query` in your own database.

        `source` is a path or a SQLAlchemy URL. `columns` maps fields to headers: `{"name": "Label"}`.
        `version` is a store's version number, or a digest or its start. Other sources must match the digest.
        """
        from .loading import load

        return load(source, columns, sheet, table, query, version, encoding, decimal)

    @classmethod
    def from_records(
        cls, records: Iterable[Item | Mapping[str, Any] | str], *, columns: Mapping[str, str] | None = None
    ) -> "Inventory":
        """Build an inventory from items, bare names, or dicts whose unknown keys become attributes."""
        table = Table("The records")
        if isinstance(records, str | Mapping):
            refuse(table.source, ["expected a list. To read a file, use Inventory.load."])
        given = (each.model_dump() if isinstance(each, Item) else each for each in records)
        places = ((f"record {number}", record) for number, record in enumerate(given, 1))
        fill_from_records(table, places, Columns(ITEM_FIELDS, columns))
        return cls(items_of(table))

    @classmethod
    def from_tools(cls, tools: Any) -> "Inventory":
        """Build an inventory from OpenAI tool definitions or an MCP tool list, as SDK objects or plain data."""
        table = Table("The tools")
        records = tool_records(table, given_tools(table, tools))
        fill_from_records(table, records, Columns(ITEM_FIELDS, None))
        return cls(items_of(table))

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the content, whatever its order or source."""
        if uses_leaves(len(self)):
            return digest_of_leaves(self._rows.leaves(), marks_of(self))
        return digest_of(self.items, marks_of(self))

    @cached_property
    def names(self) -> NameIndex:
        if isinstance(self.items, tuple):
            return NameIndex(self.items)
        from .packed.names import PackedNames

        return PackedNames(self._rows)

    @cached_property
    def _by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.items}

    @cached_property
    def _rows(self) -> "Rows":
        from .packed.rows import Rows
        from .packed.segment import Segment

        return self.items if isinstance(self.items, Rows) else Rows(Segment(self.items))

    @cached_property
    def _facets(self) -> "Facets":
        from .packed.facets import Facets

        return Facets(self._rows)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write a .csv, .tsv, .xlsx, .json, .jsonl or .yaml file that `load` reads back the same."""
        from .export import export

        export(self, path)

    def get(self, id: str) -> Item | None:
        """The item with this id."""
        if isinstance(self.items, tuple):
            return self._by_id.get(id)
        slot = self._rows.slot_of(id) if id else None
        return None if slot is None else self._rows.at(slot)

    def resolve(self, name: str) -> Item | None:
        """The item, active or not, that a name or alias stands for."""
        return self.names.resolve(name)

    def eligible(self, where: "Where" = None) -> Sequence[Item]:
        """The active items that meet the requirements, in the inventory's order, each made on demand."""
        from .requirements import parse_requirements

        return self._rows.items(self._facets.eligible(parse_requirements(where, self)).nonzero()[0])

    def eligible_names(self, where: "Where" = None) -> Sequence[str]:
        """The names of those items, without making the items."""
        from .requirements import parse_requirements

        return self._facets.eligible_names(parse_requirements(where, self))

    def grouped(self, name: str, keys_of: Callable[[Fields], Iterable[str]]) -> "Groups":
        """A mapping from each key that `keys_of` gives for an item to the items that have it.

        It is built once, and for a large inventory kept on disk. So give another `name` when `keys_of` changes.
        """
        return self._rows.grouped(f"by-{quote(name, safe='')}", keys_of)

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def __repr__(self) -> str:
        return f"<Inventory of {len(self)} items>"


def _held(given: Iterable[Item]) -> Sequence[Item]:
    """The items as an inventory keeps them. Rows that are packed already have been checked."""
    if isinstance(given, Lazy):
        from .packed.rows import Rows

        if isinstance(given, Rows):
            return given
    items = tuple(given)
    refuse("The inventory", list(clashes(items)))
    warn_of_collisions(items)
    if not is_large(len(items)):
        return items
    from .packed.rows import Rows
    from .packed.segment import packed

    return Rows(packed(map(record_of, items)))


def marks_of(inventory: Inventory) -> dict[str, Mark]:
    marks: dict[str, Mark] = dict.fromkeys(inventory.ignored, "ignored")
    marks.update(dict.fromkeys(inventory.fabricated, "fabricated"))
    return marks
