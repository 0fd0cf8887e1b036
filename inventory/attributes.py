"""Give a column of text cells its type: numbers, yes/no or lists, however a locale writes them."""

import re
import warnings
from collections.abc import Callable, Collection
from typing import Any

from .errors import ClosedInventoryWarning, InputError
from .files.rows import Scalar, Table, as_list, as_text, embedded_json, plain

_YES = (
    "yes y true ja j wahr oui vrai sí si verdadero sim verdadeiro sì vero waar tak prawda да истина 是 はい"
)
_NO = "no n false nein falsch non faux falso não nee onwaar nej nie fałsz нет ложь 否 いいえ"
_YES_NO = dict.fromkeys([*_YES.split(), *"x✓✔☑✅"], True) | dict.fromkeys([*_NO.split(), *"✗✘☐❌"], False)
_NO_VALUE = {"-", "–", "—", "?", "n/a", "#n/a", "na", "nan", "null", "tbd", "unknown"}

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
    r"(?i)version|release|(^|[\W_])(id|code|sku|ean|isbn|zip|phone|part.?(no|number))\b"
)
_LIST_HEADER = re.compile(r"(?i)(platform|system|tag|language|format|keyword|label|feature|region)s?$|^os$")
_COMPANY_SUFFIX = re.compile(r"(?i)(inc|ltd|llc|corp|co|gmbh|s\.?a)\.?")
_MAX_WORDS_IN_ENTRY = 4


def yes_or_no(text: str) -> bool | None:
    return _YES_NO.get(text.casefold().rstrip("\ufe0f"))


def typed_attributes(table: Table, decimal: str | None) -> list[dict[str, Any]]:
    """The attributes of each row. A column gets a type only when all its cells fit it."""
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    if table.typed:
        return [
            {k: v for k, v in plain(row.extra).items() if v is not None and v != ""} for row in table.rows
        ]
    # Each column's distinct texts, and where each first stands.
    texts: dict[str, dict[str, str]] = {}
    for row in table.rows:
        for header, cell in row.extra.items():
            if cell and not isinstance(cell, Scalar):
                texts.setdefault(header, {}).setdefault(cell, row.place)
    marks = {header: _decimal_marks(header, column) for header, column in texts.items()}
    settled = {each for each in marks.values() if len(each) == 1}
    file_mark = decimal or (settled.pop() if len(settled) == 1 else None)
    values = {}
    for header, column in texts.items():
        mark = marks[header]
        if len(mark) > 1:
            mark = file_mark or _assume_mark(table, header, column)
        read = _reader(header, column, mark)
        values[header] = {text: read(as_text(text)) for text in column}
    return [
        {
            header: value
            for header, cell in row.extra.items()
            if cell
            and (value := cell.value if isinstance(cell, Scalar) else values[header][cell]) is not None
        }
        for row in table.rows
    ]


def _known(column: Collection[str]) -> list[str]:
    return [text for text in column if text.casefold() not in _NO_VALUE]


def _reader(header: str, column: Collection[str], mark: str) -> Callable[[str], Any]:
    known = _known(column)
    if mark:
        return lambda text: _number(text, mark)
    if known and all(yes_or_no(text) is not None for text in known):
        return yes_or_no
    if known and all(isinstance(embedded_json(text), list) for text in known):
        return embedded_json
    if separator := _list_separator(header, known):
        return lambda text: list(as_list(text.replace(separator, "|"))) if _known([text]) else None
    return str


def _number(text: str, mark: str) -> int | float | None:
    """Leading zeros and more than 15 digits make a code, not a number."""
    amount = _AMOUNT.fullmatch(text) if len(text) < 40 else None
    digits = amount and _DIGITS[mark].fullmatch(amount[3].lstrip("-−"))
    if not amount or not digits or not (digits[1] or digits[2]):
        return None
    sign = "-" if (amount[1] + amount[3])[0] in "-−" else ""
    whole = re.sub(r"\D", "", digits[1]) or "0"
    value = float(f"{sign}{whole}.{digits[2] or 0}{digits[3] or ''}")
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _decimal_marks(header: str, column: Collection[str]) -> str:
    """The decimal marks with which the whole column reads as numbers."""
    known = _known(column)
    if not known or _LABEL_HEADER.search(header):
        return ""
    marks = "".join(mark for mark in ".," if all(_number(text, mark) is not None for text in known))
    return marks if marks and len(set(re.findall(_CURRENCY, " ".join(known)))) <= 1 else ""


def _assume_mark(table: Table, header: str, column: dict[str, str]) -> str:
    """Take the point when nothing in the file decides, unless semicolons hint at a decimal comma."""
    for text, place in column.items():
        point, comma = _number(text, "."), _number(text, ",")
        if point != comma:
            doubt = f"{place}: {text!r} under {header!r} could be {point} or {comma}."
            fix = "Name the decimal mark with --decimal . or --decimal ,"
            if table.delimiter == ";":
                table.problems.append(f"{doubt} {fix}")
            elif "," in text:
                message = f"{table.source}, {doubt} It was read as {point}. {fix}"
                warnings.warn(message, ClosedInventoryWarning, stacklevel=2)
            break
    return "."


def _list_separator(header: str, known: Collection[str]) -> str:
    """Prose has semicolons and commas too, so entries must be short, and commas need more evidence."""

    def short(entries: Collection[str]) -> bool:
        return all(len(entry.split()) <= _MAX_WORDS_IN_ENTRY and "://" not in entry for entry in entries)

    entries = [as_list(text) for text in known]
    if any(len(each) > 1 for each in entries):
        return "|" if all(map(short, entries)) else ""
    parts = {part.strip() for text in known if "," in text for part in text.split(",")}
    if (
        not parts
        or not short(parts)
        or any(_COMPANY_SUFFIX.fullmatch(part) or part.isdigit() for part in parts)
    ):
        return ""
    return "," if _LIST_HEADER.search(header) or len(parts.intersection(known)) > 1 else ""
