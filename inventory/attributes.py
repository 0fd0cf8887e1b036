"""Give a column of text cells its type: numbers, yes/no or lists, however a locale writes them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from .errors import InputError
from .files.rows import Table, as_list, as_text, embedded_json, plain

_YES = (
    "yes y true ja j wahr oui vrai sí si verdadero sim verdadeiro sì vero waar tak prawda да истина 是 はい"
)
_NO = "no n false nein falsch non faux falso não nee onwaar nej nie fałsz нет ложь 否 いいえ"
_YES_NO = dict.fromkeys([*_YES.split(), *"x✓✔☑✅"], True) | dict.fromkeys([*_NO.split(), *"✗✘☐❌"], False)
_NO_VALUE = {"", "-", "–", "—", "?", "n/a", "#n/a", "na", "nan", "null", "tbd", "unknown"}

_CURRENCY = r"[$€£¥₹]|USD|EUR|GBP|CHF"
_AMOUNT = re.compile(
    rf"([-+−]?)({_CURRENCY})?\s?([-−]?[\d.,][\d.,\s'’]*?(?:[eE][-+]?\d\d?)?)\s?({_CURRENCY})?"
)
_DIGITS = {
    mark: re.compile(
        rf"(0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:[{group}\s'’]\d{{3}}){{1,4}}|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}|)"
        rf"(?:[{mark}](\d+))?([eE].+)?"
    )
    for mark, group in (".,", ",.")
}
_LABEL_HEADER = re.compile(
    r"(?i)(^|[\W_])(version|release|id|code|sku|ean|isbn|zip|phone|part.?(no|number))\W*$"
)
_LIST_HEADER = re.compile(r"(?i)(platform|system|tag|language|format|keyword|label|feature|region)s?$|^os$")
_MAY_BE_LIST = re.compile(r"[|;\u037e\n\[]")
_CODE = re.compile(r"0\d+|\d{16,}|\d+(\.\d\d?){2,}")
_COMPANY_SUFFIX = re.compile(r"(?i)(inc|ltd|llc|corp|co|gmbh|s\.?a)\.?")
_MAX_WORDS_IN_ENTRY = 4
_ENOUGH_TO_TYPE = 0.75


def yes_or_no(text: str) -> bool | None:
    return _YES_NO.get(text.strip().casefold().rstrip("\ufe0f"))


def check_decimal(decimal: str | None) -> None:
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark is '.' or ',', not {decimal!r}.")


def typed_attributes(table: Table, decimal: str | None) -> list[dict[str, Any]]:
    """The attributes of each row. A column gets the type that nearly all its cells fit."""
    check_decimal(decimal)
    if table.typed:
        return [
            {k: v for k, v in plain(row.extra).items() if v is not None and v != ""} for row in table.rows
        ]
    columns: dict[str, list[tuple[Any, str]]] = defaultdict(list)
    for row in table.rows:
        for header, cell in row.extra.items():
            columns[header].append((cell, row.place))
    readers = dict(column_readers(table, columns, lambda header: Column.of(columns[header]), decimal))
    return [
        {header: value for header, cell in row.extra.items() if (value := readers[header](cell)) is not None}
        for row in table.rows
    ]


def column_readers(
    table: Table, headers: Collection[str], column_of: Callable[[str], "Column"], decimal: str | None
) -> Iterator[tuple[str, Callable[[Any], Any]]]:
    """For each header, what gives a cell its type. Holds one column at a time."""
    marks = {header: _decimal_marks(header, column_of(header)) for header in headers}
    settled = {each for each in marks.values() if len(each) == 1}
    file_mark = decimal or (settled.pop() if len(settled) == 1 else None)
    for header, mark in marks.items():
        column = column_of(header)
        if len(mark) > 1:
            mark = file_mark or _assume_mark(table, header, column)
        yield header, _reader(table, header, column, mark)


@dataclass
class Column:
    texts: Counter[str]
    """The cells that say something and have no type yet."""
    place_of: Callable[[str], str]
    """Where a text first stands."""
    typed: Counter[type] = field(default_factory=Counter)
    """The types that a workbook or database gave the other cells."""

    @classmethod
    def of(cls, cells: Sequence[tuple[Any, str]]) -> "Column":
        """From each cell and its place."""
        texts = [(cell, place) for cell, place in cells if type(cell) is str]
        column = cls.of_texts(Counter(text for text, _ in texts), dict(reversed(texts)).__getitem__)
        column.typed.update(type(plain(cell)) for cell, _ in cells if type(cell) is not str)
        return column

    @classmethod
    def of_texts(cls, texts: Counter[str], place_of: Callable[[str], str]) -> "Column":
        for empty in [text for text in texts if text.strip().casefold() in _NO_VALUE]:
            del texts[empty]
        return cls(texts, place_of)

    def share(self, read: Callable[[str], Any], *types: type) -> float:
        """The share of cells that `read` understands, or that already have one of the types; 0 if too few."""
        fitting = total = self.texts.total() + sum(self.typed[each] for each in types)
        for text, count in self.texts.items():
            if read(text) is None and (fitting := fitting - count) / total < _ENOUGH_TO_TYPE:
                return 0.0
        return fitting / (total or 1)


def _reader(table: Table, header: str, column: Column, mark: str) -> Callable[[Any], Any]:
    if _LABEL_HEADER.search(header) and column.share(yes_or_no, bool) < 1:
        return lambda cell: (as_text(cell) or None) if isinstance(cell, str) else plain(cell)
    read: Callable[[str], Any]
    if mark:
        read = partial(_number, mark=mark)
    elif column.share(yes_or_no, bool) >= _ENOUGH_TO_TYPE:
        read = yes_or_no
    elif column.share(embedded_json) == 1:
        read = embedded_json
    elif separator := _list_separator(header, column.texts):
        read = partial(_entries, separator=separator)
    else:
        return lambda cell: None if cell == "" else plain(cell)
    values = {text: read(text) for text in column.texts}
    if misfits := [text for text, value in values.items() if value is None]:
        table.doubts.append(
            f"{column.place_of(misfits[0])}: {misfits[0]!r:.40} under {header!r} stays text, while most of the "
            f"column is {'numbers' if mark else 'yes or no'}."
        )
        values |= {text: text for text in misfits}
    return lambda cell: values.get(cell) if type(cell) is str else plain(cell)


def _entries(text: str, separator: str) -> list[str]:
    return list(as_list(text.replace(separator, "|")))


def _number(text: str, mark: str) -> int | float | None:
    """Leading zeros and more than 15 digits make a code, not a number."""
    amount = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", text).strip()) if len(text) < 40 else None
    digits = amount and _DIGITS[mark].fullmatch(amount[3].lstrip("-−"))
    if not amount or not digits or not (digits[1] or digits[2]):
        return None
    sign = "-" if (amount[1] + amount[3])[0] in "-−" else ""
    whole = re.sub(r"\D", "", digits[1]) or "0"
    value = float(f"{sign}{whole}.{digits[2] or 0}{digits[3] or ''}")
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _decimal_marks(header: str, column: Column) -> str:
    """The decimal marks with which the column reads best as numbers; none when it does not."""
    if _LABEL_HEADER.search(header):
        return ""
    shares = {mark: column.share(partial(_number, mark=mark), int, float) for mark in ".,"}
    best = max(*shares.values(), _ENOUGH_TO_TYPE)
    marks = "".join(mark for mark, share in shares.items() if share == best)
    if not marks or any(map(_CODE.fullmatch, column.texts)):
        return ""
    return marks if len(set(re.findall(_CURRENCY, " ".join(column.texts)))) < 2 else ""


def _assume_mark(table: Table, header: str, column: Column) -> str:
    """Take the point when nothing in the file decides, unless semicolons hint at a decimal comma."""
    for text in column.texts:
        point, comma = _number(text, "."), _number(text, ",")
        if point != comma:
            doubt = f"{column.place_of(text)}: {text!r} under {header!r} could be {point} or {comma}."
            fix = "Name the decimal mark with --decimal . or --decimal ,"
            if table.delimiter == ";":
                table.problems.append(f"{doubt} {fix}")
            elif "," in text:
                table.doubts.append(f"{doubt} It was read as {point}. {fix}")
            break
    return "."


def _list_separator(header: str, known: Collection[str]) -> str:
    """Prose has semicolons and commas too, so entries must be short, and commas need more evidence."""

    def short(entries: Collection[str]) -> bool:
        return all(len(entry.split()) <= _MAX_WORDS_IN_ENTRY and "://" not in entry for entry in entries)

    if any(len(as_list(text)) > 1 for text in filter(_MAY_BE_LIST.search, known)):
        return "|" if all(short(as_list(text)) for text in known) else ""
    parts = {part.strip() for text in known if "," in text for part in text.split(",")}
    if (
        not parts
        or not short(parts)
        or any(_COMPANY_SUFFIX.fullmatch(part) or part.isdigit() for part in parts)
    ):
        return ""
    return "," if _LIST_HEADER.search(header) or len(parts.intersection(known)) > 1 else ""
