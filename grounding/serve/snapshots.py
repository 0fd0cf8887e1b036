"""Keep a `Grounder` for the newest good version of the inventory."""

import logging
import threading
import time
from collections.abc import Callable

from grounding._inventory import ClosedInventoryError, InputError, Inventory
from grounding.grounder import Grounder
from grounding.serve.metrics import Metrics
from grounding.serve.options import Options
from grounding.serve.wire import ApiError, Json

_log = logging.getLogger("grounding.serve")
# A large inventory is read less often, so that reading takes at most a tenth of the time.
_REST = 9


class Snapshots:
    """A request keeps the grounder that it started with. Reading and indexing happen on a thread."""

    def __init__(
        self,
        source: Inventory | Callable[[], Inventory],
        build: Callable[[Inventory], Grounder],
        options: Options,
        metrics: Metrics,
    ) -> None:
        self._build, self._options, self._metrics = build, options, metrics
        self._load = source if callable(source) and options.reload_every else None
        self._adopt(source() if callable(source) else source)
        self._confirmed = time.monotonic()
        self._problem: str | None = None
        self._thread: threading.Thread | None = None
        self._stopping = threading.Event()
        metrics.age.set_function(lambda: self._age)

    def current(self) -> Grounder:
        self.start()  # An app that is mounted in another gets no start-up event.
        if self._expired:
            message = f"The inventory could not be read for over {self._options.max_stale:g} s. See /health."
            raise ApiError(503, message, "inventory_expired")
        return self._grounder

    def health(self) -> Json:
        self.start()
        return {
            "status": "expired" if self._expired else "stale" if self._problem else "ok",
            "policy": self._options.policy,
            "inventory": self._grounder.inventory.digest,
            "items": self._items,
            "age_seconds": round(self._age, 1),
            "max_stale_seconds": self._options.max_stale,
            "problem": self._problem,
        }

    def start(self) -> None:
        if self._load and not self._thread:
            self._stopping = threading.Event()
            # A daemon, so that a database that hangs cannot hold up the exit.
            self._thread = threading.Thread(
                target=self._watch, args=(self._load, self._stopping), daemon=True
            )
            self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread = None

    @property
    def _age(self) -> float:
        return time.monotonic() - self._confirmed if self._load else 0.0

    @property
    def _expired(self) -> bool:
        """Observing blocks nothing, so it goes on with what it has."""
        return self._age > self._options.max_stale and not self._options.observes

    def _watch(self, load: Callable[[], Inventory], stopping: threading.Event) -> None:
        pause = self._options.reload_every
        while not stopping.wait(pause):
            started = time.thread_time()
            self._metrics.reloads.labels(self._reload(load)).inc()
            rest = min(_REST * (time.thread_time() - started), self._options.max_stale / 4)
            pause = max(self._options.reload_every, rest)

    def _reload(self, load: Callable[[], Inventory]) -> str:
        try:
            inventory = load()
            if changed := inventory.digest != self._grounder.inventory.digest:
                self._adopt(inventory)
                _log.info("Loaded the inventory %s. Active items: %d.", inventory.digest[:12], self._items)
        except Exception as error:  # The thread must outlive whatever a user's own loader raises.
            # Only our own messages are known to leave passwords out.
            problem = str(error) if isinstance(error, ClosedInventoryError) else type(error).__name__
            if problem != self._problem:
                _log.warning("Keeping the last good inventory. %s", problem)
            self._problem = problem
            return "failed"
        self._confirmed, self._problem = time.monotonic(), None
        return "changed" if changed else "unchanged"

    def _adopt(self, inventory: Inventory) -> None:
        if not (items := len(inventory.eligible())):
            raise InputError("The inventory is empty: it has no active items. Add some.")
        grounder = self._build(inventory)
        # Try the terms on it, and load the detector and the indexes before any request waits for them.
        inventory.names.suggest("any name")
        screening = grounder.screen("Which one?", **self._options.terms)
        screening.check({"role": "assistant", "content": "Any one.", "tool_calls": [{"name": ""}]})
        if not self._options.observes:
            screening.without_asking()
        self._grounder, self._items = grounder, items
        self._metrics.items.set(items)
