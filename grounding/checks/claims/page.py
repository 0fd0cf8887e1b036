"""A text made easy to search, with every offset kept, and the statements found in it."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from grounding._inventory import VERSION, Inventory, Item
from grounding.audit.mentions import Mention
from grounding.checks.claims.clauses import FINITE, PLURAL
from grounding.checks.claims.words import content, read

NAME = "\ue000"
PADDING = "\0"
Topic = tuple[Item | None, ...]
"""What is being talked about. None stands for something that is not listed."""

_MARKUP = re.compile(
    r"\]\([^()\s]{0,500}\)|<?https?://[^\s<>\"|)]++>?|\x1b\[[\d;]{0,20}m|\[\^?\d{1,3}\]|</?[a-z]{1,8} ?/?>"
    r"|[*`\[\]\ue000]|(?<!\w)_++|(?<!_)_++(?!\w)|^ {0,3}>",
    re.MULTILINE,
)
_VERB = re.compile(rf"{FINITE}|{PLURAL}(?<=are)|(?:were|have|do|don['’]t|aren['’]t)\b")
_VERSION = re.compile(rf" (?:{VERSION})(?=\s*+(?:[:,(]|[a-z]+s\b|{FINITE}))")
_FIRST_WORDS = re.compile(
    r"(?:^|(?<=[.!?]\s))[ \t]*+(?:[-+•] ++)?([^\s.]\S{0,60}+) ++"
    r"(?=[a-z]{1,20}(?:s|n['’]t)\b|can\b)",
    re.M,
)
_LONGEST_NAME = 320


class Name(NamedTuple):
    start: int
    end: int
    item: Item | None


class Statement(NamedTuple):
    item: Item | None
    """None when it is not clear which is meant."""
    said: str
    """The claim without its subject."""
    text: str
    start: int
    end: int
    aside: bool = False
    """It may be an opinion or about something else, so it counts only if the record contradicts it."""
    quotes_record: bool = False


class Page:
    def __init__(self, text: str, inventory: Inventory, mentions: Iterable[Mention]) -> None:
        self.inventory = inventory
        self.statements: list[Statement] = []
        self._mentions: list[Name] = []
        parts: list[str] = []
        plain: list[str] = []
        at = 0
        bare = _MARKUP.sub(lambda markup: " " * len(markup[0]), text)
        audited = (Name(m.start, m.end, inventory.resolve(m.item) if m.item else None) for m in mentions)
        for mention in sorted((*audited, *_plain_subjects(bare, inventory)), key=lambda name: name.start):
            if mention.start >= at and bare[mention.start : mention.end].strip():
                if version := _VERSION.match(bare, mention.end):
                    mention = mention._replace(end=version.end())
                self._mentions.append(mention)
                parts += (bare[at : mention.start], NAME * (mention.end - mention.start))
                plain += (bare[at : mention.start], text[mention.start : mention.end])
                at = mention.end
        self.plain = "".join(plain) + bare[at:]
        """With spaces for markup."""
        self.masked = "".join(parts) + bare[at:]
        """The same, with a run of NAME for each name."""
        self._starts = [mention.start for mention in self._mentions]

    def mentions(self, start: int, end: int) -> list[Name]:
        return self._mentions[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def named(self, start: int, end: int) -> Topic:
        return tuple(dict.fromkeys(name.item for name in self.mentions(start, end)))

    def exactly(self, start: int, end: int) -> Item | None:
        """The item whose name fills this span, even one that the auditor took for an ordinary word."""
        return self.inventory.resolve(self.words(start, end)) if end - start <= _LONGEST_NAME else None

    def words(self, start: int, end: int) -> str:
        words = " ".join(self.plain[start:end].replace(PADDING, "").split())
        return re.sub(r" (?=[,;:.](?: |$))", "", words)

    def add(
        self, item: Item | None, said: str, start: int, end: int, *, text: str = "", aside: bool = False
    ) -> None:
        if not content(read(said)):
            return
        name = item.name if item else "It"
        text = text or (f"{name} {said}" if _VERB.match(said) else f"{name}: {said}")
        self.statements.append(Statement(item, said, text, start, end, aside))

    def add_quote(self, item: Item, said: str, start: int, end: int) -> None:
        self.statements.append(Statement(item, said, f"{item.name}: {said}", start, end, quotes_record=True))


def _plain_subjects(text: str, inventory: Inventory) -> Iterator[Name]:
    """Names that an audit passes over as ordinary words, when they are spelled exactly and lead a sentence."""
    for first in _FIRST_WORDS.finditer(text):
        if (item := inventory.names.lookup(first[1])) and first[1] in item.spellings:
            yield Name(*first.span(1), item)
