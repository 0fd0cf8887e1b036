"""A model whose calls are made on a Dask cluster.

Only the calls travel. Search, checks, limits and the run's folder stay in this process, so they work as ever.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from typing import Any
from urllib.parse import urlsplit

from ablations.design import ModelSpec
from grounding import InputError
from grounding.cluster import Cluster, Shared
from grounding.models import Model, Reply, Request, Traits
from grounding.models.name_trie import AllowedNames, NameTrie
from grounding.models.protocol import traits_of

_MOST_CALLS_AT_ONCE = 1024


class ClusterModel:
    """What it shares with the workers lasts until `stack` is closed."""

    def __init__(self, cluster: Cluster, stack: ExitStack, spec: ModelSpec, effort: str | None) -> None:
        self._cluster, self._stack = cluster, stack
        self._model = stack.enter_context(cluster.share(_load, spec, effort, spec.entry().identity))
        self._traits: Traits | None = None
        self._tries: dict[NameTrie, Shared[NameTrie]] = {}
        self._lock = threading.Lock()
        self.name: str = cluster.call(getattr, self._model, "name")

    @property
    def traits(self) -> Traits:
        with self._lock:
            self._traits = self._traits or self._cluster.call(traits_of, self._model)
            return self._traits

    def complete(self, request: Request) -> Reply:
        """A whole inventory's names are shared once, and not sent with each request."""
        allowed, bare = request.allowed, request.model_copy(update={"allowed": None})
        names = () if allowed is None else (self._shared(allowed.trie), allowed.without)
        return self._cluster.call_once(_complete, self._model, bare, *names)

    def _shared(self, trie: NameTrie) -> Shared[NameTrie]:
        with self._lock:
            if trie not in self._tries:
                self._tries[trie] = self._stack.enter_context(self._cluster.share(copy, trie))
            return self._tries[trie]


@contextmanager
def loaded(spec: ModelSpec, effort: str | None, cluster: Cluster | None) -> Iterator[Model | None]:
    """The model, on the cluster if there is one."""
    if cluster is None or spec.spec == "none":
        yield spec.load(effort)
        return
    _refuse_secrets(spec)
    with ExitStack() as stack:
        yield ClusterModel(cluster, stack, spec, effort)


def calls_at_once(cluster: Cluster, spec: ModelSpec) -> int:
    """Each worker takes as many as one machine would, if it has the threads."""
    usual = sum(min(threads, spec.workers) for threads in cluster.threads())
    return spec.concurrency or min(usual, _MOST_CALLS_AT_ONCE)


def _refuse_secrets(spec: ModelSpec) -> None:
    """A spec travels to the workers, so it may hold nothing like a key."""
    if not isinstance(spec.model, str):
        raise InputError(f"On a cluster, give {spec.name} as text: hf:NAME or openai:NAME.")
    url = urlsplit(spec.base_url or "")
    if "@" in url.netloc or url.query:
        raise InputError("On a cluster, a server's URL may hold no password or query. Use --key-variable.")
    if (name := spec.key_variable) and not (name.isidentifier() and name.isupper()):
        raise InputError(
            "On a cluster, the key variable is the name, in capitals, of one that the workers have."
        )


def _load(spec: ModelSpec, effort: str | None, identity: dict[str, str]) -> Model:
    if spec.entry().identity != identity:  # The run would record another server than the one it asked.
        raise InputError("OPENAI_BASE_URL is not the same as where the run began. Give --base-url.")
    model = spec.load(effort)
    assert model, "search alone is never sent to a cluster"
    return model


def _complete(model: Model, request: Request, *names: Any) -> Reply:
    return model.complete(request.model_copy(update={"allowed": AllowedNames(*names) if names else None}))
