"""Turn columns of cells into records, without making an `Item` of each row.

Only the everyday cases are handled here. Any other row is *odd*, and goes the way of a small file's.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import compress, repeat
from json.encoder import encode_basestring_ascii as quoted
from typing import Any, NamedTuple

from pydantic import ValidationError

from ..entries import compact_json, record_of
from ..errors import InputError
from ..files.rows import Row, Scalar, as_list, as_text
from ..items import MAX_NAME_LENGTH, tidy_name, tidy_text, tidy_value
from ..records import STATUS_HEADER, explain, is_active, item_of

Cells = Sequence[Any]
_PRINTABLE = bytes(range(32, 127))
_SIMPLE = {str, int, float, bool, type(None)}


@dataclass
class Block:
    """Some rows, by column."""

    lines: Sequence[int]
    fields: dict[str, Cells]
    extra: dict[str, Cells]
    attributes: dict[str, Cells] = field(default_factory=dict)
    """The extra cells with their types, and None for no value."""
    stripped: bool = True
    """Whether each cell is known to be text with no spaces around it."""

    def row(self, at: int) -> Row:
        fields, extra = (
            {key: cells[at] for key, cells in each.items()} for each in (self.fields, self.extra)
        )
        return Row(f"line {self.lines[at]}", fields, extra)


class Encoded(NamedTuple):
    lines: Sequence[int]
    records: list[str]
    canonical: list[str]
    ids: list[str]
    names: list[str]
    aliases: list[Sequence[str]]
    replacements: list[str]


def encode(block: Block, problems: list[str]) -> Encoded:
    """The sound rows. The others are described in `problems`."""
    columns = _Columns(block)
    encoded = columns.encoded()
    sound = [True] * len(block.lines)
    for at in sorted(columns.odd):
        row = block.row(at)
        try:
            item = item_of(row, {key: v[at] for key, v in block.attributes.items() if v[at] is not None})
        except (InputError, ValidationError) as error:
            problems.append(f"{row.place}: {explain(error)}")
            sound[at] = False
            continue
        encoded.records[at], encoded.canonical[at] = record_of(item), item.canonical_json()
        encoded.ids[at], encoded.names[at] = item.id, item.name
        encoded.aliases[at], encoded.replacements[at] = item.aliases, item.replacement
    return encoded if all(sound) else Encoded._make(list(compress(each, sound)) for each in encoded)


class _Columns:
    def __init__(self, block: Block) -> None:
        self._block, self._size = block, len(block.lines)
        self.odd: set[int] = set()

    def encoded(self) -> Encoded:
        fields, size = self._block.fields, self._size
        for rare in fields.keys() & {"attributes", "retired_reason", "replacement"}:
            self.odd.update(at for at, cell in enumerate(fields[rare]) if cell not in ("", None))
        names, ids = self._names("name") or [""] * size, self._names("id")
        if not all(names):
            self.odd.update(at for at, name in enumerate(names) if not name)
        quoted_names = list(map(quoted, names))
        ids = [id or name for id, name in zip(ids, names, strict=True)] if ids else list(names)
        quoted_ids = list(map(quoted, ids)) if "id" in fields else quoted_names
        aliases, versions = self._lists("aliases"), self._lists("versions")
        for at, own in enumerate(aliases):
            aliases[at] = own and [alias for alias in dict.fromkeys(own) if alias != names[at]]
        attributes = {key: self._attribute(key, cells) for key, cells in self._block.attributes.items()}
        states = self._states()
        texts = {name: self._texts(name) for name in ("category", "description") if name in fields}

        def joined(order: Callable[[Any], Iterable[str]]) -> list[str]:
            pieces = [
                states,
                *([[f'"aliases":{_array(order(a))},' if a else "" for a in aliases]] if any(aliases) else []),
                *([_object([attributes[key] for key in order(attributes)])] if attributes else []),
                *(piece for name, own in texts.items() for piece in _member(name, own)),
                *(repeat('"id":'), quoted_ids, repeat(',"name":'), quoted_names),
                [f',"versions":{_array(order(v))}}}' if v else "}" for v in versions] or repeat("}"),
            ]
            return list(map("".join, zip(*pieces, strict=False)))

        records = joined(iter)
        in_order = not (any(aliases) or any(versions)) and list(attributes) == sorted(attributes)
        canonical = list(records) if in_order else joined(sorted)
        return Encoded(self._block.lines, records, canonical, ids, names, aliases or [()] * size, [""] * size)

    def _each(self, convert: Callable[[Any], Any], cells: Iterable[Any]) -> list[Any]:
        """A cell that `convert` refuses makes its row odd."""
        converted = []
        for at, cell in enumerate(cells):
            try:
                converted.append(convert(cell))
            except InputError:
                self.odd.add(at)
                converted.append("")
        return converted

    def _texts(self, name: str) -> list[str]:
        cells = self._block.fields.get(name, ())
        if self._block.stripped and _is_plain("".join(cells)):
            return list(cells)
        if set(map(type, cells)) == {str} and _is_plain("".join(cells)):
            return list(map(str.strip, cells))
        return self._each(_text, cells)

    def _names(self, name: str) -> list[str]:
        texts = self._texts(name)
        if "  " in (joined := "".join(texts)) or not _is_plain(joined):
            texts = [" ".join(text.split()) for text in texts]
        if max(map(len, texts), default=0) > MAX_NAME_LENGTH:
            self.odd.update(at for at, text in enumerate(texts) if len(text) > MAX_NAME_LENGTH)
        return texts

    def _lists(self, name: str) -> list[Sequence[str]]:
        return self._each(_name_list, self._block.fields.get(name, ()))

    def _attribute(self, key: str, cells: Cells) -> list[str]:
        if self._each(tidy_text, [key]) != [key] or not key:
            self.odd.update(range(self._size))
        label = f"{quoted(key)}:"
        return [value and label + value for value in self._each(_value, cells)]

    def _states(self) -> Iterable[str]:
        """How each record opens."""
        block = self._block
        fields = [name for name in ("active", "retired") if name in block.fields]
        headers = list(filter(STATUS_HEADER.fullmatch, block.extra))
        if not (columns := [*map(block.fields.get, fields), *map(block.extra.get, headers)]):
            return repeat("{")

        def opening(cells: tuple[Any, ...]) -> str:
            own, extra = zip(fields, cells, strict=False), zip(headers, cells[len(fields) :], strict=True)
            return "{" if is_active(Row("", dict(own), dict(extra))) else '{"active":false,'

        hashable = all({str, bool, type(None)}.issuperset(map(type, cells or ())) for cells in columns)
        return self._each(cache(opening) if hashable else opening, zip(*columns, strict=True))


def _is_plain(text: str) -> bool:
    """Whether it is printable ASCII, sooner than `isprintable` would say."""
    return text.isascii() and not text.encode().translate(None, _PRINTABLE)


def _text(cell: Any) -> str:
    if type(cell) is str and cell.isascii() and cell.isprintable():
        return cell.strip()
    text = tidy_text(given := as_text(cell))
    if (given and not text) or (isinstance(cell, Scalar) and cell.value is None):
        raise InputError("odd")
    return text


def _name_list(cell: Any) -> Sequence[str]:
    names = [tidy_name(text) for text in as_list(cell)] if cell != "" else []
    if not all(0 < len(name) <= MAX_NAME_LENGTH for name in names):
        raise InputError("odd")
    return names


def _value(value: Any) -> str:
    """An attribute's value as JSON, or nothing for no value."""
    if type(value) is str:
        return quoted(text) if (text := tidy_text(value)) else ""
    if type(value) is int:
        return str(value)
    if not _SIMPLE.issuperset(map(type, value if type(value) is list else [value])):
        raise InputError("odd")
    return "" if value is None or (value := tidy_value(value)) is None else compact_json(value)


def _member(name: str, texts: Sequence[str]) -> list[Iterable[str]]:
    if all(texts):
        return [repeat(f'"{name}":'), map(quoted, texts), repeat(",")]
    return [[text and f'"{name}":{quoted(text)},' for text in texts]]


def _array(texts: Iterable[str]) -> str:
    return f"[{','.join(map(quoted, texts))}]"


def _object(columns: Sequence[Sequence[str]]) -> list[str]:
    members = (",".join(filter(None, row)) for row in zip(*columns, strict=True))
    return [each and f'"attributes":{{{each}}},' for each in members]
