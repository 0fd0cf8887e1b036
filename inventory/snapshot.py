"""An immutable version of an inventory."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .changes import Mark, digest_of
from .errors import ClosedInventoryWarning, InputError
from .files.documents import fill_from_records
from .files.headers import Columns
from .files.rows import Table, refuse
from .items import Item, tidy_name
from .names import NameIndex
from .records import ITEM_FIELDS, clashes, items_of
from .tools import given_tools, tool_records

if TYPE_CHECKING:
    from .requirements import Where

_COLLISIONS_SHOWN = 3


class Inventory:
    """An immutable set of items, identified by a digest of their content.

    `ignored` holds names that an audit should pass over, and `fabricated` names known not to exist.
    """

    def __init__(
        self, items: Iterable[Item] = (), *, ignored: Iterable[str] = (), fabricated: Iterable[str] = ()
    ) -> None:
        self.items: tuple[Item, ...] = tuple(items)
        self.ignored = frozenset(map(tidy_name, ignored))
        self.fabricated = frozenset(map(tidy_name, fabricated))
        if both := self.ignored & self.fabricated:
            raise InputError(f"{min(both)!r} is both ignored and fabricated. Keep it in one list.")
        refuse("The inventory", list(clashes(self.items)))
        self._by_id = {item.id: item for item in self.items}
        self.names = NameIndex(self.items)
        if groups := self.names.collisions():
            shown = "; ".join(
                " and ".join(repr(i.name) for i in group) for group in groups[:_COLLISIONS_SHOWN]
            )
            more = f"; and {len(groups) - _COLLISIONS_SHOWN} more" if len(groups) > _COLLISIONS_SHOWN else ""
            warnings.warn(
                f"Only exact spelling tells these items apart: {shown}{more}.",
                ClosedInventoryWarning,
                stacklevel=2,
            )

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
        return digest_of(self.items, marks_of(self))

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write a .csv, .tsv, .xlsx, .json, .jsonl or .yaml file that `load` reads back the same."""
        from .export import export

        export(self, path)

    def get(self, id: str) -> Item | None:
        """The item with this id."""
        return self._by_id.get(id)

    def resolve(self, name: str) -> Item | None:
        """The item, active or not, that a name or alias stands for."""
        return self.names.resolve(name)

    def eligible_names(self, where: "Where" = None) -> Sequence[str]:
        """The names of the active items that meet the requirements, in the inventory's order."""
        from .requirements import eligible_names, parse_requirements

        return eligible_names(self, parse_requirements(where, self))

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def __repr__(self) -> str:
        return f"<Inventory of {len(self)} items>"


def marks_of(inventory: Inventory) -> dict[str, Mark]:
    marks: dict[str, Mark] = dict.fromkeys(inventory.ignored, "ignored")
    marks.update(dict.fromkeys(inventory.fabricated, "fabricated"))
    return marks
