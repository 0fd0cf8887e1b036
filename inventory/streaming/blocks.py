"""A file's text in blocks of whole lines. Between two blocks lies one line end, which neither holds."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from ..files import is_text, read_bytes
from ..files.text import declared_encoding, decode, unix_text

# Small blocks stay in the processor's cache, and their rows are gone before the garbage collector comes.
BLOCK_BYTES = 1 << 15


class Unusual(Exception):
    """Only the whole file can say what its text is, or what is wrong with it."""


def decoded_in_turn(path: Path, encoding: str | None) -> Iterator[str]:
    try:
        with path.open("rb") as file:
            start = file.read(400)
            if not is_text(start):
                raise Unusual
            encoding = encoding or declared_encoding(start) or "utf-8"
            "a".encode(encoding)  # Refuses the codecs that are not for text.
            decoder = codecs.getincrementaldecoder(encoding)()
            held = [decoder.decode(start)]
            if not re.match(r"[\s\ufeff]*[^\s\ufeff`]", held[0]):  # It may be in a code fence.
                raise Unusual
            while data := file.read(BLOCK_BYTES):
                lines, line_end, rest = decoder.decode(data).rpartition("\n")
                if line_end:
                    yield _plain("".join([*held, lines, line_end]))[:-1]
                    held.clear()
                held.append(rest)
            yield _plain("".join(held) + decoder.decode(b"", final=True)).rstrip("\x1a")
    except (OSError, LookupError, TypeError, UnicodeError):
        raise Unusual from None


def decoded_whole(path: Path, encoding: str | None) -> Iterator[str]:
    if not is_text(data := read_bytes(path)):
        raise Unusual
    text, start = decode(data, str(path), encoding), 0
    del data
    while (end := text.find("\n", start + BLOCK_BYTES)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]


def _plain(text: str) -> str:
    if "\0" in text:
        raise Unusual
    return unix_text(text)
