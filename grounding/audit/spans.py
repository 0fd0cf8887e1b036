"""Settle where the names in a text are, given the inventory's own names and the detector's guesses."""

import bisect
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from grounding._inventory import VERSION, Item, NameIndex, normalise
from grounding.detect.words import is_neutral, is_plain_word

_VERSION_AFTER = re.compile(rf" (?:{VERSION})(?![\w%-]|[.,]\d)")
# Another product, not the listed one: "AutoCAD LT", "Redis-py".
_EDITION_AFTER = re.compile(
    r"(?: (?:Pro|LT|Lite|Plus|Ultra|Max|Mini|Enterprise|Professional|Premium|Express|Studio|Cloud|Server|AI)\b)+"
)
_COMPOUND_AFTER = re.compile(r"[-_.]([^\W_]+)")
_SET_OFF = re.compile(r"(?:\*\*|[`\"“\[]|\|\s)$")
_SET_OFF_END = re.compile(r"\*\*|[`\"”\]]|\s\|")
_LINE_START = re.compile(r"(?:^|\n)[ \t]*(?:[-*•]|\d+[.)])\s$")
_ENTRY_END = re.compile(r":|\s[-–—(]|[ \t]*(?:\n|$)")
_MID_SENTENCE = re.compile(r"[a-z,] \(?$|[^\W_]/$")
_NAMING_BEFORE = re.compile(r"\b(?:use|try|recommend|suggest|called|named|pick:|go with) $", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.,;!]|\s(?:for|to|or|instead)\b|$")
_NAMING_AFTER = re.compile(r" (?:is (?:an?|the best)|offers|provides|supports|lets|can|has|plugin|plug-in)\b")
_COMMAND = re.compile(
    r"Search|Open|Use|Try|Run|Install|Launch|Start|Check|Ask|Visit|Download|Get|Add|Choose|Pick"
)


class Span(NamedTuple):
    start: int
    end: int
    confidence: float


def settle(text: str, guesses: Sequence[Span], names: NameIndex) -> list[Span]:
    """Sorted spans that do not overlap. `guesses` must be the same."""
    starts = [guess.start for guess in guesses]
    listed: list[tuple[Span, Item]] = []
    for start, end, item in names.scan(text):
        at = bisect.bisect_left(starts, end) - 1
        guessed = at >= 0 and guesses[at].end > start
        if guessed or _is_used_as_name(text, start, end, item):
            listed.append((Span(start, _end_of_product(text, end, item), 1.0), item))
    listed_starts = [span.start for span, _ in listed]
    spans = [span for span, _ in listed]
    for guess in guesses:
        first = bisect.bisect_left(listed_starts, guess.start)
        first -= first > 0 and listed[first - 1][0].end > guess.start
        inside = listed[first : bisect.bisect_left(listed_starts, guess.end)]
        if not inside:
            spans.append(guess)
        elif not _explained(text, guess, inside):
            start, end = min(guess.start, inside[0][0].start), max(guess.end, inside[-1][0].end)
            spans.append(Span(start, end, guess.confidence))
    return list(outermost(spans))


def outermost(spans: Sequence[Span]) -> Iterator[Span]:
    """Of spans that overlap, the first, the longest and then the surest."""
    reached = 0
    for span in sorted(spans, key=lambda span: (span.start, -span.end, -span.confidence)):
        if span.start >= reached:
            reached = span.end
            yield span


def _is_used_as_name(text: str, start: int, end: int, item: Item) -> bool:
    """An item called `Eagle`, `search` or `Now` is mentioned only where the word is not just a word."""
    written, before = text[start:end], text[max(0, start - 20) : start]
    if before.endswith(("/", ".", "@")) and "://" in text[max(0, start - 200) : start].rpartition(" ")[2]:
        return False
    ordinary = written.isdigit() or len(written) == 1 or all(map(is_plain_word, re.split(r"[ -]", written)))
    if not ordinary:
        return True
    if written == text.strip() or (_SET_OFF.search(before) and _SET_OFF_END.match(text, end)):
        return written in item.spellings or not text.startswith(('":', ":", "**:"), end)
    if written not in item.spellings and not (written[0].isupper() and _NAMING_BEFORE.search(before)):
        return False
    return bool(
        (_LINE_START.search(before) and _ENTRY_END.match(text, end))
        or (
            written[0].isupper()
            and (" " in written or _MID_SENTENCE.search(before) or _NAMING_AFTER.match(text, end))
        )
        or (_NAMING_BEFORE.search(before) and (written[0].isupper() or _CLAUSE_END.match(text, end)))
    )


def _end_of_product(text: str, end: int, item: Item) -> int:
    """Past whatever follows a listed name and may make it another product."""
    if edition := _EDITION_AFTER.match(text, end):
        return edition.end()
    if (compound := _COMPOUND_AFTER.match(text, end)) and compound[0][0] != ".":
        suffix = compound[1]
        if len(suffix) < 3 and suffix.lower() not in ("to", "in", "on", "up"):
            return compound.end()
    if item.versions and (version := _VERSION_AFTER.match(text, end)):
        return version.end()
    return end


def _explained(text: str, guess: Span, inside: Sequence[tuple[Span, Item]]) -> bool:
    """Whether a longer guess adds to listed names only a verb, a maker, a version or words from their records."""
    edges = [guess.start, *(edge for span, _ in inside for edge in span[:2]), guess.end]
    prefix, *rest = (
        text[start:end].strip(" -/&()") for start, end in zip(edges[::2], edges[1::2], strict=True)
    )
    record = " ".join(
        f"{item.description} {item.category} {item.attributes} {item.spellings}" for _, item in inside
    )
    known = {normalise(word) for word in re.findall(r"[\w+#]+", record)} | {"", "and", "or", "s"}
    commands = _COMMAND.fullmatch(prefix) and text[inside[0][0].start - 1] == " "
    extra = " ".join(rest if commands or is_neutral(re.sub("['’]s$", "", prefix)) else [prefix, *rest])
    # In scripts with no spaces, the detector cannot tell where a name ends.
    words = re.findall(r"[\w+#]+(?:\.\d+)*", re.sub("[\u3040-\u9fff\uac00-\ud7af]", " ", extra))
    return all(normalise(word) in known or re.fullmatch(VERSION, word) for word in words)


def short_forms(names: Iterable[str]) -> set[str]:
    """The "Altium" of "Altium Designer". "AutoCAD LT" has none, since AutoCAD is another product."""
    return {
        first
        for first, *rest in filter(None, map(str.split, names))
        if rest and all(is_plain_word(word) and not _EDITION_AFTER.fullmatch(f" {word}") for word in rest)
    }


def numbered_siblings(text: str, families: NameIndex) -> Iterator[tuple[int, int]]:
    """Where a family's name stands with any number, as "iPhone 16" does."""
    for start, end, family in families.scan(text):
        if text[start:end] == family.name and (version := _VERSION_AFTER.match(text, end)):
            yield start, version.end()
