"""The lists in an answer: bullets, numbered entries or steps, headings of one level, and tables."""

import re
from collections import Counter
from dataclasses import dataclass, field

from grounding.checks.flags.reading import Reading, Sentence

_NUMBERED = re.compile(r"(?i)[#* ]{0,10}(?:step (\d{1,3})\b|(\d{1,3})[.)](?!\d))")
_RULE = re.compile(r"[-|: ]++")

Style = tuple[str, int]


@dataclass
class Listing:
    style: Style
    first: int
    """The index of its first sentence."""
    entries: list[Sentence] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    """Empty unless the entries are numbered."""


def number_of(sentence: Sentence) -> int | None:
    if not sentence.starts_line:
        return None
    numbered = _NUMBERED.match(sentence.bullet) or _NUMBERED.match(sentence.words)
    return int(numbered[1] or numbered[2]) if numbered else None


def listings(reading: Reading) -> list[Listing]:
    """In the order of their first entries. Only a numbered list goes on past the prose between its entries."""
    found: list[Listing] = []
    latest: dict[Style, Listing] = {}
    nested: list[Style] = []
    for at, sentence in enumerate(reading.sentences):
        if not sentence.starts_line:
            continue
        number = number_of(sentence)
        depth = -1 if sentence.kind == "heading" else sentence.depth
        style = (sentence.kind if number is None else f"numbered {sentence.kind}", sentence.depth)
        while nested and nested[-1] != style and nested[-1][1] >= depth:
            del latest[nested.pop()]
        if style[0] == "sentence" or (sentence.kind == "row" and _RULE.fullmatch(sentence.words)):
            continue
        listing = latest.get(style)
        if listing is None or (number is not None and _restarts(listing.numbers, number)):
            listing = latest[style] = Listing(style, at)
            found.append(listing)
            if style[0] in ("entry", "row"):
                nested.append(style)
            if sentence.kind == "row":  # The header.
                continue
        listing.entries.append(sentence)
        listing.numbers += [] if number is None else [number]
    return [listing for listing in found if listing.entries]


def _restarts(numbers: list[int], number: int) -> bool:
    """Markdown lets every entry be numbered 1."""
    return number <= numbers[-1] and not number == numbers[-1] == 1


def totals(found: list[Listing]) -> set[int]:
    """How many entries there are of each style, for a list that is spread over several sections."""
    counts: Counter[Style] = Counter()
    for listing in found:
        counts[listing.style] += len(listing.entries)
    return set(counts.values())
