"""Items, file readers, the SQL store, name resolution and search. Knows nothing of language models.

Imports inside this package are relative, so that it also loads under another name
(see `grounding._inventory`).
"""

from .errors import ClosedInventoryError, ClosedInventoryWarning, InputError
from .files import read_rows
from .files.rows import Row
from .items import Item
from .questions import Question, read_questions
from .snapshot import Inventory

__all__ = [
    "ClosedInventoryError",
    "ClosedInventoryWarning",
    "InputError",
    "Inventory",
    "Item",
    "Question",
    "Row",
    "read_questions",
    "read_rows",
]
