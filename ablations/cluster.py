"""A model whose calls are made on a Dask cluster.

Only the calls travel. Search, checks, limits and the run's folder stay in this process, so they work as ever.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ablations.design import ModelSpec
from grounding import InputError
from grounding.cluster import Cluster, Shared
from grounding.models import Model, Reply, Request, Traits
from grounding.models.protocol import traits_of

_MOST_CALLS_AT_ONCE = 1024


@dataclass
class ClusterModel:
    name: str
    cluster: Cluster
    shared: Shared[Model]
    _traits: Traits | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def traits(self) -> Traits:
        with self._lock:
            self._traits = self._traits or self.cluster.call(self.shared, traits_of)
            return self._traits

    def complete(self, request: Request) -> Reply:
        return self.cluster.call_once(self.shared, _complete, request)


@contextmanager
def loaded(spec: ModelSpec, effort: str | None, cluster: Cluster | None) -> Iterator[Model | None]:
    """The model, on the cluster if there is one."""
    if cluster is None or spec.spec == "none":
        yield spec.load(effort)
        return
    _refuse_secrets(spec)
    with cluster.share(_load, spec, effort, spec.entry().identity) as shared:
        yield ClusterModel(cluster.call(shared, getattr, "name"), cluster, shared)


def calls_at_once(cluster: Cluster, spec: ModelSpec) -> int:
    """Each worker takes as many as one machine would, if it has the threads."""
    usual = sum(min(threads, spec.workers) for threads in cluster.threads())
    return spec.concurrency or min(usual, _MOST_CALLS_AT_ONCE)


def _refuse_secrets(spec: ModelSpec) -> None:
    """A spec travels to the workers, so it may hold nothing like a key."""
    if not isinstance(spec.model, str):
        raise InputError(f"On a cluster, give {spec.name} as text: hf:NAME or openai:NAME.")
    urls = spec.base_url or "", spec.model.partition("@")[2]
    if any("@" in urlsplit(url).netloc or urlsplit(url).query for url in urls):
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


def _complete(model: Model, request: Request) -> Reply:
    return model.complete(request)
