"""Turn a file's bytes into text, however it was saved."""

import codecs
import re

from ..errors import InputError

# UTF-32 comes first, since its little-endian mark starts like that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_FIX = "Save it as UTF-8, or name its encoding with --encoding."


def decode(data: bytes, source: str, encoding: str | None = None) -> str:
    """The text, with Unix line ends and no byte-order mark."""
    encoding = encoding or declared_encoding(data)
    try:
        text = data.decode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8, cp1250 or shift_jis.") from None
    except UnicodeDecodeError as error:
        text = "" if encoding else _western(data)
        if not text:
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{source}, line {line}: this is not {encoding or 'UTF-8'} text. {_FIX}"
            ) from None
    text = unix_text(text).rstrip("\x1a")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{source}, line {line}: a NUL character shows that this is not plain text. {_FIX}")
    # Text pasted from a chat keeps its code fence. The line ends stay, and with them the line numbers.
    fenced = re.fullmatch(r"\s*```\w*(\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] if fenced else text


def unix_text(text: str) -> str:
    text = text.replace("\ufeff", "")
    return re.sub("\r(?:\r?\n)?", "\n", text) if "\r" in text else text


def declared_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    even, odd = data[0:400:2], data[1:400:2]
    if odd.count(0) > len(odd) / 2 > even.count(0):
        return "utf-16-le"
    return "utf-16-be" if even.count(0) > len(even) / 2 > odd.count(0) else None


def _western(data: bytes) -> str:
    """The text as Windows-1252, or "" where that would garble it: any bytes at all decode to something."""
    try:
        text = data.decode("cp1252")
    except UnicodeDecodeError:
        return ""
    partly_utf8 = re.search("[ÂÃ][\xa1-\xbf]|â€", text)
    other_script = re.search("[\xc0-\xff]{4}|[\xa1-\xff]{6}|ƒ.ƒ", text)
    sign_inside_word = re.search("[A-Za-zÀ-ÿ][³¹¿¯£¥±¶¼¾ŸŽ][a-zà-ÿ]|(?<![^\\s,;])[£¯][a-zà-ÿ]{2}", text)
    return "" if partly_utf8 or other_script or sign_inside_word else text
