"""Append receipts to a file that many threads and processes may share."""

import os
import threading
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path

from grounding._inventory import ClosedInventoryError, InputError
from grounding.receipts.keys import load_private_key
from grounding.receipts.receipt import Decision, Receipt, is_torn, read_receipt

MAX_LINE = 1 << 20
_FIRST_READ = 4096
_LOCK_SECONDS = 60


class ReceiptLog:
    """Signs each decision and chains it to the one before. A receipt is on disk by the time it is returned."""

    def __init__(self, path: str | os.PathLike[str], key: str | os.PathLike[str]) -> None:
        """`key` is the path of a private key. The log is created if it is not there."""
        from filelock import FileLock

        self.path = Path(path).resolve()
        if self.path.is_dir() or not self.path.parent.is_dir():
            raise InputError(f"Cannot keep receipts in {path}. Give a file in a folder that exists.")
        self._key = load_private_key(key)
        self._public = self._key.public_key().public_bytes_raw().hex()
        # Threads queue here, since waiting on the file's lock is by polling.
        self._turn, self._lock = threading.Lock(), FileLock(f"{self.path}.lock", timeout=_LOCK_SECONDS)
        with self._lock, self.path.open("a+b", buffering=0) as file:
            self._last(file)
        _sync_folder(self.path.parent)

    def append(self, decision: Decision) -> Receipt:
        try:
            with self._turn, self._lock, self.path.open("a+b", buffering=0) as file:
                last = self._last(file)
                receipt = Receipt(
                    **decision.model_dump(),
                    number=last.number + 1 if last else 1,
                    time=datetime.now(UTC).isoformat(timespec="milliseconds"),
                    previous=last.digest if last else None,
                    key=self._public,
                ).signed(self._key)
                _write_whole(file, receipt.line)
                return receipt
        except OSError as error:
            raise ClosedInventoryError(
                f"Cannot add a receipt to {self.path}: {error.strerror or error}. The earlier receipts are intact."
            ) from error

    def _last(self, file: FileIO) -> Receipt | None:
        """The last receipt. Half of one, which no caller was ever given, is cut off first."""
        size = file.seek(0, os.SEEK_END)
        line = _line_before(file, size)
        if torn := len(line) * is_torn(line):
            line = _line_before(file, size - torn)
        last = read_receipt(line)
        if line and not last:
            raise InputError(
                f"{self.path} does not end in a receipt. Check it, or name a new file for the log."
            )
        if last and last.key != self._public:
            raise InputError(f"{self.path} is signed with another key. Use that key, or start a new log.")
        if torn:
            file.truncate(size - torn)
        elif line and not line.endswith(b"\n"):
            _write_whole(file, b"\n")
        return last


def _line_before(file: FileIO, end: int) -> bytes:
    for length in (_FIRST_READ, MAX_LINE):
        start = file.seek(max(0, end - length))
        tail = file.read(end - start)
        if (newline := tail.rfind(b"\n", 0, -1)) >= 0 or not start:
            break
    return tail[newline + 1 :]


def _write_whole(file: FileIO, data: bytes) -> None:
    if len(data) > MAX_LINE:
        raise InputError(f"The receipt would take over {MAX_LINE:,} bytes. Check the answer in parts.")
    while data:
        data = data[file.write(data) :]
    os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    """A new file's name is not on disk until its folder is."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
