"""Collect a file's records, and make the checks that span its rows from hashes of their names."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..digests import leaves_of
from ..entries import Entry, each_entry, record_of
from ..files.rows import Table
from ..items import Item
from ..lazy import is_large
from ..names import normalise, normalise_all
from ..packed.rows import Rows
from ..packed.segment import PackedSegment
from ..packed.texts import Spool, Texts, pack
from ..records import clashes, warn_of_collisions
from .encoding import Encoded


class Gathered:
    def __init__(self, table: Table) -> None:
        self.table = table
        self._spool, self._count = Spool(), 0
        self._columns: dict[str, list[NDArray[Any]]] = {}
        self._replacements: dict[int, str] = {}
        self.add(Encoded([], [], [], [], [], [], []))

    def add(self, rows: Encoded) -> None:
        indexes = np.arange(self._count, self._count + len(rows.records))
        self._count += len(rows.records)
        self._spool.extend(rows.records)
        if any(rows.replacements):
            self._replacements |= {int(indexes[n]): text for n, text in enumerate(rows.replacements) if text}
        spellings, owners = rows.names, indexes
        if any(rows.aliases):
            spellings = [*spellings, *chain.from_iterable(rows.aliases)]
            owners = np.concatenate([indexes, indexes.repeat(list(map(len, rows.aliases)))])
        columns = {
            "lines": _numbers(rows.lines),
            "leaves": leaves_of(rows.canonical),
            "ids": _hashes(rows.ids),
            "keys": _hashes(normalise_all(spellings)),
            "owners": owners,
        }
        for name, column in columns.items():
            self._columns.setdefault(name, []).append(column)

    def items(self) -> Sequence[Item]:
        """The items, or one error that lists every bad row."""
        records = self._spool.texts()
        lines, leaves, ids, keys, owners = (np.concatenate(self._columns.pop(n)) for n in list(self._columns))

        def holders(of_ids: NDArray[np.int64], of_keys: NDArray[np.int64]) -> tuple[list[int], list[Entry]]:
            found = np.union1d(np.flatnonzero(np.isin(ids, of_ids)), owners[np.isin(keys, of_keys)]).tolist()
            return found, list(each_entry(map(records.__getitem__, found)))

        indexes, suspects = holders(_repeated(ids), _repeated(keys))
        self.table.problems += clashes(suspects, [f"line {lines[at]}" for at in indexes])
        self.table.conclude()
        if wanted := self._replacements.values():
            _, successors = holders(_hashes(wanted), _hashes(map(normalise, wanted)))
            records = self._with_ids_as_replacements(records, leaves, successors)
        if not is_large(len(records)):
            return list(map(Item.model_validate_json, records))
        warn_of_collisions(suspects)
        return Rows(PackedSegment.of(records, leaves))

    def _with_ids_as_replacements(
        self, records: Texts, leaves: NDArray[Any], successors: list[Entry]
    ) -> Texts:
        ids = {text: each.id for each in successors for text in each.spellings}
        ids |= {each.id: each.id for each in successors}
        mended = {}
        for at, text in self._replacements.items():
            if ids.get(text, text) != text:
                item = Item.model_validate_json(records[at]).model_copy(update={"replacement": ids[text]})
                mended[at], leaves[at] = record_of(item), leaves_of([item.canonical_json()])[0]
        return pack(mended.get(at, record) for at, record in enumerate(records)) if mended else records


def _numbers(lines: Sequence[int]) -> NDArray[np.int64]:
    return np.arange(lines.start, lines.stop) if isinstance(lines, range) else np.array(lines, np.int64)


def _hashes(texts: Iterable[str]) -> NDArray[np.int64]:
    """Equal hashes only make suspects, whose texts are then compared."""
    return np.fromiter(map(hash, texts), np.int64)


def _repeated(hashes: NDArray[np.int64]) -> NDArray[np.int64]:
    ordered = np.sort(hashes)
    return np.compress(ordered[1:] == ordered[:-1], ordered[1:])
