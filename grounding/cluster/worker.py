"""What runs on a worker, and how values get there."""

import io
import pickle
import threading
import warnings
import zlib
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

from grounding._inventory import ClosedInventoryError, ClosedInventoryWarning, InputError, Inventory, Item
from grounding.errors import ModelError

DISTRIBUTION = "closed-inventory"
# A client frees what it shared, unless it is killed. This bounds what such clients leave behind.
_MOST_KEPT = 4

_built: dict[str, Any] = {}
_building = threading.Lock()


class Failed(NamedTuple):
    """An error as plain data. Raised, Dask would log it and send its causes, which may hold a request's key."""

    kind: str
    message: str


class Named(NamedTuple):
    """Stands for a shared value among a call's arguments."""

    name: str


@cache
def release() -> str:
    return version(DISTRIBUTION)


def pack(*values: Any) -> bytes:
    """As bytes, which the scheduler passes on unopened."""
    packed = io.BytesIO()
    _Packer(packed).dump(values)
    return zlib.compress(packed.getbuffer(), 1)


class _Packer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """An inventory travels as its records, since a worker may not reach the file or store behind it."""
        # A large one is packed as records already, and would gain only a million objects here.
        if not isinstance(value, Inventory) or not isinstance(value.items, tuple):
            return NotImplemented
        records = "\n".join(item.model_dump_json(exclude_defaults=True) for item in value)
        return _inventory_of, (records, value.ignored, value.fabricated)


def _inventory_of(records: str, ignored: Iterable[str], fabricated: Iterable[str]) -> Inventory:
    items = map(Item.model_validate_json, filter(None, records.split("\n")))
    with warnings.catch_warnings(action="ignore", category=ClosedInventoryWarning):
        return Inventory(items, ignored=ignored, fabricated=fabricated)


def perform(wanted_release: str, recipes: dict[str, bytes], call: bytes, ticket: str | None) -> Any:
    """`recipes` build the shared values that this worker still lacks. A call with a `ticket` is made at most once."""
    if release() != wanted_release:
        return Failed(
            "input", f"A worker has {DISTRIBUTION} {release()}. Install {wanted_release} there too."
        )
    try:
        shared = {name: _shared(name, recipe) for name, recipe in recipes.items()}
        if ticket and not _claim(ticket):
            return Failed("lost", "A worker was lost during the call.")
        function, *arguments = _unpack(call)
        return function(*(shared[each.name] if isinstance(each, Named) else each for each in arguments))
    except ModelError as error:
        return Failed(error.kind, str(error))
    except ClosedInventoryError as error:
        return Failed("input" if isinstance(error, InputError) else "other", f"On a worker: {error}")
    except Exception as error:
        return Failed("other", f"A worker raised {type(error).__name__}: {error}")


def forget(name: str) -> None:
    _built.pop(name, None)


def _shared(name: str, recipe: bytes) -> Any:
    with _building:
        if (built := _built.pop(name, None)) is None:
            build: Callable[..., Any]
            build, *arguments = _unpack(recipe)
            built = build(*arguments)
        _built[name] = built
        for oldest in list(_built)[:-_MOST_KEPT]:
            forget(oldest)
        return built


def _unpack(packed: bytes) -> Any:
    return pickle.loads(zlib.decompress(packed))


def _claim(ticket: str) -> bool:
    """Dask runs a lost task again unasked. The scheduler outlives the worker, and remembers the first time."""
    from distributed import Event

    started = Event(ticket)
    if started.is_set():
        return False
    started.set()
    return True
