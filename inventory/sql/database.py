"""Connections that only read, or that write in one transaction, and errors that keep passwords out."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from ..errors import ClosedInventoryError, InputError

_BUSY_SECONDS = 30
_READ_ONLY = {
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "SET SESSION TRANSACTION READ ONLY",
    "mariadb": "SET SESSION TRANSACTION READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
}
_SECRET_KEY = re.compile(r"(?i)pass|pwd|secret|token|key|odbc_connect")


class Database:
    """A SQLAlchemy URL, or the path of a SQLite file. Holds no connection between uses."""

    def __init__(self, source: str | os.PathLike[str]) -> None:
        text = os.fspath(source)
        try:
            if "://" in text:
                self._url = sa.make_url(re.sub("^postgres://", "postgresql://", text))
            else:
                self._url = sa.URL.create("sqlite", database=text)
        except (sa.exc.ArgumentError, ValueError):
            raise InputError("That is not a database URL. Write it like sqlite:///tools.db.") from None
        if "@" in f"{self._url.host}{self._url.database}" and self._url.password:
            raise InputError("The database URL has a stray @. In a password, write it as %40.")
        self.backend = self._url.get_backend_name()
        self.file: Path | None = None
        if self.backend == "sqlite":
            if self._url.database in (None, "", ":memory:"):
                raise InputError("An in-memory database forgets everything. Name a file: sqlite:///tools.db.")
            self.file = Path(self._url.database.removeprefix("file:")).expanduser()

    def __str__(self) -> str:
        return str(self.file or self._url.set(query={}).render_as_string(hide_password=True))

    @property
    def enforces_read_only(self) -> bool:
        return self.backend == "sqlite" or self.backend in _READ_ONLY

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        if self.file and not self.file.is_file():
            raise InputError(f"There is no database at {self}. Create one with `grounding inventory import`.")
        if self.file:
            _roll_back_killed_writer(self.file.resolve())
        with self._connect("ro") as connection:
            if self.backend in _READ_ONLY:
                connection.exec_driver_sql(_READ_ONLY[self.backend])
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        if self.file and not self.file.parent.is_dir():
            raise InputError(f"There is no folder {self.file.parent}. Create it first.")
        with self._connect("rwc") as connection:
            if self.file:
                # Lock now: a reader that starts to write later fails at once, whatever the time-out.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextmanager
    def _connect(self, mode: str) -> Iterator[sa.Connection]:
        try:
            with self._engine(mode).connect() as connection:
                yield connection
        except sa.exc.SQLAlchemyError as error:
            reason = self.reason(error)
            if "not a database" in reason:
                raise InputError(
                    f"{self} is not a database. To keep a file in a store, run: "
                    f"grounding inventory import {self} --db inventory.db"
                ) from None
            raise ClosedInventoryError(f"Cannot use the database {self}: {reason}") from None

    def _engine(self, mode: str) -> sa.Engine:
        if self.file:
            uri = f"{self.file.resolve().as_uri()}?mode={mode}"
            return sa.create_engine("sqlite://", creator=lambda: _open_sqlite(uri), poolclass=sa.NullPool)
        url = self._url
        if self.backend == "postgresql" and "pg8000" not in url.drivername:
            url = url.set(query={"connect_timeout": "10", **url.query})
        try:
            return sa.create_engine(url, poolclass=sa.NullPool)
        except sa.exc.NoSuchModuleError:
            raise InputError(
                f"{url.drivername}:// is not a kind of database. Give a file or a SQL URL."
            ) from None
        except ImportError as error:
            if url.drivername in ("postgresql", "postgresql+psycopg"):
                raise InputError(
                    'PostgreSQL needs the `postgres` extra. In the project\'s folder, run pip install ".[postgres]".'
                ) from None
            raise InputError(
                f"{url.drivername}:// needs the driver {error.name}. Install it with pip."
            ) from None

    def reason(self, error: sa.exc.SQLAlchemyError) -> str:
        """The driver's own words, without secrets."""
        text = str(getattr(error, "orig", None) or error).strip().split("\n")[0]
        secrets = [value for key, value in self._url.query.items() if _SECRET_KEY.search(key)]
        for secret in filter(None, [self._url.password, *secrets]):
            text = text.replace(str(secret), "***")
        return text


def _roll_back_killed_writer(file: Path) -> None:
    """Its journal makes the file unreadable until a connection that may write has looked at it."""
    if Path(f"{file}-journal").exists():
        # If this fails, the reader's own error says why.
        with suppress(sqlite3.Error), closing(_open_sqlite(f"{file.as_uri()}?mode=rw")) as connection:
            connection.execute("PRAGMA schema_version")


def _open_sqlite(uri: str) -> sqlite3.Connection:
    # With no isolation level the driver leaves transactions to us, so that they cover CREATE TABLE too.
    connection = sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
    # ATTACH and VACUUM INTO write other files, even from a read-only connection.
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    return connection
