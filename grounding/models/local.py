"""A Hugging Face model in this process, constrained token by token through Outlines."""

import ctypes
import sys
import threading
import time
from collections import deque
from concurrent.futures import Future
from typing import TYPE_CHECKING

from grounding.extras import require_extra
from grounding.models.protocol import Reply, Request, Traits

if TYPE_CHECKING:
    from grounding.models.local_engine import Engine, Job

DEFAULT_LOCAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
BATCH_SIZE = 20
_SMALL_PARAMETERS = 3e9
_GATHERING_SECONDS = 0.1
_LIBRARIES = ("torch", "transformers", "outlines", "llguidance")
_WITHOUT_THEM = "Or use a server (--model openai:NAME) or search alone (--model none)."


class LocalModel:
    """A model from the hub or a folder, loaded on first use, on a GPU when there is one."""

    def __init__(self, model: str = DEFAULT_LOCAL_MODEL, *, device: str | None = None) -> None:
        self.name = f"hf:{model}"
        self._source, self._device = model, device
        self._engine: Engine | None = None
        # One generation already uses every core, and the tokenizer is not thread-safe.
        self._lock = threading.Lock()
        self._waiting: deque[tuple[Job, Future[None]]] = deque()

    @property
    def traits(self) -> Traits:
        return Traits(small=self._load().parameters < _SMALL_PARAMETERS, concurrency=BATCH_SIZE)

    def complete(self, request: Request) -> Reply:
        """Requests that threads make at the same time are answered in one batch, which is much faster."""
        engine = self._load()
        with self._lock:
            job = engine.begin(request)
            if job.row.finish:
                return engine.reply(job)
            mine: Future[None] = Future()
            self._waiting.append((job, mine))
        # Callers that the last batch released need a moment to come back with their next requests.
        seen = -1
        while not mine.done() and seen < (seen := len(self._waiting)) < BATCH_SIZE:
            time.sleep(_GATHERING_SECONDS)
            with self._lock:  # Waits for a request that is being begun.
                pass
        while not mine.done():
            with self._lock:
                if not mine.done():
                    self._answer_batch(engine)
        mine.result()
        return engine.reply(job)

    def _answer_batch(self, engine: "Engine") -> None:
        batch = [self._waiting.popleft() for _ in range(min(BATCH_SIZE, len(self._waiting)))]
        try:
            engine.generate([job for job, _ in batch])
        except BaseException as error:
            for _, future in batch:
                future.set_exception(error)
            raise
        for _, future in batch:
            future.set_result(None)
        if len(batch) > 1:
            _return_freed_memory()

    def _load(self) -> "Engine":
        if self._engine is None:
            with self._lock:
                require_extra("local", "A local model", *_LIBRARIES, otherwise=_WITHOUT_THEM)
                from grounding.models.local_engine import Engine

                self._engine = self._engine or Engine(self._source, self._device)
        return self._engine


def _return_freed_memory() -> None:
    """glibc keeps what each thread has freed, which over a long run adds up to gigabytes."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
