"""Items, file readers, the SQL store, name resolution and search. Knows nothing of language models.

Imports inside this package are relative, so that it also loads under another name
(see `grounding._inventory`).
"""

from .changes import Changes, ItemChange, Version
from .check import Problem, check_inventory
from .draft import Draft
from .errors import ClosedInventoryError, ClosedInventoryWarning, InputError
from .files import read_rows
from .files.rows import Row
from .items import Item
from .questions import Question, read_questions
from .snapshot import Inventory
from .store import Store

__all__ = [
    "Changes",
    "ClosedInventoryError",
    "ClosedInventoryWarning",
    "Draft",
    "InputError",
    "Inventory",
    "Item",
    "ItemChange",
    "Problem",
    "Question",
    "Row",
    "Store",
    "Version",
    "check_inventory",
    "read_questions",
    "read_rows",
]
