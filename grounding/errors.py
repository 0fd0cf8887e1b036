"""Failures of a model or of the service behind it."""

from typing import Literal

from grounding._inventory import ClosedInventoryError

FailureKind = Literal["load", "auth", "quota", "not_found", "connection", "timeout", "too_long", "service"]


class ModelError(ClosedInventoryError):
    """A model could not be loaded or gave no reply."""

    def __init__(self, message: str, kind: FailureKind = "service") -> None:
        super().__init__(message)
        self.kind = kind
