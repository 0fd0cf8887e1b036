from grounding._inventory import ClosedInventoryError, InputError, Inventory, Item

__all__ = ["ClosedInventoryError", "InputError", "Inventory", "Item"]
