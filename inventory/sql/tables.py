"""Read a table or query in the user's own database."""

import datetime
import re
from decimal import Decimal
from typing import Any

import sqlalchemy as sa

from ..errors import InputError
from ..files.documents import fill_from_records
from ..files.headers import Columns
from ..files.rows import Scalar, Table
from .database import Database

_COMMENT = r"--[^\n]*|/\*.*?\*/"
_WRITING = re.compile(
    r"(?i)\b(insert|update|delete|merge|into|drop|alter|create|truncate|exec|execute|call)\b"
)


def read_sql(database: Database, columns: Columns, table: str | None, query: str | None) -> Table:
    if table and query:
        raise InputError("Give either --table or --sql, not both.")
    statement = _single_select(query, database) if query else None
    with database.reading() as connection:
        if statement is None:
            statement, table = _select_all(connection, database, table)
        result = Table(f"{database}, " + (f"table {table}" if table else "the query"))
        try:
            rows = connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
            headers = list(rows.keys())
            records = [dict(zip(headers, map(_cell, row), strict=True)) for row in rows]
        except sa.exc.DBAPIError as error:
            if error.connection_invalidated:
                raise
            raise InputError(f"{result.source} failed: {database.reason(error)}") from None
    if len(set(headers)) < len(headers):
        raise InputError(f"{result.source} gives two columns one name. Rename one with AS.")
    columns.require(headers, result.source)  # A wrong mapping is an error even when there are no rows.
    fill_from_records(result, ((f"row {n}", record) for n, record in enumerate(records, 1)), columns)
    result.typed = False  # A text column may well hold "yes" or "Linux|macOS".
    return result


def _single_select(query: str, database: Database) -> str:
    """A second statement could end the read-only transaction, so only one may be sent."""
    query = query.strip().rstrip("; \n")
    bare = re.sub(_COMMENT, " ", query, flags=re.DOTALL)
    if not re.match(r"(?i)[\s(]*(select|with|values)\b", bare):
        raise InputError("The query must be a single SELECT: your database is only ever read.")
    # The SQLite driver refuses a second statement. Elsewhere quoting rules vary too much to find one.
    if database.backend != "sqlite" and ";" in query:
        raise InputError(
            "The query must be a single SELECT, with no semicolon. For one in text, use chr(59)."
        )
    if not database.enforces_read_only and (word := _WRITING.search(query)):
        raise InputError(f"The query may not hold {word[0]!r}. Put it in a view, and name that with --table.")
    return query


def _select_all(connection: sa.Connection, database: Database, table: str | None) -> tuple[str, str]:
    inspector = sa.inspect(connection)
    names = [*inspector.get_table_names(), *inspector.get_view_names()]
    if table is None and len(names) == 1:
        table = names[0]
    listing = f"Its tables: {', '.join(names[:30]) or 'none'}."
    if table is None:
        raise InputError(f"{database} holds no store. Name a table with --table, or give --sql. {listing}")
    schema, _, name = ("", "", table) if table in names else table.rpartition(".")
    if not inspector.has_table(name, schema or None):
        raise InputError(f"{database} has no table {table!r}. {listing}")
    return str(
        sa.select(sa.text("*")).select_from(sa.table(name, schema=schema or None)).compile(connection)
    ), table


def _cell(value: Any) -> Any:
    if isinstance(value, Decimal):
        return Scalar(str(value), float(value) if value.is_finite() else None)
    if isinstance(value, int | float):
        return Scalar(str(value), value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, bytes | memoryview):
        return None
    return value if isinstance(value, str | list | dict | None) else str(value)
