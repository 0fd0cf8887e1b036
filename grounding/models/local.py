"""A Hugging Face model in this process, constrained token by token through Outlines."""

import importlib.util
import threading
import time
from collections import deque
from concurrent.futures import Future
from typing import TYPE_CHECKING

from grounding._inventory import InputError
from grounding.errors import ModelError
from grounding.models.protocol import Reply, Request, Traits

if TYPE_CHECKING:
    from grounding.models.local_engine import Engine

DEFAULT_LOCAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
BATCH_SIZE = 20
_SMALL_PARAMETERS = 3e9
_MOST_NAMES_TO_SCORE = 50
_GATHERING_SECONDS = 0.1


class LocalModel:
    """A model from the hub or a folder, loaded on first use, on a GPU when there is one."""

    def __init__(self, model: str = DEFAULT_LOCAL_MODEL, *, device: str | None = None) -> None:
        self.name = f"hf:{model}"
        self._source, self._device = model, device
        self._engine: Engine | None = None
        # One generation already uses every core, and the tokenizer is not thread-safe.
        self._lock = threading.Lock()
        self._waiting: deque[tuple[Request, Future[Reply]]] = deque()

    @property
    def traits(self) -> Traits:
        return Traits(small=self._load().parameters < _SMALL_PARAMETERS)

    def complete(self, request: Request) -> Reply:
        """Requests that threads make at the same time are answered in one batch, which is much faster."""
        engine = self._load()
        if request.score_names and 0 < len(request.form.names or ()) <= _MOST_NAMES_TO_SCORE:
            with self._lock:
                return engine.generate_by_score(request)
        mine: Future[Reply] = Future()
        self._waiting.append((request, mine))
        while not mine.done():
            with self._lock:
                if not mine.done():
                    self._answer_batch(engine)
        return mine.result()

    def _answer_batch(self, engine: "Engine") -> None:
        # Callers that the last batch released need a moment to come back with their next requests.
        seen = -1
        while seen < (seen := len(self._waiting)) < BATCH_SIZE:
            time.sleep(_GATHERING_SECONDS)
        batch = [self._waiting.popleft() for _ in range(min(BATCH_SIZE, len(self._waiting)))]
        try:
            _settle(engine, batch)
        except BaseException as error:
            for _, future in batch:
                if not future.done():
                    future.set_exception(error)
            raise

    def _load(self) -> "Engine":
        if self._engine is None:
            with self._lock:
                _require_local_extra()
                from grounding.models.local_engine import Engine

                self._engine = self._engine or Engine(self._source, self._device)
        return self._engine


def _settle(engine: "Engine", batch: list[tuple[Request, Future[Reply]]]) -> None:
    try:
        for (_, future), reply in zip(batch, engine.generate([request for request, _ in batch]), strict=True):
            future.set_result(reply)
    except ModelError as error:
        if len(batch) == 1:
            batch[0][1].set_exception(error)
        else:  # One request that is too long must not fail the others.
            for each in batch:
                _settle(engine, [each])


def _require_local_extra() -> None:
    if missing := [
        m for m in ("torch", "transformers", "outlines", "llguidance") if not importlib.util.find_spec(m)
    ]:
        raise InputError(
            f"Local models need the `local` extra (missing: {', '.join(missing)}). In the project's folder, run "
            'pip install ".[local]". Or use a server (--model openai:NAME) or search alone (--model none).'
        )
