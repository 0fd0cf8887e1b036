"""Find the values in JSON, and the item that each belongs to. It may be fenced, among prose or cut off."""

import json
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from grounding._inventory import Inventory, Item
from grounding.checks.claims.page import PADDING
from grounding.rendering import storable

_OPENING = re.compile(r'\{(?=\s*+")|\[(?=\s*+["{])')
_TOKEN = re.compile(
    r"""[\s,]*+(?:"(?P<string>(?:[^"\\]++|\\.)*+)(?:"|\\?\Z)(?P<colon>\s*+:)?|(?P<open>[{\[])|(?P<close>[}\]])
    |(?P<literal>-?\d[-+.\deE]*+|true|false|null)|//[^\n]*+|\.\.\.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4})++|\\["\\/bfnrt]')
_NAME_KEY = re.compile(
    r"(?:\w{1,20}[_ ]?)?name|tool|item|title|product|pick|software|recommendation", re.IGNORECASE
)


class Value(NamedTuple):
    key: str
    start: int
    end: int
    item: Item | None = None


@dataclass
class _Frame:
    is_list: bool
    key: str
    """The field being read."""
    first: int
    """Where its values start among those that have no item yet."""
    item: Item | None = None
    named: bool = False
    """It has a name field, even if that names nothing listed."""


@dataclass
class Objects:
    spans: list[tuple[int, int]] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)


def decoded(text: str) -> str:
    """With escapes decoded, and padded to the same length."""

    def decode(escape: re.Match[str]) -> str:
        characters = storable(json.loads(f'"{escape[0]}"'))
        return characters.rjust(len(escape[0]), " " if characters.isspace() else PADDING)

    return _ESCAPES.sub(decode, text)


def objects_in(text: str, inventory: Inventory) -> Objects:
    found = Objects()
    position = 0
    while opening := _OPENING.search(text, position):
        position = _read(text, opening.start(), inventory, found.values)
        found.spans.append((opening.start(), position))
    return found


def _read(text: str, position: int, inventory: Inventory, values: list[Value]) -> int:
    frames: list[_Frame] = []
    pending: list[Value] = []

    def resolve(string: str) -> Item | None:
        return inventory.resolve(decoded(string).replace(PADDING, "")) if len(string) < 2_000 else None

    def close() -> None:
        frame = frames.pop()
        if frame.item or frame.named:
            values.extend(value._replace(item=frame.item) for value in pending[frame.first :] if frame.item)
            del pending[frame.first :]

    while token := _TOKEN.match(text, position):
        position = token.end()
        if token["open"]:
            key = frames[-1].key if frames else ""
            item = resolve(key) if frames and not frames[-1].is_list else None
            frames.append(_Frame(token["open"] == "[", "" if item else key, len(pending), item))
        elif token["close"]:
            close()
            if not frames:
                break
        elif token["colon"]:
            frames[-1].key = token["string"][:2_000]
        elif kind := token.lastgroup:
            frame = frames[-1]
            if not frame.is_list and not frame.named and kind == "string" and _NAME_KEY.fullmatch(frame.key):
                frame.item, frame.named = resolve(token[kind]) or frame.item, True
            elif not frame.is_list and not frame.named and (item := resolve(frame.key)):
                values.append(Value("", *token.span(kind), item))
            else:
                pending.append(Value(frame.key[:80], *token.span(kind)))
    while frames:
        close()
    values += pending
    return position
