"""An inventory in a SQL database, with every earlier version."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Literal

from .changes import Changes, Version, compare
from .draft import Contents, Draft
from .errors import InputError
from .merge import merge, some_names
from .snapshot import Inventory

if TYPE_CHECKING:
    from .sql.history import History


class Store:
    """`url` is a SQLAlchemy URL or the path of a SQLite file. The first import creates the tables.

    A store holds no connection between calls, and may be shared by threads and processes.
    """

    def __init__(self, url: str | os.PathLike[str]) -> None:
        from .sql.database import Database

        self._database = Database(url)

    def __repr__(self) -> str:
        return f"<Store in {self._database}>"

    def load(self, version: int | str | None = None) -> Inventory:
        """The latest version, or the one with this number, digest or start of a digest."""
        with self._open() as history:
            contents = history.read(version)
        return Inventory(
            contents.items.values(),
            ignored=(name for name, mark in contents.marks.items() if mark == "ignored"),
            fabricated=(name for name, mark in contents.marks.items() if mark == "fabricated"),
        )

    def versions(self) -> list[Version]:
        """The history, oldest first."""
        with self._open() as history:
            return history.versions

    def compare(self, old: int | str | None = None, new: int | str | None = None) -> Changes:
        """What changed from `old` to `new`. By default `new` is the latest, and `old` the one before it."""
        with self._open() as history:
            number = history.number(new)
            old = number - 1 or None if old is None else old
            before, after = Contents() if old is None else history.read(old), history.read(number)
        return _preview(before, after).model_copy(update={"version": history.versions[number - 1]})

    def import_inventory(
        self,
        inventory: Inventory,
        *,
        missing: Literal["refuse", "keep", "remove"] = "refuse",
        dry_run: bool = False,
        note: str = "",
    ) -> Changes:
        """Update the store to match `inventory`, keeping aliases added and retirements made by edits.

        `missing` says what to do about stored items that it lacks. A dry run shows them as removed, and does
        not refuse.
        """
        if missing not in ("refuse", "keep", "remove"):
            raise InputError(f"`missing` is 'refuse', 'keep' or 'remove', not {missing!r}.")
        with self._open(write=not dry_run, create=True) as history:
            old = history.read()
            new, lacking = merge(old, inventory, keep_missing=missing == "keep")
            if dry_run:
                return _preview(old, new)
            if lacking and missing == "refuse":
                raise InputError(
                    f"Nothing was imported, because the source lacks {len(lacking):,} of the stored items: "
                    f"{some_names(lacking)}. Add --missing remove, or --missing keep."
                )
            return history.append(old, new, note)

    @contextmanager
    def edit(self, *, dry_run: bool = False, note: str = "") -> Iterator[Draft]:
        """Make all the edits in a `with` block as one version, or none of them if it raises.

        Other writers wait until the block ends. Afterwards `draft.changes` says what was done.
        """
        with self._open(write=not dry_run) as history:
            old = history.read()
            new = old.copy()
            draft = Draft(new)
            yield draft
            changes = _preview(old, new) if dry_run else history.append(old, new, note)
        draft.changes = changes

    def _open(self, *, write: bool = False, create: bool = False) -> AbstractContextManager["History"]:
        from .sql.history import open_history

        return open_history(self._database, write=write, create=create)


def _preview(old: Contents, new: Contents) -> Changes:
    return compare(old.items, new.items, old.marks, new.marks)
