"""The totals of an audit. Its tables of names and groups are on disk, since they grow with the log."""

import json
import sqlite3
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

from grounding._inventory import Inventory, split_version
from grounding.audit import Mention, Rates
from grounding.logs.entries import Audited, Skipped

_EXAMPLES = 3
_VARIANTS = 8
_FIRST_KEPT = 20
_COUNTS = [field.name for field in fields(Rates)]
_SCHEMA = f"""
PRAGMA journal_mode = OFF;
CREATE TABLE names (key PRIMARY KEY, outside, mentions, answers, failing) WITHOUT ROWID;
CREATE TABLE variants (key, name, mentions, verdict, PRIMARY KEY (key, name)) WITHOUT ROWID;
CREATE TABLE examples (key, fails, number, example, PRIMARY KEY (key, fails, number)) WITHOUT ROWID;
CREATE TABLE groups (field, value, failing, {", ".join(_COUNTS)}, PRIMARY KEY (field, value)) WITHOUT ROWID;
"""
_COUNT_NAME = """
INSERT INTO names VALUES (?, ?, ?, 1, ?) ON CONFLICT (key) DO UPDATE
SET mentions = mentions + excluded.mentions, answers = answers + 1, failing = failing + excluded.failing
"""
_COUNT_VARIANT = """
INSERT INTO variants VALUES (?, ?, ?, ?) ON CONFLICT (key, name) DO UPDATE SET mentions = mentions + excluded.mentions
"""
_COUNT_GROUP = f"""
INSERT INTO groups VALUES (?, ?, ?{", ?" * len(_COUNTS)}) ON CONFLICT (field, value) DO UPDATE
SET {", ".join(f"{count} = {count} + excluded.{count}" for count in ("failing", *_COUNTS))}
"""


@dataclass(frozen=True)
class Example:
    id: Any
    place: str
    before: str
    text: str
    after: str
    stance: str


@dataclass(frozen=True)
class NameRow:
    name: str
    """The commonest spelling, without a version if the logs have it so."""
    status: str
    mentions: int
    answers: int
    failing_answers: int
    share: float
    cumulative_share: float
    """Of the table's mentions, those of this row and the rows above it."""
    variants: tuple[str, ...]
    suggestions: tuple[str, ...]
    existence: str | None
    reason: str
    examples: tuple[Example, ...]
    """Those that fail an answer come first."""


@dataclass(frozen=True)
class Group:
    value: str
    failing: int
    rates: Rates


class Summary:
    """What `audit_logs` returns."""

    def __init__(self, inventory: Inventory, by: Sequence[str] = ()) -> None:
        self.inventory, self.by = inventory, tuple(by)
        self.rates = Rates()
        self.failing = self.broken = self.unanswered = 0
        """Answers that fail, records that could not be read, and sound records that hold no answer."""
        self.first_failing: list[Audited] = []
        self.first_broken: list[Skipped] = []
        # With no name, SQLite makes a temporary file that even a killed process does not leave behind.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_SCHEMA)
        weakref.finalize(self, self._database.close)

    def add(self, entry: Audited | Skipped) -> None:
        if isinstance(entry, Skipped):
            self.broken += entry.broken
            self.unanswered += not entry.broken
            if entry.broken and self.broken <= _FIRST_KEPT:
                self.first_broken.append(entry)
            return
        self.rates.add(entry.mentions)
        if fails := not entry.passed:
            self.failing += 1
            if self.failing <= _FIRST_KEPT:
                self.first_failing.append(entry)
        if self.by:
            own = Rates()
            own.add(entry.mentions)
            rows = [(field, entry.groups[field], fails, *vars(own).values()) for field in self.by]
            self._database.executemany(_COUNT_GROUP, rows)
        by_key = defaultdict(list)
        for mention in entry.mentions:
            if mention.status != "listed":
                by_key[mention.key].append(mention)
        for key, mentions in by_key.items():
            self._count(key, mentions, entry)

    def _count(self, key: str, mentions: Sequence[Mention], entry: Audited) -> None:
        execute = self._database.execute
        shown = max(mentions, key=lambda mention: mention.fails)
        execute(_COUNT_NAME, (key, shown.outside, len(mentions), shown.fails))
        spelt = {mention.name: mention for mention in mentions}
        for name, count in Counter(mention.name for mention in mentions).items():
            each = spelt[name]
            verdict = json.dumps([each.item, each.status, each.suggestions, each.existence, each.reason])
            execute(_COUNT_VARIANT, (key, name, count, verdict))
        answers, failing = execute("SELECT answers, failing FROM names WHERE key = ?", (key,)).fetchone()
        if (failing if shown.fails else answers) <= _EXAMPLES:
            before, after = entry.contexts[shown.start]
            example = json.dumps([entry.id, entry.place, before, shown.text, after, shown.stance])
            execute("INSERT INTO examples VALUES (?, ?, ?, ?)", (key, shown.fails, answers, example))

    def count_names(self, *, excluded: bool = False) -> tuple[int, int]:
        """The number of rows in `names`, and of their mentions."""
        query = "SELECT count(*), coalesce(sum(mentions), 0) FROM names WHERE outside != ?"
        rows, mentions = self._database.execute(query, (excluded,)).fetchone()
        return rows, mentions

    def names(self, limit: int | None = None, *, excluded: bool = False) -> Iterator[NameRow]:
        """Unlisted names and near misses, or else the items that are ruled out, most mentioned first."""
        execute = self._database.execute
        total, so_far = self.count_names(excluded=excluded)[1], 0
        for key, mentions, answers, failing in execute(
            "SELECT key, mentions, answers, failing FROM names WHERE outside != ? "
            "ORDER BY mentions DESC, answers DESC, key LIMIT ?",
            (excluded, -1 if limit is None else limit),
        ):
            so_far += mentions
            query = "SELECT name, verdict FROM variants WHERE key = ? ORDER BY mentions DESC, name LIMIT ?"
            verdicts = dict(execute(query, (key, _VARIANTS)))
            spelling = min(verdicts, key=lambda name: bool(split_version(name)[1]))
            item, status, suggestions, existence, reason = json.loads(verdicts[spelling])
            examples = execute(
                "SELECT example FROM examples WHERE key = ? ORDER BY fails DESC, number LIMIT ?",
                (key, _EXAMPLES),
            )
            yield NameRow(
                name=item or spelling,
                status=status,
                mentions=mentions,
                answers=answers,
                failing_answers=failing,
                share=mentions / total,
                cumulative_share=so_far / total,
                variants=tuple(name for name in verdicts if name != (item or spelling)),
                suggestions=tuple(suggestions),
                existence=existence,
                reason=reason,
                examples=tuple(Example(*json.loads(example)) for (example,) in examples),
            )

    def count_groups(self, field: str) -> int:
        return int(
            self._database.execute("SELECT count(*) FROM groups WHERE field = ?", (field,)).fetchone()[0]
        )

    def groups(self, field: str, limit: int | None = None) -> Iterator[Group]:
        """The figures for each value of a field, in order of value. `limit` keeps the largest groups."""
        for _, value, failing, *counts in self._database.execute(
            "SELECT * FROM (SELECT * FROM groups WHERE field = ? ORDER BY responses DESC, value LIMIT ?) "
            "ORDER BY value",
            (field, -1 if limit is None else limit),
        ):
            yield Group(value, failing, Rates(*counts))
