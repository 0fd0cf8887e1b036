"""Take names out of a text, or mark them, as edits that a whole answer and a stream can both apply."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from grounding.audit import Mention
from grounding.checks.protocol import Finding
from grounding.passages import Passage, is_fence, passages

Fault = Mention | Finding
# Left in, such a sentence would seem to describe the item before.
_REFERS_BACK = re.compile(r"\W*(?:It|Its|They|Their|This|That|These|Both)\b")
_NUMBER = re.compile(r"[\s#*]*(\d{1,3})[.)]\s")
_REST_OF_NAME = re.compile(r"(?: v?\d+(?:\.\d+)*\b)?(?:['’]s)?[*_`\"”]*(?:\]\([^)\s]*\))?")


class Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


def edited(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """The part of `text` from `start` to `end`, with the edits that fall in it."""
    end = len(text) if end is None else end
    parts: list[str] = []
    for edit in sorted(edits):
        if start < edit.end and (edit.start < end or edit.end == end):
            parts += text[start : max(start, edit.start)], edit.text
            start = min(edit.end, end)
    return "".join(parts) + text[start:end]


def span_of(fault: Fault) -> tuple[int, int]:
    """Raises `ValueError` for a finding about the whole text, which no edit can settle."""
    if fault.start is None or fault.end is None:
        raise ValueError("the finding has no place")
    return fault.start, fault.end


def annotations(text: str, faults: Iterable[Fault]) -> list[Edit]:
    marks = dict.fromkeys((_end_of_name(text, span_of(fault)[1]), _label(fault)) for fault in faults)
    return [Edit(end, end, f" [{label}]") for end, label in marks]


def _end_of_name(text: str, end: int) -> int:
    rest = _REST_OF_NAME.match(text, end)
    return rest.end() if rest else end


def _label(mention: Fault) -> str:
    if isinstance(mention, Finding):
        return mention.label or mention.kind.replace("_", " ")
    options = " or ".join(mention.suggestions)
    if mention.status == "excluded":
        return mention.reason + (f"; use {options}" if options else "")
    return "not in the inventory" + (f", which has {options}" if options else "")


def removals(text: str, faults: Iterable[Fault]) -> list[Edit]:
    """Remove each name's sentence, list entry, table row or section, and close the gaps in numbered lists."""
    parts = passages(text)
    starts = [part.start for part in parts]
    gone: set[int] = set()
    for start, end in map(span_of, faults):
        for at in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
            if at not in gone:
                gone.update(_reach(text, parts, at))
    edits = list(_renumbered(text, parts, gone))
    line_is_kept = False
    for at, part in enumerate(parts):
        line_is_kept = at not in gone or (line_is_kept and not part.starts_line)
        if at in gone:
            ending = len(text[part.start : part.end].rstrip("\r\n")) + part.start
            ends_line = line_is_kept and ending < part.end
            start = _before_spaces(text, part.start) if ends_line and at - 1 not in gone else part.start
            edits.append(Edit(start, ending if line_is_kept else part.end))
    return edits


def _before_spaces(text: str, at: int) -> int:
    while at and text[at - 1] == " ":
        at -= 1
    return at


def _reach(text: str, parts: Sequence[Passage], at: int) -> range:
    """The passages that make no sense without the one `at`."""
    first, end = parts[at], at + 1

    def words(index: int) -> str:
        return text[parts[index].start : parts[index].end]

    def belongs(index: int) -> bool:
        part = parts[index]
        if first.kind == "heading":
            return part.kind != "heading" or part.depth > first.depth
        if first.kind == "entry":
            blank = not words(index).strip()
            return not part.starts_line or blank or part.depth > first.depth
        if first.kind == "row":
            is_header = at == 0 or parts[at - 1].kind != "row"
            return is_header and part.kind == "row"
        return first.kind == "sentence" and not part.starts_line and bool(_REFERS_BACK.match(words(index)))

    while end < len(parts) and belongs(end):
        end += 1
    if first.kind == "entry" and at and words(at - 1).strip():
        while not words(end - 1).strip():  # The blank line after a tight list still ends it.
            end -= 1
    if first.kind == "code" and at and end < len(parts) and is_fence(words(at - 1)) and is_fence(words(end)):
        return range(at - 1, end + 1)
    return range(at, end)


def _renumbered(text: str, parts: Sequence[Passage], gone: set[int]) -> Iterator[Edit]:
    lists: dict[tuple[str, int], tuple[int, int]] = {}
    for at, part in enumerate(parts):
        if part.kind in ("entry", "heading") and (number := _NUMBER.match(text, part.start, part.end)):
            last, lost = lists.get((part.kind, part.depth), (0, 0))
            value = int(number[1])
            lost = lost if value == last + 1 else 0
            if lost and at not in gone:
                yield Edit(*number.span(1), str(value - lost))
            lists[part.kind, part.depth] = value, lost + (at in gone)
