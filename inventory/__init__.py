"""Items, file readers, the SQL store, name resolution and search. Knows nothing of language models.

Imports inside this package are relative, so that it also loads under another name
(see `grounding._inventory`).
"""

from .changes import Changes, ItemChange, Version
from .check import Problem, check_inventory
from .draft import Draft
from .entries import Fields
from .errors import ClosedInventoryError, ClosedInventoryWarning, InputError
from .files import read_rows
from .files.delimited import FORMULA_START
from .files.headers import header_key
from .files.rows import Row, refuse
from .files.text import declared_encoding, decode
from .items import Item
from .names import VERSION, NameIndex, normalise, split_version
from .questions import Question, read_questions
from .requirements import Requirement, Where, exclusion, parse_requirements
from .search.embedders import DEFAULT_EMBEDDER, Embedder, EmbedderError
from .search.lexical import keywords
from .search.ranking import MAX_QUESTION_LENGTH, Hit, Prefer, Ranking, Search
from .search.vectors import Progress
from .snapshot import Inventory
from .store import Store

__all__ = [
    "DEFAULT_EMBEDDER",
    "FORMULA_START",
    "MAX_QUESTION_LENGTH",
    "VERSION",
    "Changes",
    "ClosedInventoryError",
    "ClosedInventoryWarning",
    "Draft",
    "Embedder",
    "EmbedderError",
    "Fields",
    "Hit",
    "InputError",
    "Inventory",
    "Item",
    "ItemChange",
    "NameIndex",
    "Prefer",
    "Problem",
    "Progress",
    "Question",
    "Ranking",
    "Requirement",
    "Row",
    "Search",
    "Store",
    "Version",
    "Where",
    "check_inventory",
    "declared_encoding",
    "decode",
    "exclusion",
    "header_key",
    "keywords",
    "normalise",
    "parse_requirements",
    "read_questions",
    "read_rows",
    "refuse",
    "split_version",
]
