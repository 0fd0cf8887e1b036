"""Items, file readers, the SQL store, name resolution and search. Knows nothing of language models.

Imports inside this package are relative, so that it also loads under another name (see `grounding._inventory`).
"""

from .errors import ClosedInventoryError, ClosedInventoryWarning, InputError
from .items import Item
from .snapshot import Inventory

__all__ = ["ClosedInventoryError", "ClosedInventoryWarning", "InputError", "Inventory", "Item"]
