"""Run work on a Dask cluster, for `audit` and `ablate`. Not part of the public API."""

from grounding.cluster.client import Cluster, Lost, Shared, connect

__all__ = ["Cluster", "Lost", "Shared", "connect"]
