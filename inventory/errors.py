"""The root of every error and warning that the toolkit raises on purpose."""


class ClosedInventoryError(Exception):
    """Something went wrong, and the message names the cause and the fix."""


class InputError(ClosedInventoryError, ValueError):
    """A file, setting or argument cannot be used as given."""


class ClosedInventoryWarning(UserWarning):
    """The work went on, but not quite as asked."""
