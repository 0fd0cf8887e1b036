"""An inventory in a SQL database, with every earlier version."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Literal

from .changes import Changes, Version
from .draft import Draft, Edits
from .errors import InputError
from .revisions import between, drafted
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
        from .sql.snapshots import snapshot

        with self._open() as history:
            return snapshot(history, history.number(version))[0]

    def versions(self) -> list[Version]:
        """The history, oldest first."""
        with self._open() as history:
            return history.versions

    def compare(self, old: int | str | None = None, new: int | str | None = None) -> Changes:
        """What changed from `old` to `new`. By default `new` is the latest, and `old` the one before it."""
        from .sql.schema import differing

        with self._open() as history:
            number = history.number(new)
            earlier = number - 1 if old is None else history.number(old)
            before, after = (history.contents(each, differing(earlier, number)) for each in (earlier, number))
            with history.trusting(earlier), history.trusting(number):
                changes = between(before, after).changes()
        return changes.model_copy(update={"version": history.versions[number - 1]})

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
        from .merge import merge, some_names
        from .sql.writing import append

        if missing not in ("refuse", "keep", "remove"):
            raise InputError(f"`missing` is 'refuse', 'keep' or 'remove', not {missing!r}.")
        with self._open(write=not dry_run, create=True) as history:
            number = history.number(None)
            with history.trusting(number):
                revision, lacking = merge(history.contents(number), inventory, keep_missing=missing == "keep")
            if dry_run:
                return revision.changes()
            if lacking and missing == "refuse":
                raise InputError(
                    f"Nothing was imported, because the source lacks {len(lacking):,} of the stored items: "
                    f"{some_names(lacking)}. Add --missing remove, or --missing keep."
                )
            return append(history, revision, note)

    @contextmanager
    def edit(self, *, dry_run: bool = False, note: str = "") -> Iterator[Draft]:
        """Make all the edits in a `with` block as one version, or none of them if it raises.

        Other writers wait until the block ends. Afterwards `draft.changes` says what was done.
        """
        from .sql.snapshots import snapshot
        from .sql.writing import append

        with self._open(write=not dry_run) as history:
            number = history.number(None)
            inventory, slot_of = snapshot(history, number)
            draft = Draft(inventory, lambda id: history.edits(number, at) if (at := slot_of(id)) else Edits())
            yield draft
            revision = drafted(draft, slot_of)
            changes = revision.changes() if dry_run else append(history, revision, note)
        draft.changes = changes

    def _open(self, *, write: bool = False, create: bool = False) -> AbstractContextManager["History"]:
        from .sql.history import open_history

        return open_history(self._database, write=write, create=create)
