"""Find the tool names in an answer."""

import re
from typing import NamedTuple

from .jsontext import readable
from .words import is_neutral, is_plain_word

REPORT_CONFIDENCE = 0.5
BLOCK_CONFIDENCE = 0.9

_PHRASE = re.compile(r"(?<!\w)[A-Z]\w*+(?: [A-Z]\w*+){0,5}")


class FoundName(NamedTuple):
    """A name and its place in the text as given. `name` has JSON escapes decoded."""

    start: int
    end: int
    name: str
    confidence: float


def find_names(text: str, *, min_confidence: float = REPORT_CONFIDENCE) -> list[FoundName]:
    """Return the tool names in prose, Markdown or JSON, in order and without overlaps."""
    view = readable(text)
    found = []
    for phrase in _PHRASE.finditer(view.text):
        name = re.sub(r"^(?:Try|Use|The) ", "", phrase[0])
        rare = any(not is_plain_word(word) and not word.isupper() for word in name.split())
        confidence = 0.95 if rare else 0.1
        if confidence >= min_confidence and not is_neutral(name):
            found.append(FoundName(*view.span(phrase.end() - len(name), phrase.end()), name, confidence))
    return found
