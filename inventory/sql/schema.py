"""The store's tables. A row holds for the versions from `valid_from` up to, but not including, `valid_to`."""

import sqlalchemy as sa

from ..errors import InputError
from .database import Database

SCHEMA_VERSION = 1

metadata = sa.MetaData()

meta = sa.Table("grounding_meta", metadata, sa.Column("schema_version", sa.Integer, nullable=False))

versions = sa.Table(
    "grounding_versions",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("digest", sa.String(64), nullable=False),
    sa.Column("created", sa.String(32), nullable=False),
    sa.Column("note", sa.UnicodeText, nullable=False),
    *(sa.Column(count, sa.Integer, nullable=False) for count in ("items", "added", "changed", "removed")),
)

# Two stores may hold one digest in different slots, so a large version's cached indexes go by a random stamp.
stamps = sa.Table(
    "grounding_stamps",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("stamp", sa.String(32), nullable=False),
)


def _versioned(name: str, *columns: sa.Column[str] | sa.Column[bool]) -> sa.Table:
    """Rows are keyed by a slot, not by text, since some databases compare text without case or accents."""
    return sa.Table(
        name,
        metadata,
        sa.Column("slot", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("valid_from", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("valid_to", sa.Integer),
        *columns,
        sqlite_with_rowid=False,
    )


items = _versioned(
    "grounding_items",
    sa.Column("record", sa.UnicodeText, nullable=False),
    sa.Column("edited_aliases", sa.UnicodeText),
    sa.Column("retired_by_edit", sa.Boolean, nullable=False),
)

# They find what changed since a version, and cost a first import nothing.
OPENED_LATER = items.c.valid_from > sa.literal_column("1")
CLOSED = items.c.valid_to.is_not(None)
sa.Index(
    "grounding_items_opened", items.c.valid_from, sqlite_where=OPENED_LATER, postgresql_where=OPENED_LATER
)
sa.Index("grounding_items_closed", items.c.valid_to, sqlite_where=CLOSED, postgresql_where=CLOSED)

marks = _versioned(
    "grounding_marks",
    sa.Column("name", sa.UnicodeText, nullable=False),
    sa.Column("mark", sa.String(16), nullable=False),
)


def differing(one: int, other: int) -> sa.ColumnElement[bool]:
    """The items' rows that were opened or closed between two versions."""
    first, last = min(one, other) + 1, max(one, other)
    return items.c.valid_from.between(first, last) | items.c.valid_to.between(first, last)


def holds_store(connection: sa.Connection, database: Database) -> bool:
    """Refuses a store that this release cannot read."""
    if not sa.inspect(connection).has_table(meta.name):
        return False
    found = connection.scalar(sa.select(meta.c.schema_version))
    if found is not None and found > SCHEMA_VERSION:
        raise InputError(
            f"The store in {database} has schema version {found}, and this release reads up to "
            f"{SCHEMA_VERSION}. Upgrade closed-inventory."
        )
    return found is not None


def create(connection: sa.Connection) -> None:
    metadata.create_all(connection)
    connection.execute(meta.insert().values(schema_version=SCHEMA_VERSION))
