"""Tell the words that an answer takes from the records of the items it names."""

import re
from collections.abc import Iterator
from functools import cached_property

from grounding._inventory import Item
from grounding.checks.flags.reading import WORD, Reading
from grounding.rendering import attribute_text

_RUN = 4
"""This many words in a row are a quotation, and so is the whole of a shorter field."""
_PERCENTAGE = re.compile(r"(?<![\d.])(\d++(?:\.\d++)?) ?(?:%|per ?cent)")


class Records:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading

    def hold(self, start: int, end: int) -> bool:
        """Whether these words are a listed name, or part of one passage from a record."""
        words = [word.span() for word in WORD.finditer(self._reading.text, start, end)]
        return bool(words) and self._borrowed.find(0, words[0][0], words[-1][1]) < 0

    @cached_property
    def percentages(self) -> set[str]:
        """Those that the records or the question give, and that so have a source."""
        texts = [self._reading.subject.question, *self._fields]
        numbers = (v for item in self._reading.items for v in item.attributes.values())
        given = {str(number) for number in numbers if isinstance(number, int | float)}
        return given | {figure for text in texts for figure in _PERCENTAGE.findall(text)}

    @cached_property
    def ratings(self) -> set[str]:
        fields = (pair for item in self._reading.items for pair in item.attributes.items())
        return {str(value) for field, value in fields if re.search("(?i)rating|score|stars|grade", field)}

    @cached_property
    def _fields(self) -> list[str]:
        return [field for item in self._reading.items for field in _fields_of(item)]

    @cached_property
    def _borrowed(self) -> bytearray:
        runs: set[tuple[str, ...]] = set()
        for field in self._fields:
            if own := WORD.findall(field.casefold()):
                runs.update(tuple(own[at : at + _RUN]) for at in range(max(1, len(own) - _RUN + 1)))
        found = list(WORD.finditer(self._reading.text)) if runs else []
        words = [word[0].casefold() for word in found]
        spans = [(name.start, name.end) for name in self._reading.names if name.item]
        for length in {len(run) for run in runs}:
            starts = (at for at in range(len(words) - length + 1) if tuple(words[at : at + length]) in runs)
            spans += ((found[at].start(), found[at + length - 1].end()) for at in starts)
        marks = bytearray(len(self._reading.text))
        for start, end in spans:
            marks[start:end] = b"\1" * (end - start)
        return marks


def _fields_of(item: Item) -> Iterator[str]:
    yield from (item.description, item.category, item.retired_reason)
    yield attribute_text(item, with_category=False)
    yield from (value for value in item.attributes.values() if isinstance(value, str) and " " in value)
