"""Split Markdown or prose into sentences, list entries, table rows and lines of code."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Kind = Literal["sentence", "entry", "heading", "row", "code"]

_FENCE = re.compile(r"\s*(?:```|~~~)")
_HEADING = re.compile(r" {0,3}(#{1,6})\s|(?:\d+[.)] )?\*\*[^*\n]+\*\*:?\s*$")
_ENTRY = re.compile(r"[ \t]*(?:[-*+•]|\d{1,3}[.)])[ \t]+")
_SENTENCE_END = re.compile(r"(?<![.!?])[.!?]++[\"'”’)*_]*+[ \t]++|[。！？]++")
_ABBREVIATION = re.compile(r"(?:\b(?:e\.g|i\.e|vs|cf|approx|incl|Mr|Mrs|Ms|Dr|St|Inc|Ltd|No|Fig)|^\W*\d+)$")
_BOLD_HEADING_LEVEL = 7


class Passage(NamedTuple):
    """It runs up to the next passage, so it holds its own trailing space or line break."""

    start: int
    end: int
    kind: Kind
    """`entry` is the first sentence of a list entry, with its bullet."""
    depth: int
    """A heading's level, and otherwise the indentation of the line."""
    starts_line: bool = True


def passages(text: str) -> list[Passage]:
    found: list[Passage] = []
    fenced = False
    for match in re.finditer(r"[^\n]*\n|[^\n]+", text):
        line, start = match[0], match.start()
        indent = len(line) - len(line.lstrip(" \t"))
        fence = bool(_FENCE.match(line))
        if fenced or fence:
            found.append(Passage(start, match.end(), "code", indent))
            fenced ^= fence and line.count("```") < 2
        elif heading := _HEADING.match(line):
            found.append(Passage(start, match.end(), "heading", len(heading[1] or "") or _BOLD_HEADING_LEVEL))
        elif line.lstrip().startswith("|"):
            found.append(Passage(start, match.end(), "row", indent))
        else:
            found += _sentences(line, start, indent)
    return found


def is_fence(line: str) -> bool:
    return bool(_FENCE.match(line)) and line.count("```") < 2


def without_bullet(passage: str) -> str:
    bullet = _ENTRY.match(passage)
    return passage[bullet.end() if bullet else 0 :]


def _sentences(line: str, offset: int, indent: int) -> Iterator[Passage]:
    bullet = _ENTRY.match(line)
    kind: Kind = "entry" if bullet else "sentence"
    start = 0
    for end in _SENTENCE_END.finditer(line, bullet.end() if bullet else 0):
        goes_on = line[end.end() : end.end() + 1] in ("\n", "\r")
        if not goes_on and not _ABBREVIATION.search(line[max(start, end.start() - 8) : end.start()]):
            yield Passage(offset + start, offset + end.end(), kind, indent, start == 0)
            kind, start = "sentence", end.end()
    if start < len(line):
        yield Passage(offset + start, offset + len(line), kind, indent, start == 0)
