"""Follow headings, list entries and tables to the item that each part of a text is about."""

import re
from itertools import pairwise

from grounding._inventory import Item
from grounding.checks.claims.clauses import FINITE
from grounding.checks.claims.indirect import said_of_list
from grounding.checks.claims.page import NAME, Page, Topic
from grounding.checks.claims.platforms import is_platform
from grounding.checks.claims.sentences import read_sentence
from grounding.checks.claims.subjects import Subjects
from grounding.checks.claims.words import field_words
from grounding.passages import passages, without_bullet

_LABEL = re.compile(
    r"[\s#]*+(?:\d{1,3}[.)]\s)?\s*+(?P<label>[^:—(\n]{1,80}?)\s*+(?::(?!\S)|—|(?<=\s)[–-]\s|(?=\()|[\s.]*+$)"
)
_HAS_VERB = re.compile(rf"\s{FINITE}\s")
_ONLY_NAMES = re.compile(rf"(?:{NAME}++|[\s,/&]++|and\b|or\b)++")
_YES = re.compile(r"(?:yes|true|y|supported|[✓✔✅☑])\W*", re.IGNORECASE)
_NO = re.compile(r"(?:no|false|n|none|not supported|unsupported|[✗✘❌✖])\W*", re.IGNORECASE)
_ANSWER_FIRST = re.compile(r"(yes|no|[✓✔✅✗✘❌])\ufe0f?\s*[,(]", re.IGNORECASE)
_NO_VALUE = re.compile(r"\W*+(?:n/?a|unknown|null|tbd|varies)?\W*+", re.IGNORECASE)
_FREE_TEXT = re.compile(
    r"(?:key |main |notable )?(?:description|desc|reason|reasoning|rationale|why\b.*|summary|overview|note|"
    r"detail|comment|feature|highlight|pro|con|strength|weaknesse?|advantage|disadvantage|drawback|limitation|"
    r"purpose|what\b.*|explanation|justification|capabilitie|text|answer|content|use|use case|type|value|)s?",
    re.IGNORECASE,
)
_NO_CLAIM = re.compile(
    r"#|(?:id|no\.?|rank|score|confidence|rating|url|link|website|homepage|source|reference|alternative|verdict|"
    r"recommend\w*|(?:best|good|ideal) for|tip|example|status|role|step ?\d*)s?",
    re.IGNORECASE,
)
_CELL_WALL = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r"[\s|:-]*+")
_SHORT_VALUE = 80
Span = tuple[int, int]


