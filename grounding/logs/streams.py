"""Find log files, and read their lines however they were saved, without holding a file in memory."""

import codecs
import gzip
import io
import os
import re
import sys
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from grounding._inventory import ClosedInventoryWarning, InputError, declared_encoding, decode

STDIN = "-"
MAX_RECORD_LENGTH = 2**24
"""In characters. A line over it arrives in pieces."""
FORMAT_BY_SUFFIX = {
    **dict.fromkeys((".md", ".markdown"), "text"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".txt", ".log"), None),
}
READ_FAULTS = (OSError, EOFError, UnicodeError, zlib.error)
"""What a damaged or unreadable file raises, at any point."""
UNDECODED = re.compile("[\udc80-\udcff]")
"""Bytes that are not text in the file's encoding. They stay in their line, so that only it is lost."""

_HEAD_BYTES = 400
_OTHER_FORMATS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-", b"SQLite format", b"PAR1", b"\xfd7zXZ")


def log_suffix(path: str | os.PathLike[str]) -> str | None:
    """The suffix that tells the format, also in a rotated name such as chat.jsonl.2.gz."""
    suffix = Path(re.sub(r"(?:[.-]\d[\d-]*)?(?:\.gz)?$", "", Path(path).name.lower())).suffix
    return suffix if suffix in FORMAT_BY_SUFFIX else None


def log_files(paths: Iterable[str]) -> Iterator[str]:
    """The paths, with each folder replaced by the logs in it, in a fixed order."""
    for path in paths:
        if path == STDIN or not Path(path).is_dir():
            yield path
            continue
        others, example = 0, ""
        for folder, folders, files in os.walk(path, onerror=_raise):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for name in sorted(name for name in files if not name.startswith(".")):
                if log_suffix(name):
                    yield str(Path(folder, name))
                else:
                    others, example = others + 1, example or name
        if others:
            message = f"{path}: files with no log's suffix were passed over ({others:,}, such as {example})."
            warnings.warn(message, ClosedInventoryWarning, stacklevel=2)


def _raise(error: OSError) -> None:
    raise error


def check_encoding(encoding: str | None) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding or "utf-8")
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8, cp1250 or shift_jis.") from None


@contextmanager
def open_lines(path: str, encoding: str | None) -> Iterator[Iterator[str]]:
    """A file's lines with their own line ends, which offsets count."""
    with ExitStack() as stack:
        source = sys.stdin.buffer if path == STDIN else stack.enter_context(Path(path).open("rb"))
        head, stream = _peek(source)
        if head.startswith(b"\x1f\x8b"):
            head, stream = _peek(stack.enter_context(gzip.open(stream)))
        if head.startswith(_OTHER_FORMATS):
            raise OSError("it is not a text file; save it as CSV or JSON Lines")
        declared = declared_encoding(head)
        text = io.TextIOWrapper(stream, declared or encoding or "utf-8", "surrogateescape", newline="")
        yield _lines(stack.enter_context(text), guess=not (encoding or declared))


def _lines(text: io.TextIOWrapper, *, guess: bool) -> Iterator[str]:
    while line := text.readline(MAX_RECORD_LENGTH):
        # Joined files have a byte-order mark at each seam, and DOS ends a file with Ctrl-Z.
        line = line.removeprefix(codecs.BOM_UTF8.decode()).rstrip("\x1a")
        yield _as_western(line) if guess and UNDECODED.search(line) else line


def _as_western(line: str) -> str:
    body = line.rstrip("\r\n")
    try:
        return decode(body.encode(errors="surrogateescape"), "") + line[len(body) :]
    except InputError:
        return line


def _peek(source: Any) -> tuple[bytes, io.BufferedReader]:
    """The first bytes of a stream, and the whole stream again. A pipe cannot be rewound."""
    head = source.read(_HEAD_BYTES)
    return head, io.BufferedReader(_Rejoined(head, source))


class _Rejoined(io.RawIOBase):
    def __init__(self, head: bytes, rest: io.BufferedIOBase) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto1(buffer)
