"""Split the lines of a JSON or CSV log into records. A record that cannot be read costs only itself."""

import csv
import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from grounding._inventory import InputError
from grounding.logs.streams import MAX_RECORD_LENGTH, UNDECODED

Records = Iterator[tuple[int, Any]]
"""Each record's first line, with the record or with an `InputError` in its stead."""

HEAD_LINES = 30
NOT_TEXT = "this is not text in the file's encoding. Save it as UTF-8, or use --log-encoding."
_TOO_LONG = f"the record is over the limit of {MAX_RECORD_LENGTH:,} characters."
_BETWEEN_DOCUMENTS = re.compile(r"[\s,\[\]]*")
_DELIMITERS = ",;\t|"
_DECODER = json.JSONDecoder(strict=False)


def json_lines(lines: Iterator[str]) -> Records:
    for number, line in enumerate(lines, 1):
        if len(line) >= MAX_RECORD_LENGTH - 1:
            while not line.endswith(("\n", "\r")):
                line = next(lines, "\n")
            yield number, InputError(_TOO_LONG)
        elif line.strip():
            yield number, InputError(NOT_TEXT) if UNDECODED.search(line) else parsed(line)


def parsed(line: str) -> Any:
    try:
        return _DECODER.decode(line.rstrip())
    except (ValueError, RecursionError) as error:
        return InputError(f"{_fault(error)}.")


def _fault(error: Exception) -> str:
    cause = error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else "Too big or deep"
    return f"this is not JSON ({cause.removesuffix(' starting').lower()})"


def json_documents(lines: Iterator[str]) -> Records:
    """The members of an array, or documents one after another, laid out in any way."""
    buffer, at, number, ended = "", 0, 1, False
    while True:
        start = _BETWEEN_DOCUMENTS.match(buffer, at).end()  # type: ignore[union-attr]
        number, at = number + buffer.count("\n", at, start), start
        if ended and at == len(buffer):
            return
        try:
            record, end = _DECODER.raw_decode(buffer, at)
        except (ValueError, RecursionError) as error:
            if ended or len(buffer) - at > MAX_RECORD_LENGTH:
                yield number, InputError(f"{_fault(error)}, so the rest of the file was not read.")
                return
            # Doubling keeps the repeated attempts at one long record linear.
            more = take(lines, len(buffer) - at + 2**16)
            buffer, at, ended = buffer[at:] + more, 0, not more
        else:
            yield number, InputError(NOT_TEXT) if UNDECODED.search(buffer, at, end) else record
            number, at = number + buffer.count("\n", at, end), end


def take(lines: Iterator[str], length: int) -> str:
    """Lines until they pass this length, or end."""
    taken = []
    for line in lines:
        taken.append(line)
        if (length := length - len(line)) < 0:
            break
    return "".join(taken)


def find_header(head: Sequence[str], is_answer: Callable[[str], bool]) -> tuple[int, str, list[str]] | None:
    """The index, delimiter and cells of the header, which is the first widest line with an answer column."""
    for index, line in enumerate(head):
        rows = [(each, _cells(line, each)) for each in _DELIMITERS]
        if found := [(each, cells) for each, cells in rows if any(map(is_answer, cells))]:
            return index, *max(found, key=lambda pair: len(pair[1]))
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return []


def csv_rows(lines: Iterator[str], is_answer: Callable[[str], bool]) -> Records:
    head = list(islice(lines, HEAD_LINES))
    if not (found := find_header(head, is_answer)):
        if first := next(filter(str.strip, head), "").strip():
            yield 1, InputError(f"no column holds the answers in {first!r:.100}. Name it with --field.")
        return
    index, delimiter, header = found
    if repeated := next((name for name in header if name and header.count(name) > 1), None):
        yield index + 1, InputError(f"two columns are called {repeated!r}. Rename one.")
        return
    needed = next(column for column, name in enumerate(header, 1) if is_answer(name))
    # Only a header written as "id, text" shows that a space after the delimiter is not part of the answer.
    spaced = f"{delimiter} " in head[index]
    for number, row in _split(chain(head[index + 1 :], lines), index + 2, delimiter, spaced):
        if isinstance(row, InputError):
            yield number, row
        elif not any(cells := [cell.strip() for cell in row]) or cells in (header, ["```"]):
            continue
        elif any(map(UNDECODED.search, row)):
            yield number, InputError(NOT_TEXT)
        elif any(cells[len(header) :]) or len(row) < needed:
            fix = f"Quote any cell that holds {delimiter!r} or a line break."
            yield number, InputError(f"the header has {len(header)} cells, and this row {len(row)}. {fix}")
        else:
            yield number, dict(zip(header, row, strict=False))


def _split(lines: Iterable[str], number: int, delimiter: str, spaced: bool) -> Records:
    """A quote left open swallows the lines below it, so after a fault those are read again."""
    rest, again, used = iter(lines), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(rest, None)) is not None:
            used.append(line)
            yield line

    while True:
        used.clear()
        # The limit is one setting for the whole process.
        usual_limit = csv.field_size_limit(MAX_RECORD_LENGTH)
        row: list[str] | InputError | None
        try:
            row = next(csv.reader(feed(), delimiter=delimiter, skipinitialspace=spaced, strict=True), None)
        except csv.Error:
            row = InputError("a quote does not close where its cell ends. Close it, or double it.")
            again.extendleft(reversed(used[1:]))
            del used[1:]
        finally:
            csv.field_size_limit(usual_limit)
        if row is None:
            return
        yield number, row
        number += len(used)
