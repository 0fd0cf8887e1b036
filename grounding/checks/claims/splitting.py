"""Split an answer into single statements, each tied to its item."""

import re
from collections.abc import Iterable, Iterator

from grounding._inventory import Inventory, Item
from grounding.audit.mentions import Mention
from grounding.checks.claims.layout import Layout
from grounding.checks.claims.objects import decoded, objects_in
from grounding.checks.claims.page import PADDING, Page, Statement, Topic
from grounding.checks.claims.records import records_of

_ENTRY = re.compile(r"^- (.++)", re.MULTILINE)
_LONGEST_NAME = 302


def statements_in(
    text: str, inventory: Inventory, mentions: Iterable[Mention], *, asked: Topic = (), about: Topic = ()
) -> list[Statement]:
    """`asked` is what a first "it" would mean, and `about` is the subject of the text as a whole."""
    text = re.sub("[\ud800-\udfff]", "\ufffd", text)  # Half a surrogate pair could not be stored.
    quotes = list(_record_reasons(text, inventory))
    unquoted = _replaced(text, ((start, " " * (end - start)) for _, start, end in quotes))
    objects = objects_in(unquoted, inventory)
    readable = _replaced(unquoted, ((start, decoded(unquoted[start:end])) for start, end in objects.spans))
    page = Page(readable, inventory, mentions)
    for quoted, start, end in quotes:
        page.add_quote(quoted, text[start:end], start, end)
    prose = _replaced(unquoted, ((start, " " * (end - start)) for start, end in objects.spans))
    Layout(page, asked or about).read(prose, about=about)
    for key, start, end, item in objects.values:
        if not item:
            Layout(page, asked).read(readable[start:end], start)
        elif (said := readable[start:end].replace(PADDING, "")) == records_of(inventory).of(item).reason:
            page.add_quote(item, said, start, end)
        else:
            Layout(page).field(item, decoded(key).replace(PADDING, ""), start, end)
    return sorted(page.statements, key=lambda statement: statement.start)


def _record_reasons(text: str, inventory: Inventory) -> Iterator[tuple[Item, int, int]]:
    """Reasons that `ask` rendered from a record. They are its very words, whatever those look like."""
    for entry in _ENTRY.finditer(text):
        line = entry[1].rstrip()
        for colon in re.finditer(": ", line[:_LONGEST_NAME]):
            item = inventory.resolve(line[: colon.start()])
            if item and line[colon.end() :] == records_of(inventory).of(item).reason:
                yield item, entry.start(1) + colon.end(), entry.start(1) + len(line)
                break


def _replaced(text: str, replacements: Iterable[tuple[int, str]]) -> str:
    parts: list[str] = []
    at = 0
    for start, replacement in replacements:
        parts += (text[at:start], replacement)
        at = start + len(replacement)
    return "".join(parts) + text[at:]
