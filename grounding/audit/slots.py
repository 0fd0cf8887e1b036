"""Which names stand in the same kind of place: heads of like entries, a table column, a JSON field, "X or Y"."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from grounding.audit.spans import Span
from grounding.detect import Readable

_LONGEST_LEAD = 200
_LONGEST_JOIN = 60
# A heading, a line that leads in to a list, the rule under a table's header, or a new count from 1.
_SECTION = re.compile(
    r"^(?:#{1,6} |\*\*[^*\n]{1,80}\*\*:?[ \r]*$|[^\W\d](?:[^\n]*:|[^\n.]{0,40})\r?$|\|?[ :]*+--|(?=\**+1[.)]))",
    re.MULTILINE,
)
_UNINDENTED = re.compile(r"^\S", re.MULTILINE)
_OPENER = re.compile(r"[ \t]*+(?:#{1,6} )?(?:[-*+•–] ++)?[*_]{0,3}(?:\d{1,3}[.)][*_]{0,3} ++)?[*_`\[]{0,4}")
_LABEL = re.compile(r"[^:–—\n]{1,60}?(?::[*_]{0,3}| [-–—]) [*_`\[]{0,4}")
_VERSION = r"(?: v?\d[\d.]{0,10})?"
_HEAD_END = re.compile(rf"{_VERSION}(?:[*_`\]:]| [-–—(/]|—|[ \t\r]*+(?:\n|$))")
_JOIN = re.compile(
    rf"{_VERSION}[*_`\"]*(?: \([^()\n]*\))?(?P<comma>,)?(?:(?P<word> ?/ ?| (?:or|and|&|\+|vs\.?) )|(?(comma) |(?!)))"
    r"(?:the )?[*_`\"]*"
)
_OPENING_PHRASE = re.compile(
    r"\b(?:On|In|For|If|With|When|After|Before|Unlike|As|Once)(?: [^\s,.:(]+){1,6}$"
    r"|\b(?:from|by)(?: [A-Z][^\s,]*){1,3}$"
)
_SERIES_END = re.compile(r"[*_`]*(?:[).\n]| \||, etc|$)")
_SHORT_NAME = r"[^\W\d_][\w.+#-]{1,30}+(?: [A-Z\d][\w.+#-]{0,30}+){0,3}"
_CELL = re.compile(rf"\| *+[*`\[]{{0,3}}({_SHORT_NAME})[*`]{{0,3}} *+(?=\|)")
_FIELD = re.compile(_SHORT_NAME)


def slots(view: Readable, spans: Sequence[Span]) -> list[tuple[str, ...]]:
    """For each span, labels that it shares with names in the same kind of place. The first word is the kind."""
    text = view.text
    strings = [string.start for string in view.strings]
    sections, parents = ([line.start() for line in rule.finditer(text)] for rule in (_SECTION, _UNINDENTED))
    series = {at: f"series {members[0]}" for members in _series(text, spans) for at in members}
    found = []
    for number, span in enumerate(spans):
        labels = [series[number]] if number in series else []
        at = bisect_right(strings, span.start) - 1
        string = view.strings[at] if at >= 0 and view.strings[at].end >= span.end else None
        if string and string.start == span.start and string.end - span.end < 8:
            labels.append(f"field {string.key}")
        else:
            floor = max(span.start - _LONGEST_LEAD, string.start if string else 0)
            before = text[floor : span.start].rpartition("\n")[2]
            section = bisect_right(sections, span.start)
            parent = bisect_right(parents, span.start) if before[:1].isspace() else 0
            labels += _slots_in_line(before, bool(_HEAD_END.match(text, span.end)), section, parent)
        found.append(tuple(labels))
    return found


def whole_cells(view: Readable) -> list[tuple[int, int]]:
    """The table cells and JSON values that could be a name and nothing else, in order."""
    if view.strings:
        values = (string for string in view.strings if string.key is not None)
        return [(start, end) for start, end, _ in values if _FIELD.fullmatch(view.text, start, end)]
    return [cell.span(1) for cell in _CELL.finditer(view.text)]


def _slots_in_line(before: str, set_off: bool, section: int, parent: int) -> list[str]:
    if before.startswith("|"):
        opens_cell = not before.rpartition("|")[2].strip(" *_`[")
        return [f"column {section} {before.count('|')}"] if opens_cell else []
    opener = _OPENER.match(before)
    assert opener  # Every part of the pattern is optional.
    shape = re.sub(r"\d+", "1", opener[0])
    if opener.end() < len(before):
        if _LABEL.fullmatch(before, opener.end()):
            return [f"value {section} {shape}"]
        return [f"marked {mark}" for mark in ("**", "`", "[") if before.endswith(mark)]
    if not set_off:
        return [f"lead {section} {shape}"] if shape.strip() else []
    if "#" in shape or shape == "**":  # It opens a section of its own, and its siblings open others.
        return [f"head {shape}"]
    return [f"head {section} {parent} {shape}", f"lead {section} {shape}"]


def _series(text: str, spans: Sequence[Span]) -> Iterator[list[int]]:
    """The indexes of the spans in each "X, Y or Z"."""
    members, closed = [0], False
    for at in range(1, len(spans) + 1):
        end = spans[at - 1].end
        near = at < len(spans) and spans[at].start - end < _LONGEST_JOIN
        join = _JOIN.fullmatch(text, end, spans[at].start) if near else None
        if join and join["comma"]:
            # The commas of "X or Y, Z", "X, and Y", "On an X, Y" and "Z from X, Y" are not a series'.
            opens = len(members) == 1 and (
                join["word"] or _OPENING_PHRASE.search(text, max(0, end - 80), end)
            )
            join = None if closed or opens else join
        if join:
            members.append(at)
            closed = bool(join["word"]) and "/" not in join["word"]
            continue
        slashed = "/" in text[spans[members[0]].end : spans[at - 1].start]
        if len(members) > 2 or (len(members) == 2 and (closed or slashed or _SERIES_END.match(text, end))):
            yield members
        members, closed = [at], False
