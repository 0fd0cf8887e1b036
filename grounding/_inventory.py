"""Our `inventory` package, even when the user's project has a module or Django app of that name."""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING


def _load_sibling() -> ModuleType:
    ours = Path(__file__).resolve().parent.parent / "inventory" / "__init__.py"
    try:
        found = importlib.util.find_spec("inventory")
    except ValueError:  # Already imported, and made by hand with no spec.
        found = None
    if found and found.origin and Path(found.origin).resolve() == ours:
        return importlib.import_module("inventory")
    spec = importlib.util.spec_from_file_location(__name__, ours)
    assert spec and spec.loader
    package = sys.modules[__name__] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    return package


if TYPE_CHECKING:
    from inventory import *  # noqa: F403
else:
    sys.modules[__name__] = _load_sibling()
