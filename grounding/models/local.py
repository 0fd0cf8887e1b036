"""A Hugging Face model in this process, constrained token by token through Outlines."""

import importlib.util
import threading
from typing import TYPE_CHECKING

from grounding._inventory import InputError
from grounding.models.protocol import Reply, Request, Traits

if TYPE_CHECKING:
    from grounding.models.local_engine import Engine

DEFAULT_LOCAL_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
_SMALL_PARAMETERS = 3e9


class LocalModel:
    """A model from the hub or a folder, loaded on first use, on a GPU when there is one."""

    def __init__(self, model: str = DEFAULT_LOCAL_MODEL, *, device: str | None = None) -> None:
        self.name = f"hf:{model}"
        self._source, self._device = model, device
        self._engine: Engine | None = None
        # One generation already uses every core, and the tokenizer is not thread-safe.
        self._lock = threading.RLock()

    @property
    def traits(self) -> Traits:
        return Traits(small=self._load().parameters < _SMALL_PARAMETERS)

    def complete(self, request: Request) -> Reply:
        with self._lock:
            return self._load().generate(request)

    def _load(self) -> "Engine":
        if self._engine is None:
            with self._lock:
                _require_local_extra()
                from grounding.models.local_engine import Engine

                self._engine = self._engine or Engine(self._source, self._device)
        return self._engine


def _require_local_extra() -> None:
    if missing := [
        m for m in ("torch", "transformers", "outlines", "llguidance") if not importlib.util.find_spec(m)
    ]:
        raise InputError(
            f"Local models need the `local` extra (missing: {', '.join(missing)}). In the project's folder, run "
            'pip install ".[local]". Or use a server (--model openai:NAME) or search alone (--model none).'
        )
