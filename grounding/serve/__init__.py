"""An OpenAI-compatible proxy that checks every answer. It needs the `serve` extra."""

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from grounding._inventory import InputError, Inventory
from grounding.extras import require_extra
from grounding.grounder import Grounder
from grounding.serve.options import read_options

if TYPE_CHECKING:
    from fastapi import FastAPI

__all__ = ["create_app"]


def create_app(
    inventory: Inventory | str | os.PathLike[str] | Callable[[], Inventory],
    upstream: str,
    *,
    grounder: Callable[[Inventory], Grounder] | None = None,
    **options: Any,
) -> "FastAPI":
    """The proxy as an ASGI app, in front of the server whose base URL is `upstream`.

    `inventory` is a file, a database URL or a function, each of which is read again now and then, or an
    `Inventory`, which never changes. `grounder` builds the `Grounder` for each version of it.
    `options` are those of `grounding serve`, such as `policy`, `where`, `api_key` and `log`.
    """
    require_extra("serve", "The proxy", "fastapi", "prometheus_client", "uvicorn")
    from grounding.serve.app import build_app

    if isinstance(inventory, str | os.PathLike):
        inventory = functools.partial(Inventory.load, inventory)
    elif not (isinstance(inventory, Inventory) or callable(inventory)):
        raise InputError(
            "create_app needs an Inventory, a file, a database URL, or a function that loads one."
        )
    build = grounder or functools.partial(Grounder, model=None)
    return build_app(inventory, build, upstream, read_options(options))
