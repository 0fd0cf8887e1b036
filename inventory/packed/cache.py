"""Keep named sets of arrays in the cache folder. Any of it may be deleted at any time."""

import os
import shutil
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..errors import ClosedInventoryWarning
from .texts import Arrays

# Raise the number whenever a part would be built differently.
_FORMAT = "indexes-v1"
_MOST_IDLE_SECONDS = 30 * 24 * 3600
_SLOW_FROM_ITEMS = 100_000
_MOST_BYTES = 10 << 30


def cache_folder() -> Path:
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("GROUNDING_CACHE") or root / "closed-inventory")


def read_part(key: str, part: str) -> Arrays | None:
    """The arrays, mapped and not read; None when they are missing or damaged."""
    folder = cache_folder() / _FORMAT / key / part
    try:
        names = (folder / "arrays.txt").read_text(encoding="ascii").split()
        arrays = {name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in names}
    except (OSError, ValueError, EOFError):
        return None
    with suppress(OSError):
        os.utime(folder.parent)
    return arrays or None


def kept_part(key: str, part: str, items: int, build: Callable[[], Arrays]) -> Arrays:
    """Read the part, or build and keep it. Of several processes that want it, one builds."""
    if arrays := read_part(key, part):
        return arrays
    from filelock import FileLock

    if items >= _SLOW_FROM_ITEMS:
        message = (
            f"Indexing {items:,} items, which takes about a minute a million. Later runs reuse the indexes."
        )
        warnings.warn(message, ClosedInventoryWarning, stacklevel=1)
    folder = cache_folder() / _FORMAT / key
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(exist_ok=True)
        with FileLock(folder / f"{part}.lock"):
            if arrays := read_part(key, part):
                return arrays
            arrays = build()
            _write(folder / part, arrays)
    except OSError as error:
        warnings.warn(
            f"Indexes cannot be kept in {folder.parent} ({error.strerror}), so they are built on every run. "
            "Set GROUNDING_CACHE to a writable folder.",
            ClosedInventoryWarning,
            stacklevel=1,
        )
        return arrays or build()
    with suppress(OSError):  # Another process may be tidying too.
        _tidy(folder)
    return read_part(key, part) or arrays


def _write(folder: Path, arrays: Arrays) -> None:
    draft = folder.with_name(f"{folder.name}.draft")
    draft.mkdir(exist_ok=True)
    try:
        for name, array in arrays.items():
            with (draft / f"{name}.npy").open("wb") as file:
                np.save(file, array, allow_pickle=False)
                file.flush()
                os.fsync(file.fileno())
        (draft / "arrays.txt").write_text(" ".join(arrays), encoding="ascii")
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _tidy(newest: Path) -> None:
    """Delete what has long been idle or does not fit. A process that has it mapped loses nothing."""
    total = 0
    for folder in sorted(newest.parent.iterdir(), key=lambda each: -each.stat().st_mtime):
        total += sum(file.stat().st_size for file in folder.glob("*/*.npy"))
        idle = time.time() - folder.stat().st_mtime
        if folder != newest and (total > _MOST_BYTES or idle > _MOST_IDLE_SECONDS):
            shutil.rmtree(folder, ignore_errors=True)
