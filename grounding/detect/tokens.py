"""Split an answer into tokens, and turn its Markdown or JSON layout into marks on them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .jsontext import Readable

(
    GLUED,  # no space before the token
    BOLD,
    AFTER_EMPHASIS,
    CODE,
    FENCED,
    BRACKETED,
    HEADING,
    BULLETED,
    NUMBERED,
    INDENTED,
    TABLE,
    FIRST_COLUMN,
    OPENS_LINE,  # the first word of a line, table cell or JSON string
    OPENS_SENTENCE,
    IN_LABEL,  # before the line's first colon or dash
    JSON_KEY,
    JSON_VALUE,
) = (1 << bit for bit in range(17))
LAYOUT_MARKS = 17

URL = "<url>"
_TOKEN = re.compile(
    r"""(?P<url>(?:https?://|www\.)[^\s)\]>"|]++)
    | (?P<word>[^\W_]++
        (?:(?:_++|[.&]|[\xad\u0300-\u036f\u200b-\u200d\u2060]++)[^\W_]++)*+  # accents and invisible signs join
        [\u0300-\u036f]*+(?:\+\+?+(?!\w)|\#(?!\w))?)
    | (?P<fence>```++(?:[\w+#-]{0,20}+(?=\r?\n))?)
    | (?P<emphasis>\*\*++|__++|(?<!\s)\*|\*(?!\s)|_|</?(?:b|i|em|strong)>)
    | (?P<line>\n(?:[ \t\r]*+\n)*+)
    | ['’](?:s|t|re|ll|ve|d|m)\b | [-=#.]++ | \S""",
    re.VERBOSE,
)
_LINE_OPENER = re.compile(
    r"(?P<indent>[ \t]*+)(?:(?P<heading>#{1,6}+) ++)?(?:(?P<bullet>[-*+•–◦]) ++)?"
    r"(?P<number>(?=(?:\*\*)?(?:\d{1,2}|[a-z])[.)]\**+\s))?"
)
_JSON_PUNCTUATION = re.compile(r'(?:[\s"{}\[\]:,.\d-]++|true|false|null)*+')
_LAST_KEY_WORD = re.compile(r"(?:[A-Z]?[a-z]+|[A-Z]+)(?=[^A-Za-z]*$)")
_PLAIN_SIGNS = {"\u2010": "-", "\u2011": "-", "’s": "'s", "’": "'", "“": '"', "”": '"'}
_BREAKS = frozenset(":-–—")
_STOPS = frozenset(".!?")


class Token(NamedTuple):
    """`key` is the last word of the enclosing JSON field's name."""

    text: str
    start: int
    end: int
    marks: int
    key: str


def tokenise(view: Readable) -> Iterator[Token]:
    """Yield the tokens of prose and of JSON strings alike. The syntax between two strings is one token."""
    text, position, fenced = view.text, 0, 0
    for start, end, key in view.strings:
        yield from _between_strings(text, position, start, fenced)
        fenced ^= FENCED * (text.count("```", position, start) % 2)
        if key is None:
            yield from _prose(text, start, end, JSON_KEY)
        else:
            last_word = _LAST_KEY_WORD.search(key[-30:])
            yield from _prose(text, start, end, JSON_VALUE, last_word[0].lower() if last_word else "")
        position = end
    yield from _between_strings(text, position, len(text), fenced)


def _between_strings(text: str, start: int, end: int, fenced: int) -> Iterator[Token]:
    if _JSON_PUNCTUATION.fullmatch(text, start, end):
        syntax = "".join(sign for sign in ":[]{}," if text.find(sign, start, end) >= 0)
        yield Token(f'"{syntax}', start, end, 0, "")
    else:
        yield from _prose(text, start, end, fenced)


def _line_marks(text: str, start: int, end: int) -> int:
    opener = _LINE_OPENER.match(text, start, end)
    assert opener  # Every part of the pattern is optional.
    return (
        OPENS_LINE
        | OPENS_SENTENCE
        | IN_LABEL
        | (INDENTED if len(opener["indent"]) > 1 else 0)
        | (HEADING if opener["heading"] else 0)
        | (BULLETED if opener["bullet"] else 0)
        | (NUMBERED if opener["number"] is not None else 0)
    )


def _prose(text: str, start: int, end: int, lasting: int, key: str = "") -> Iterator[Token]:
    marks = _line_marks(text, start, end)
    previous_end = -1
    for match in _TOKEN.finditer(text, start, end):
        kind, word = match.lastgroup, match[0]
        word = _PLAIN_SIGNS.get(word, word)
        left, right = match.span()
        glued = GLUED if left == previous_end else 0
        previous_end = right
        if kind == "word":
            yield Token(word, left, right, marks | lasting | glued, key)
            marks &= ~AFTER_EMPHASIS
            if not (marks & NUMBERED and len(word) < 3 and text.startswith((".", ")"), right)):
                marks &= ~(OPENS_LINE | OPENS_SENTENCE)
        elif kind == "emphasis":
            marks = marks ^ BOLD | AFTER_EMPHASIS
        elif word == "`":
            marks = marks ^ CODE | AFTER_EMPHASIS
        else:
            shown = URL if kind == "url" else "\n" if kind == "line" else word[:3]
            yield Token(shown, left, right, marks | lasting | glued, key)
            if kind == "fence":
                lasting ^= FENCED
            marks = _line_marks(text, right, end) if kind == "line" else _after_sign(word, marks, bool(glued))


def _after_sign(sign: str, marks: int, glued: bool) -> int:
    marks &= ~AFTER_EMPHASIS
    if sign == "|":
        first = FIRST_COLUMN if marks & OPENS_LINE and not marks & TABLE else 0
        return TABLE | OPENS_LINE | OPENS_SENTENCE | IN_LABEL | first
    if sign in "([":
        return marks | BRACKETED
    if sign in ")]":
        return marks & ~BRACKETED
    if marks & OPENS_LINE or (sign == "-" and glued):
        return marks
    if sign in _BREAKS or sign in _STOPS:
        return marks & ~IN_LABEL | OPENS_SENTENCE
    return marks
