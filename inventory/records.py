"""Turn the rows of a file, a query or a Python list into items."""

import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from .attributes import typed_attributes, yes_or_no
from .entries import Fields
from .errors import ClosedInventoryWarning, InputError
from .files.rows import Row, Table, as_text, embedded_json
from .items import Item
from .names import normalise_all

_THINGS = ("tool", "product", "item", "software", "app", "application", "service", "package", "library")
ITEM_FIELDS = {
    "name": (
        *(f"{thing} name" for thing in (*_THINGS, "display", "project", "model", "api", "function")),
        *_THINGS,
        *("names", "title", "tools", "products", "nom", "nombre", "nome", "naam", "nazwa", "名称"),
        *("produkt", "produktname", "produit", "producto", "werkzeug", "bezeichnung"),
    ),
    "id": ("identifier", *(f"{thing} id" for thing in _THINGS)),
    "aliases": (
        *("alias", "aka", "also known as", "synonyms", "other names", "alternative names", "alternate names"),
        *("alt names", "aliase"),
    ),
    "category": (
        *(f"{thing} category" for thing in _THINGS),
        *("categories", "kategorie", "categorie", "categoria"),
    ),
    "description": (
        *(f"{thing} description" for thing in (*_THINGS, "short")),
        *("desc", "summary", "what it does", "about", "purpose"),
        *("beschreibung", "descripcion", "descrizione", "descricao", "beschrijving"),
    ),
    "attributes": (),
    "versions": ("approved versions", "approved version"),
    "active": ("is active", "aktiv", "actif", "activo"),
    "retired": ("inactive", "is retired", "deprecated", "discontinued"),
    "retired_reason": ("retirement reason",),
    "replacement": ("replaced by",),
}
_STATES = {"1": True, "active": True, "0": False, "inactive": False, "retired": False}
STATUS_HEADER = re.compile(r"(?i)status|state|lifecycle")
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt):?")
_OUT_OF_USE = {"inactive", "retired", "discontinued", "deprecated"}
_COLLISIONS_SHOWN = 3


def items_of(table: Table, decimal: str | None = None) -> list[Item]:
    """The items of a table, or one error that lists every bad row."""
    drop_total(table)
    items, places = [], []
    for row, attributes in zip(table.rows, typed_attributes(table, decimal), strict=True):
        try:
            items.append(item_of(row, attributes))
            places.append(row.place)
        except (InputError, ValidationError) as error:
            table.problems.append(f"{row.place}: {explain(error)}")
    table.problems += clashes(items, places)
    table.conclude()
    ids = {spelling: item.id for item in items for spelling in item.spellings} | {i.id: i.id for i in items}
    return [
        item.model_copy(update={"replacement": ids[item.replacement]}) if item.replacement in ids else item
        for item in items
    ]


def explain(error: InputError | ValidationError) -> str:
    if isinstance(error, InputError):
        return str(error)
    return " ".join(
        f"{problem['loc'][0]}: {problem['msg'].removeprefix('Value error, ')}." for problem in error.errors()
    )


def drop_total(table: Table) -> None:
    """Leave out a last row that only sums the columns above it."""
    if table.typed or len(table.rows) < 2:
        return
    last = table.rows[-1]
    filled = [cell for cell in last.fields.values() if cell]
    if len(filled) == 1 and _TOTAL.fullmatch(str(filled[0])) and any(last.extra.values()):
        table.doubts.append(f"{last.place} looks like a total, and was left out.")
        table.rows.pop()


def item_of(row: Row, attributes: dict[str, Any]) -> Item:
    name = as_text(row.fields.get("name"))  # Not `row.text`: in YAML, null is a name here.
    if not name:
        raise InputError("the name is empty. Fill it in, or delete the row.")
    if row.value("attributes") not in (None, ""):
        given = row.value("attributes")
        given = embedded_json(given) or given if isinstance(given, str) else given
        attributes |= given if isinstance(given, dict) else {"attributes": given}
    category = row.fields.get("category")
    return Item(
        id=row.text("id"),
        name=name,
        aliases=row.texts("aliases"),
        category=", ".join(row.texts("category")) if isinstance(category, list) else row.text("category"),
        description=row.text("description"),
        attributes=attributes,
        versions=row.texts("versions"),
        active=is_active(row),
        retired_reason=row.text("retired_reason"),
        replacement=row.text("replacement"),
    )


def is_active(row: Row) -> bool:
    for field, meaning in (("active", True), ("retired", False)):
        if text := row.text(field).casefold():
            answer = True if text == field else _STATES.get(text, yes_or_no(text))
            if answer is None:
                raise InputError(f"{field} is {row.text(field)!r:.60}. Write yes or no.")
            return answer == meaning
    statuses = (cell for header, cell in row.extra.items() if STATUS_HEADER.fullmatch(header))
    return not any(str(status).casefold() in _OUT_OF_USE for status in statuses)


def clashes(items: Sequence[Fields], places: Sequence[str] | None = None) -> Iterator[str]:
    """Describe each id, name or alias that two items share."""
    ids: dict[str, int] = {}
    spellings: dict[str, int] = {}
    for index, item in enumerate(items):
        shared = [
            (text, other) for text in item.spellings if (other := spellings.setdefault(text, index)) != index
        ]
        if (other := ids.setdefault(item.id, index)) != index and not shared:
            shared = [(item.id, other)]
        for text, other in shared:
            where, there = (f"{places[index]}: ", f" ({places[other]})") if places else ("", "")
            owner = items[other]
            if text == item.name == owner.name:
                yield f"{where}{text!r} is listed twice{there}. Merge the two, or rename one."
            else:
                yield (
                    f"{where}{text!r} is {_role(text, item)} of {item.name!r} and {_role(text, owner)} of "
                    f"{owner.name!r}{there}. Keep it for one of them."
                )


def warn_of_collisions(items: Sequence[Fields]) -> None:
    owners: dict[str, dict[str, None]] = {}
    keys = iter(normalise_all([spelling for item in items for spelling in item.spellings]))
    for item in items:
        for _ in item.spellings:
            owners.setdefault(next(keys), {})[item.name] = None
    if groups := [names for key, names in owners.items() if key and len(names) > 1]:
        shown = "; ".join(" and ".join(map(repr, names)) for names in groups[:_COLLISIONS_SHOWN])
        more = f"; and {len(groups) - _COLLISIONS_SHOWN} more" if len(groups) > _COLLISIONS_SHOWN else ""
        message = f"Only exact spelling tells these items apart: {shown}{more}."
        warnings.warn(message, ClosedInventoryWarning, stacklevel=4)


def _role(text: str, item: Fields) -> str:
    return "the name" if text == item.name else "an alias" if text in item.aliases else "the id"
