"""Find the JSON strings in an answer and decode their escapes, keeping the way back to the original."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

_OPENING = re.compile(r'[{\[](?=\s*+(?:["{]|\[\s*+["{]|//|(?:\d++|true|false|null),\s*+"))')
# Lenient on purpose: models put comments, ellipses and raw line breaks in JSON, and replies get cut off.
_PART = re.compile(
    r"""\s*+(?:
        "(?P<string>(?:[^"\\]++|\\.)*+)(?:"|\\?\Z)(?P<colon>\s*+:)?
        | (?P<open>[{\[]) | (?P<close>[}\]])
        | [-+.,\d…][-+.\deE]*+ | true | false | null | True | False | None | NaN | Infinity | //[^\n]*+
    )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(
    r'\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|["\\/bfnrt])'
)


class JsonString(NamedTuple):
    """The inside of a JSON string. `key` is the field that a value belongs to, and None for a key itself."""

    start: int
    end: int
    key: str | None


@dataclass(frozen=True)
class Readable:
    """A text with the escapes in its JSON strings decoded. `strings` has offsets into `text`."""

    text: str
    strings: tuple[JsonString, ...] = ()
    # The offset just after each decoded escape, and the characters saved up to there.
    _marks: tuple[int, ...] = (0,)
    _saved: tuple[int, ...] = (0,)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Map a span of `text` to the text as given."""
        return self._original(start), self._original(end)

    def decoded(self, offset: int) -> int:
        """Map an offset into the text as given to one into `text`."""
        if len(self._marks) == 1:
            return offset
        return bisect_left(range(len(self.text) + 1), offset, key=self._original)

    def _original(self, offset: int) -> int:
        return offset + self._saved[bisect_right(self._marks, offset) - 1]


def readable(text: str) -> Readable:
    """Decode the escapes in JSON strings, fenced, among prose or cut off. Prose is left as it is."""
    parts: list[str] = []
    strings: list[JsonString] = []
    marks, saved = [0], [0]
    copied = 0
    for start, end, key in _strings(text):
        saved_before = saved[-1]
        for escape in _ESCAPE.finditer(text, start, end):
            character = json.loads(f'"{escape[0]}"')
            # Half a surrogate pair could not be printed or stored.
            parts += (
                text[copied : escape.start()],
                "\ufffd" if "\ud800" <= character <= "\udfff" else character,
            )
            copied = escape.end()
            saved.append(saved[-1] + len(escape[0]) - 1)
            marks.append(copied - saved[-1])
        strings.append(JsonString(start - saved_before, end - saved[-1], key))
    return Readable("".join(parts) + text[copied:], tuple(strings), tuple(marks), tuple(saved))


def _strings(text: str) -> Iterator[JsonString]:
    position = 0
    while opening := _OPENING.search(text, position):
        position = opening.start()
        keys = [""]
        while part := _PART.match(text, position):
            position = part.end()
            if part["open"]:
                keys.append(keys[-1])
            elif part["close"]:
                keys.pop()
                if len(keys) == 1:
                    break
            elif part["colon"]:
                keys[-1] = part["string"]
                yield JsonString(*part.span("string"), None)
            elif part["string"] is not None:
                yield JsonString(*part.span("string"), keys[-1])