class Layout:
    def __init__(self, page: Page, topic: Topic = ()) -> None:
        self.page = page
        self.subjects = Subjects(page, topic)

    def read(self, lines: str, offset: int = 0, about: Topic = ()) -> None:
        """`lines` is the part of the page from `offset` on, with whatever is not prose blanked out."""
        sections: list[tuple[int, Topic]] = [(0, about)]
        entries: list[tuple[int, Topic]] = []
        header: list[Span] = []
        owner, fresh, aside = about, True, False
        shared = ""
        for passage in passages(lines):
            text = lines[passage.start : passage.end]
            start, end = offset + passage.end - len(without_bullet(text)), offset + passage.end
            if passage.kind == "row":
                header = self._row(offset + passage.start, end, header, sections[-1][1])
                continue
            header = []
            if passage.kind == "code" or not text.strip():
                continue
            if passage.kind == "heading" or (passage.kind != "entry" and not passage.depth):
                shared = said_of_list(self.page.words(start, end))
            if passage.kind == "heading":
                sections = [section for section in sections if section[0] < passage.depth]
                sections.append((passage.depth, self._heading(start, end) or sections[-1][1]))
                entries, fresh = [], True
                self.subjects.turn_to(sections[-1][1])
            elif passage.starts_line:
                # A line such as "KiCad:" owns the entries below it, though they are not indented.
                depth = passage.depth + (passage.kind == "entry")
                entries = [entry for entry in entries if entry[0] < depth]
                owner = entries[-1][1] if entries else sections[-1][1]
                aside, fresh = depth == 0 and not fresh, False
                if passage.kind == "entry":
                    self.subjects.topic = owner
                led = self._line(start, end, owner, entry=passage.kind == "entry", aside=aside)
                if shared and passage.kind == "entry" and not passage.depth and led and led[0]:
                    name = next(iter(self.page.mentions(start, end)), None)
                    self.page.add(led[0], shared, *(name[:2] if name else (start, end)), aside=True)
                if led:
                    owner, aside = led, False
                elif text.rstrip(" *\r\n").endswith(":") and len(self.subjects.topic) == 1:
                    led = self.subjects.topic if self.page.mentions(start, end) or entries else owner
                if led or depth:
                    entries.append((depth, led or owner))
            else:
                read_sentence(self.page, self.subjects, start, end, owner, aside=aside)

    def field(self, item: Item, name: str, start: int, end: int, value: str = "") -> None:
        """A table cell, a JSON value, or "Price: free"."""
        page, name = self.page, field_words(name[:_SHORT_VALUE]).rstrip("?")
        value = value or page.words(start, end).rstrip(".")
        answer = _ANSWER_FIRST.match(value)
        yes, no = (pattern.fullmatch(answer[1] if answer else value) for pattern in (_YES, _NO))
        if _NO_CLAIM.fullmatch(name) or not (yes or no or not _NO_VALUE.fullmatch(value)):
            return
        span = page.plain[start:end]
        start, end = end - len(span.lstrip()), start + len(span.rstrip())
        if _FREE_TEXT.fullmatch(name) or (len(value) > _SHORT_VALUE and _HAS_VERB.search(value)):
            self.subjects.turn_to((item,))
            for passage in passages(page.plain[start:end]):
                read_sentence(self.page, self.subjects, start + passage.start, start + passage.end, (item,))
        else:
            said = name if yes else f"not {name}" if no else f"{name}: {value}"
            page.add(item, said, start, end, text=f"{item.name}, {name}: {value}")

    def _heading(self, start: int, end: int) -> Topic:
        if led := self._line(start, end, (), entry=True, aside=True):
            return led
        named = self.page.named(start, end)
        # A heading with several names, or an unlisted one, is about none that can be checked.
        return named if len(named) < 2 else (None,)

    def _line(self, start: int, end: int, owner: Topic, *, entry: bool, aside: bool) -> Topic:
        """Read the first sentence of a line, and return the item that it leads with, if any."""
        page = self.page
        head = _LABEL.match(page.masked, start, end)
        label = page.words(*head.span("label")) if head else ""
        if head and (item := page.exactly(*head.span("label"))):
            led: Topic = (item,)
        elif head and _ONLY_NAMES.fullmatch(head["label"]) and not is_platform(label):
            led = page.named(*head.span("label"))
            # Under an item, a bare name is more likely one of its features.
            if not any(led) and any(owner) and not page.words(head.end(), end):
                led = ()
        else:
            led = ()
        if head and led:
            self.subjects.turn_to(led)
            read_sentence(self.page, self.subjects, head.end(), end, led)
        elif (
            head
            and len(owner) == 1
            and owner[0]
            and ":" in head[0]
            and len(label.split()) <= 4
            and not any(page.named(*head.span()))
        ):
            self.field(owner[0], label, head.end(), end)
        else:
            read_sentence(self.page, self.subjects, start, end, owner, aside=aside)
            if entry and page.mentions(start, end) and not owner:
                return self.subjects.topic if len(self.subjects.topic) == 1 else ()
        return led

    def _row(self, start: int, end: int, header: list[Span], owner: Topic) -> list[Span]:
        """Read one row of a table, and return the table's header."""
        page = self.page
        walls = [wall.start() for wall in _CELL_WALL.finditer(page.masked, start, end)]
        cells = [(left + 1, right) for left, right in pairwise([*walls, end]) if right > left]
        if not header or _RULE.fullmatch(page.masked, start, end):
            return header or [(left, min(right, left + 4 * _SHORT_VALUE)) for left, right in cells]
        columns = list(zip(header, cells, strict=False))
        lead = next((n for n, cell in enumerate(cells[:2]) if page.exactly(*cell) or page.mentions(*cell)), 0)
        if any(page.exactly(*title) for title, _ in columns[1:]):
            for title, cell in columns[1:]:
                if item := page.exactly(*title):
                    self.field(item, page.words(*cells[0]), *cell)
        elif cells and (item := page.exactly(*cells[lead]) or next(iter(page.named(*cells[lead])), None)):
            for title, cell in columns[lead + 1 :]:
                self.field(item, page.words(*title), *cell)
        elif len(owner) == 1 and owner[0] and len(columns) > 1 and not page.mentions(*cells[0]):
            self.field(owner[0], page.words(*cells[0]), *cells[1])
        self.subjects.turn_to(owner)
        return header
