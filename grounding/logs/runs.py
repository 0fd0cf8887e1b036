"""The names found in a log, kept in SQLite so that an audit can resume and be judged again."""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from grounding._inventory import ClosedInventoryError, InputError
from grounding.audit import Mention
from grounding.logs.entries import Answer, Audited, Skipped

FORMAT_VERSION = 1

_SECONDS_BETWEEN_SAVES = 1.0
_FOUND = ("text", "start", "end", "name", "confidence", "stance")
_SCHEMA = """
BEGIN;
CREATE TABLE audit_run (format_version INTEGER NOT NULL, settings TEXT NOT NULL, finished INTEGER NOT NULL);
CREATE TABLE entries (number INTEGER PRIMARY KEY, digest TEXT NOT NULL, entry TEXT NOT NULL);
COMMIT;
"""


def digest_of(entry: Answer | Skipped) -> str:
    """Tells, on resuming, whether a log still holds what was read from it."""
    content = [entry.id, entry.text, entry.question, entry.record] if isinstance(entry, Answer) else []
    return hashlib.sha256(json.dumps([entry.file, entry.line, *content]).encode()).hexdigest()[:16]


class Run:
    """One row for each answer or skipped record, in the order of the logs."""

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self.path, self._database, self._saved = path, database, time.monotonic()
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        if not tables:
            database.executescript(_SCHEMA)
        elif "audit_run" not in tables:
            raise InputError(f"{path} is a database, but not an audit run. Name another file.")
        (version,) = database.execute("SELECT max(format_version) FROM audit_run").fetchone()
        if (version or 0) > FORMAT_VERSION:
            raise InputError(f"{path} has format {version}, from a later release. Upgrade closed-inventory.")
        settings, finished = database.execute("SELECT settings, finished FROM audit_run").fetchone() or (
            "{}",
            0,
        )
        self.settings: dict[str, Any] = json.loads(settings)
        """What shaped the finding of names."""
        self.finished = bool(finished)
        self.size: int = database.execute("SELECT coalesce(max(number), 0) FROM entries").fetchone()[0]

    def digests(self) -> Iterator[str]:
        return (digest for (digest,) in self._database.execute("SELECT digest FROM entries ORDER BY number"))

    def entries(self) -> Iterator[Audited | Skipped]:
        """Their mentions have yet to be judged."""
        for (entry,) in self._database.execute("SELECT entry FROM entries ORDER BY number"):
            yield _restored(json.loads(entry))

    def mark(self, settings: dict[str, Any], *, finished: bool) -> None:
        with self._database:
            self._database.execute("DELETE FROM audit_run")
            row = FORMAT_VERSION, json.dumps(settings), finished
            self._database.execute("INSERT INTO audit_run VALUES (?, ?, ?)", row)

    def append(self, digest: str, entry: Audited | Skipped) -> None:
        row = digest, json.dumps(_stored(entry), separators=(",", ":"))
        self._database.execute("INSERT INTO entries (digest, entry) VALUES (?, ?)", row)
        if time.monotonic() - self._saved > _SECONDS_BETWEEN_SAVES:
            self._database.commit()
            self._saved = time.monotonic()


@contextmanager
def open_run(source: str | os.PathLike[str], *, write: bool) -> Iterator[Run]:
    path = Path(source)
    if not write and not path.is_file():
        raise InputError(f"There is no run at {path}. To start one, name the logs too.")
    try:
        with closing(sqlite3.connect(path, timeout=1)) as database:
            if write:
                # Held until the end, so that two audits cannot interleave their rows.
                database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
            try:
                yield Run(database, path)
            finally:
                database.commit()
    except sqlite3.Error as error:
        cause = getattr(error, "sqlite_errorname", "")
        if cause == "SQLITE_BUSY":
            raise InputError(f"Another audit is using {path}. Wait for it, or name another file.") from None
        if cause in ("SQLITE_NOTADB", "SQLITE_CANTOPEN", "SQLITE_CORRUPT"):
            raise InputError(f"Cannot use {path} as an audit run: {error}. Name another file.") from None
        raise ClosedInventoryError(f"The audit could not keep its data: {error}.") from None


def _stored(entry: Audited | Skipped) -> dict[str, Any]:
    if isinstance(entry, Skipped):
        return vars(entry)
    mentions = [
        {name: getattr(mention, name) for name in _FOUND}
        | {"context": entry.contexts[mention.start], "clues": vars(mention.clues)}
        for mention in entry.mentions
    ]
    return {
        "file": entry.file,
        "line": entry.line,
        "id": entry.id,
        "groups": entry.groups,
        "mentions": mentions,
    }


def _restored(stored: dict[str, Any]) -> Audited | Skipped:
    if "reason" in stored:
        return Skipped(**stored)
    found = stored.pop("mentions")
    contexts = {each["start"]: tuple(each.pop("context")) for each in found}
    return Audited(
        mentions=tuple(Mention(status="unlisted", **each) for each in found), contexts=contexts, **stored
    )
