"""Gather the names in a text from the detector, the inventory, the user's patterns and any extractor."""

import bisect
import re
from collections import Counter
from collections.abc import Sequence

from grounding._inventory import Inventory, Item, NameIndex
from grounding.audit.evidence import wording_weights
from grounding.audit.extractor import Extractor
from grounding.audit.mentions import Clues
from grounding.audit.slots import slots, whole_cells
from grounding.audit.spans import Span, numbered_siblings, outermost, settle
from grounding.detect import Readable, find_names
from grounding.detect.words import is_neutral, is_plain_word

# From here, a guess too faint to report is still looked at if it shares a slot with a listed name.
_FAINTEST = 0.15
# The confidence given to a cell that the detector passed over, in a column or JSON field of listed names.
_AMONG_LISTED = 0.7
# Models copy this part of the records in their prompt, and a category such as "Log Viewers" looks like a name.
_IN_CATEGORY = re.compile(r"\(category: (?:[\w &-]+ / )*$")
_LOOK = 120
# What fills a name's place when there is no name.
_FILLER = re.compile(
    r"none|null|nothing|unknown|n/?a|no|yes|any|all|both|either|same|other|total|tbd|manual|custom|built-in",
    re.IGNORECASE,
)


class NameFinder:
    def __init__(
        self,
        inventory: Inventory,
        patterns: Sequence[re.Pattern[str]],
        extractor: Extractor | None,
        report_confidence: float,
    ) -> None:
        self._inventory, self._patterns, self._extractor = inventory, patterns, extractor
        self._report_confidence = report_confidence
        self._families = inventory.names.families
        self.fabricated = NameIndex(Item(name=name) for name in inventory.fabricated)

    def names_in(self, text: str, view: Readable) -> list[tuple[Span, Clues]]:
        """In order and without overlaps, with offsets into `view`, the readable form of `text`."""
        # Decoding a decoded text could go wrong, so the detector reads the text as given.
        found = find_names(text, min_confidence=min(self._report_confidence, _FAINTEST))
        guesses = [
            Span(view.decoded(name.start), view.decoded(name.end), name.confidence)
            for name in found
            if not _FILLER.fullmatch(name.name)
        ]
        keys = {string[:2] for string in view.strings if string.key is None}
        guesses = [s for s in guesses if s[:2] not in keys or not _is_field_name(view.text[s.start : s.end])]
        guesses = [
            s for s in guesses if not _IN_CATEGORY.search(view.text[max(0, s.start - _LOOK) : s.start])
        ]
        likely = [span for span in guesses if span.confidence >= self._report_confidence]
        settled = settle(view.text, _filled_in(self._certain(view.text), likely), self._inventory.names)
        listed = {span for span in settled if self._inventory.resolve(view.text[span.start : span.end])}
        spans = settled
        if listed:
            spans = _filled_in(spans, _cells_among_listed(view, spans, listed))
            spans = _filled_in(spans, [span for span in guesses if span.confidence < self._report_confidence])
        placed = list(zip(spans, slots(view, spans), strict=True))
        taken = {slot for span, own in placed if span in listed for slot in own}
        reported = set(settled)
        kept = [(span, own) for span, own in placed if span in reported or not taken.isdisjoint(own)]
        wording = wording_weights(view.text, (span[:2] for span, _ in kept if span not in listed))
        return [
            (span, Clues(span.confidence, wording.get(view.text[span.start : span.end], 0.0), own))
            for span, own in kept
        ]

    def _certain(self, text: str) -> list[Span]:
        sure = [match.span() for pattern in self._patterns for match in pattern.finditer(text) if match[0]]
        sure += numbered_siblings(text, self._families)
        if self._inventory.fabricated:
            scanned = self.fabricated.scan(text)
            sure += [(start, end) for start, end, _ in scanned if not _is_lower_case_word(text[start:end])]
        for name in filter(str.strip, set(self._extractor(text))) if self._extractor else ():
            sure += [match.span() for match in re.finditer(rf"(?<!\w){re.escape(name.strip())}(?!\w)", text)]
        return list(outermost([Span(start, end, 1.0) for start, end in sure]))


def _cells_among_listed(view: Readable, spans: Sequence[Span], listed: set[Span]) -> list[Span]:
    """The one odd word in a column or JSON field whose other short cells, two at least, are listed."""
    cells = [Span(start, end, _AMONG_LISTED) for start, end in whole_cells(view)]
    if not cells:
        return []
    everything = _filled_in(spans, cells)
    counts: Counter[tuple[str, bool]] = Counter()
    columns = {}
    for span, own in zip(everything, slots(view, everything), strict=True):
        for column in (slot for slot in own if slot.startswith(("column", "field"))):
            counts[column, span in listed] += 1
            columns[span] = column
    full = {column for column, _ in counts if counts[column, True] > 1 and counts[column, False] == 1}
    return [
        cell
        for cell in cells
        if columns.get(cell) in full and _may_be_a_name(view.text[cell.start : cell.end])
    ]


def _may_be_a_name(cell: str) -> bool:
    return not (" " in cell or is_neutral(cell) or _is_lower_case_word(cell) or _FILLER.fullmatch(cell))


def _filled_in(spans: Sequence[Span], others: Sequence[Span]) -> list[Span]:
    """The sorted `spans`, and those of `others` that overlap none of them."""
    starts, ends = [span.start for span in spans], [span.end for span in spans]
    free = (s for s in others if bisect.bisect_left(starts, s.end) == bisect.bisect_right(ends, s.start))
    return sorted([*spans, *free])


def _is_field_name(key: str) -> bool:
    """Plain words joined as in `bestOne` or `second_choice`."""
    words = re.split(r"_|(?<=[a-z])(?=[A-Z])", key)
    return (
        key[0].islower()
        and len(words) > 1
        and all(len(word) > 1 and is_plain_word(word.lower()) for word in words)
    )


def _is_lower_case_word(name: str) -> bool:
    return name.islower() and all(map(is_plain_word, name.split()))
