"""Find the tool names in an answer."""

from typing import NamedTuple

from .confidence import REPORT_CONFIDENCE
from .jsontext import readable


class FoundName(NamedTuple):
    """A name and its place in the text as given. `name` has JSON escapes decoded."""

    start: int
    end: int
    name: str
    confidence: float


def find_names(text: str, *, min_confidence: float = REPORT_CONFIDENCE) -> list[FoundName]:
    """Return the tool names in prose, Markdown or JSON, in order and without overlaps."""
    # These import numpy.
    from .network import shipped_networks
    from .spans import candidates

    view = readable(text)
    return [
        FoundName(*view.span(start, end), view.text[start:end], confidence)
        for start, end, confidence in candidates(view, shipped_networks())
        if confidence >= min_confidence
    ]
