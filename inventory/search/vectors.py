"""Keep embeddings on disk, filed by embedder and text, so that only what changed is computed again."""

import hashlib
import sqlite3
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from ..errors import ClosedInventoryWarning
from ..packed.cache import cache_folder
from .embedders import Embedder, Vectors

Progress = Callable[[Sequence[list[str]]], Iterable[list[str]]]
"""Wraps the batches that are still to be embedded, to show how far the work is."""

_BATCH = 32
_KEYS_PER_QUERY = 500


def cache_file() -> Path:
    return cache_folder() / "embeddings-v1.sqlite"


def stored_vectors(embedder: Embedder, texts: Sequence[str], progress: Progress = iter) -> Vectors:
    """One row for each text. Each batch is saved as it is done, so an interrupted run resumes."""
    keys = {
        text: hashlib.sha256(f"{embedder.id}\n{text}".encode(errors="replace")).digest() for text in texts
    }
    found: dict[bytes, bytes] = {}
    try:
        _fill(cache_file(), embedder, keys, found, progress)
    except (sqlite3.Error, OSError) as error:
        warnings.warn(
            f"Embeddings cannot be kept in {cache_file()} ({error}), so they are computed on every run. "
            "Delete that file, or set GROUNDING_CACHE to a writable folder.",
            ClosedInventoryWarning,
            stacklevel=2,
        )
        _fill(None, embedder, keys, found, progress)
    return np.frombuffer(b"".join(found[keys[text]] for text in texts), dtype="<f4").reshape(len(texts), -1)


def _fill(
    path: Path | None,
    embedder: Embedder,
    keys: dict[str, bytes],
    found: dict[bytes, bytes],
    progress: Progress,
) -> None:
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path or ":memory:", timeout=30)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
        wanted = list(keys.values())
        for start in range(0, len(wanted), _KEYS_PER_QUERY):
            chunk = wanted[start : start + _KEYS_PER_QUERY]
            marks = ",".join("?" * len(chunk))
            found.update(database.execute(f"SELECT key, vector FROM vectors WHERE key IN ({marks})", chunk))
        # Texts of like length need little padding.
        missing = sorted((text for text, key in keys.items() if key not in found), key=len)
        for batch in progress([missing[start : start + _BATCH] for start in range(0, len(missing), _BATCH)]):
            vectors = embedder.embed(batch).astype("<f4")
            rows = {keys[text]: vector.tobytes() for text, vector in zip(batch, vectors, strict=True)}
            found.update(rows)
            with database:
                database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows.items())
