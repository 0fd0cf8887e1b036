"""Many strings in two arrays."""

import mmap
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..errors import ClosedInventoryError
from ..lazy import Lazy

T = TypeVar("T")
Arrays = dict[str, NDArray[Any]]

BATCH = 2_000
_MOST_BYTES_IN_MEMORY = 8 << 20


def batched(things: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(things)
    while batch := list(islice(remaining, size)):
        yield batch


class Texts(Lazy[str]):
    """Each string is UTF-8 and ends with a NUL, which no item can hold."""

    def __init__(self, arrays: Arrays, mapping: mmap.mmap | None = None) -> None:
        self.arrays = {name: arrays[name] for name in ("text", "bounds")}
        self._mapping = mapping
        text, bounds = self._text, self._bounds = arrays["text"].data, arrays["bounds"].data
        super().__init__(len(bounds) - 1, lambda at: str(text[bounds[at] : bounds[at + 1] - 1], "utf-8"))

    def batches(self) -> Iterator[list[str]]:
        for start in range(0, len(self), BATCH):
            end = self._bounds[min(start + BATCH, len(self))]
            yield str(self._text[self._bounds[start] : end - 1], "utf-8").split("\0")
            if self._mapping and hasattr(mmap, "MADV_DONTNEED"):
                self._mapping.madvise(mmap.MADV_DONTNEED)  # What was read would count as our memory.

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self.batches())

    def heads(self) -> NDArray[np.uint64]:
        """The first eight bytes of each string as a number, so that they sort as the strings do."""
        text, bounds = self.arrays["text"], self.arrays["bounds"]
        heads = np.zeros(len(self), np.uint64)
        for offset in range(8):
            heads = heads << np.uint64(8) | text[np.minimum(bounds[:-1] + offset, bounds[1:] - 1)]
        return heads


class Spool:
    """Gathers strings, in a nameless temporary file once they are many."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._bounds = [np.zeros(1, np.int64)]

    def extend(self, strings: Iterable[str]) -> None:
        for batch in batched(strings):
            data = ("\0".join(batch) + "\0").encode()
            self._bounds.append(np.flatnonzero(np.frombuffer(data, np.uint8) == 0) + self._file.tell() + 1)
            try:
                self._file.write(data)
                self._file.flush()
            except OSError as error:
                raise ClosedInventoryError(
                    f"Cannot write to {tempfile.gettempdir()}: {error.strerror}. Set TMPDIR to another folder."
                ) from None

    def texts(self) -> Texts:
        bounds = np.concatenate(self._bounds)
        with self._file as file:
            file.seek(0)
            if bounds[-1] <= _MOST_BYTES_IN_MEMORY:
                return Texts({"text": np.frombuffer(file.read(), np.uint8), "bounds": bounds})
            mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return Texts({"text": np.frombuffer(mapping, np.uint8), "bounds": bounds}, mapping)


def pack(strings: Iterable[str]) -> Texts:
    spool = Spool()
    spool.extend(strings)
    return spool.texts()
