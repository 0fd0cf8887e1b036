"""Our side of a Dask cluster: connect, share a value, make calls on it, and say what went wrong."""

import logging
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from itertools import count
from typing import Any, Generic, TypeVar, cast
from urllib.parse import urlsplit
from uuid import uuid4

from grounding._inventory import ClosedInventoryError, InputError
from grounding.cluster import worker
from grounding.errors import FailureKind, ModelError
from grounding.extras import require_extra

S = TypeVar("S")
T = TypeVar("T")
_POLL_SECONDS = 1.0
_MOST_BYTES_INLINE = 20_000


class Lost(ClosedInventoryError):
    """A worker died during a call, which may or may not have been made."""


@dataclass(frozen=True)
class Shared(Generic[S]):
    """A value that each worker builds once, when it first needs it."""

    name: str
    recipe: Any
    """Bytes, or a future of them."""


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    """Dask's own configuration supplies the certificates for tls://, and how long to wait."""
    _check_address(address)
    require_extra("cluster", "A cluster", "dask", "distributed")
    import dask.config
    import dask.utils
    import distributed

    patience = dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    try:
        client = distributed.Client(address, timeout=patience, set_as_default=False)
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        raise ClosedInventoryError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Start one with `dask scheduler`."
        ) from None
    try:
        cluster = Cluster(client, address, patience)
        cluster.check()
        yield cluster
    finally:
        _close(client)


def _close(client: Any) -> None:
    """A client that is trying to reconnect logs a traceback when it is closed. Our own error says it all."""
    log, quiet = logging.getLogger("distributed.client"), lambda record: False
    log.addFilter(quiet)
    try:
        client.close()
    finally:
        log.removeFilter(quiet)


def _check_address(address: str) -> None:
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        usable = parts.scheme in ("tcp", "tls") and parts.hostname and parts.port and not parts.username
    except (TypeError, ValueError):
        usable = False
    if not usable:
        raise InputError("A cluster is the address of a Dask scheduler, such as tcp://scheduler:8786.")


class Cluster:
    """Safe to share between threads."""

    def __init__(self, client: Any, address: str, patience: float) -> None:
        self._client, self._address, self._patience = client, address, patience
        self._group, self._numbers = f"grounding-{uuid4().hex}", count()
        self._empty_since: float | None = None

    def check(self) -> None:
        """Without our package, a scheduler or worker could not even read the task that would say so."""
        self.threads()
        with self._reaching():
            found = self._client.run(version, worker.DISTRIBUTION, on_error="return")
            try:
                self._client.run_on_scheduler(version, worker.DISTRIBUTION)
            except ImportError as error:
                found[self._address] = error
        if lacking := sorted(place for place, answer in found.items() if isinstance(answer, ImportError)):
            raise InputError(
                f"{worker.DISTRIBUTION} is not installed at {lacking[0]}. The scheduler and every worker need it."
            )

    def threads(self) -> list[int]:
        """Of each worker. Waits for the first, since a cluster may be starting or replacing its workers."""
        while True:
            with self._reaching():
                threads = list(self._client.nthreads().values())
            if threads:
                self._empty_since = None
                return threads
            since = self._empty_since = self._empty_since or time.monotonic()
            if time.monotonic() - since > self._patience:
                raise ClosedInventoryError(
                    f"The cluster at {self._address} has had no workers for {self._patience:g} s. "
                    f"Start some with `dask worker {self._address}`."
                )
            time.sleep(_POLL_SECONDS / 5)

    @contextmanager
    def share(self, build: Callable[..., S], *arguments: Any) -> Iterator[Shared[S]]:
        name, recipe = f"shared-{uuid4().hex}", worker.pack(build, *arguments)
        if len(recipe) > _MOST_BYTES_INLINE:
            # As a task, because scattered data is gone for good when the workers that hold it die.
            with self._reaching(), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                recipe = self._client.submit(bytes, recipe, key=f"recipe-{name}")
        try:
            yield Shared(name, recipe)
        finally:
            with suppress(ClosedInventoryError), self._reaching():
                self._client.run(worker.forget, name, on_error="ignore")

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """On a worker, and again on another if that one dies. A `Shared` argument stands for its value."""
        return cast(T, self._result(self._submit(function, arguments)))

    def call_once(self, function: Callable[..., T], *arguments: Any) -> T:
        """For a call that costs money: raises `Lost` where `call` would repeat it."""
        from distributed import Event

        ticket = uuid4().hex
        try:
            return cast(T, self._result(self._submit(function, arguments, ticket)))
        finally:
            with suppress(ClosedInventoryError), self._reaching():
                Event(ticket, self._client).clear()

    def map(self, function: Callable[[S, Any], T], shared: Shared[S], inputs: Iterable[Any]) -> Iterator[T]:
        """`call` on each input, in order. Only three for each thread of the cluster are read ahead."""
        pending: deque[Any] = deque()
        ahead, counted = 0, -_POLL_SECONDS
        for each in inputs:
            if time.monotonic() - counted >= _POLL_SECONDS:  # Workers come and go.
                ahead, counted = 3 * sum(self.threads()), time.monotonic()
            pending.append(self._submit(function, (shared, each)))
            while len(pending) >= ahead:
                yield self._result(pending.popleft())
        while pending:
            yield self._result(pending.popleft())

    def _submit(
        self, function: Callable[..., Any], arguments: Sequence[Any], ticket: str | None = None
    ) -> Any:
        recipes = {each.name: each.recipe for each in arguments if isinstance(each, Shared)}
        sent = (worker.Named(each.name) if isinstance(each, Shared) else each for each in arguments)
        task = worker.release(), recipes, worker.pack(function, *sent), ticket
        with self._reaching():
            # Dask spreads a large group of like keys over all workers, and not only those with the recipe.
            return self._client.submit(worker.perform, *task, key=(self._group, next(self._numbers)))

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            while True:
                with self._reaching(), suppress(TimeoutError):
                    result = future.result(_POLL_SECONDS)
                    break
                self.threads()  # With none left, Dask would wait for ever.
        except KilledWorker:
            raise ClosedInventoryError(
                "Several workers died on the same task, perhaps for lack of memory. Raise their --memory-limit."
            ) from None
        if not isinstance(result, worker.Failed):
            return result
        if ours := {"input": InputError, "lost": Lost, "other": ClosedInventoryError}.get(result.kind):
            raise ours(result.message)
        raise ModelError(result.message, cast(FailureKind, result.kind))

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        from distributed.client import ClosedClientError

        gone = ClosedInventoryError(f"The connection to the Dask scheduler at {self._address} was lost.")
        if self._client.status != "running":
            raise gone
        try:
            yield
        except (OSError, CancelledError, ClosedClientError):
            raise gone from None
