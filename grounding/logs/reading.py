"""Read the answers in files, folders and standard input, one at a time."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal

from grounding._inventory import InputError, header_key
from grounding.audit.auditor import MAX_ANSWER_LENGTH
from grounding.logs import records, streams
from grounding.logs.entries import Answer, Skipped
from grounding.logs.shapes import ANSWER_FIELDS, answers_in, id_of, whole_characters

_Path = str | os.PathLike[str]
_RECORD_START = re.compile(r'\s?\{\s*"')
_ARRAY_START = re.compile(r'\[\s*(?:[{"\]]|$)')
# A comment, or the code fence of text pasted from a chat. One with a brace may hide a record.
_ASIDE = re.compile(r"(?:```|#|//)[^{]*")
_SNIFFED_LINES = 3
_MOST_HEADER_WORDS = 3


def read_answers(
    paths: _Path | Iterable[_Path],
    *,
    field: str | None = None,
    format: Literal["text", "json", "csv"] | None = None,
    encoding: str | None = None,
) -> Iterator[Answer | Skipped]:
    """Stream the answers in files and folders; "-" is standard input. What cannot be read is `Skipped`.

    `field` names the answer's field, column or dotted path. `format` overrides suffixes and guesses.
    """
    given = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if missing := [path for path in given if path != streams.STDIN and not Path(path).exists()]:
        raise InputError(f"There is no file or folder {', '.join(map(repr, missing))}.")
    streams.check_encoding(encoding)
    return chain.from_iterable(_read(path, field, format, encoding) for path in streams.log_files(given))


def _read(
    path: str, field: str | None, format: str | None, encoding: str | None
) -> Iterator[Answer | Skipped]:
    file = "stdin" if path == streams.STDIN else whole_characters(path)
    keys = set(map(header_key, [field] if field else ANSWER_FIELDS))

    def is_answer(header: str) -> bool:
        return header_key(header) in keys

    number = 0
    try:
        with streams.open_lines(path, encoding) as rest:
            head = _head(rest)
            lines = chain(head, rest)
            format = format or streams.FORMAT_BY_SUFFIX.get(streams.log_suffix(path) or "")
            format = format or _guess_format(list(filter(str.strip, head)), field, is_answer)
            if format == "text":
                yield from _whole_file(lines, file)
                return
            found = records.csv_rows(lines, is_answer) if format == "csv" else _json_records(lines)
            for number, record in found:
                yield from _entries(record, field, file, number)
    except streams.READ_FAULTS as error:
        cause = getattr(error, "strerror", None) or error
        yield Skipped(f"cannot be read{f' past line {number}' if number else ''}: {cause}.", file=file)


def _head(lines: Iterator[str]) -> list[str]:
    head: list[str] = []
    for line in islice(lines, records.HEAD_LINES):
        head.append(line)
        if sum(bool(each.strip()) for each in head) == _SNIFFED_LINES:
            break
    return head


def _json_records(lines: Iterator[str]) -> records.Records:
    rest = ("\n" if _ASIDE.fullmatch(line) else line for line in lines)
    head = _head(rest)
    split = records.json_lines if _is_by_line(list(filter(str.strip, head))) else records.json_documents
    return split(chain(head, rest))


def _is_by_line(head: Sequence[str]) -> bool:
    """Whether this is JSON Lines, of which the first may be broken, rather than JSON laid out freely."""
    first = head[0].strip() if head else ""
    if first == "{" or _ARRAY_START.match(first):
        return False
    opens_a_document = first.startswith("{") and not isinstance(records.parsed(first), dict)
    return not opens_a_document or any(line.startswith("{") for line in head[1:])


def _guess_format(head: Sequence[str], field: str | None, is_answer: Callable[[str], bool]) -> str:
    """An answer may itself be JSON or hold commas, so only clear signs make a log of it."""
    if sum(bool(_RECORD_START.match(line)) for line in head) > 1:
        return "json"
    start = "".join(head)
    if re.match(r'\s*\[?\s*\{\s*"', start):
        keys = re.findall(r'"(\w+)"\s*:', start)
        if field or any(is_answer(key) or key in ("choices", "messages", "object", "id") for key in keys):
            return "json"
    elif header := records.find_header(head[:1], is_answer):
        _, delimiter, cells = header
        plain = all(len(cell.split()) <= _MOST_HEADER_WORDS for cell in cells)
        if field or (len(cells) > 1 and plain and delimiter != "|"):
            return "csv"
    return "json" if field else "text"


def _whole_file(lines: Iterator[str], file: str) -> Iterator[Answer | Skipped]:
    text = records.take(lines, MAX_ANSWER_LENGTH)
    if len(text) > MAX_ANSWER_LENGTH:
        reason = f"a text file is one answer, of at most {MAX_ANSWER_LENGTH:,} characters. For a log, use --format."
        yield Skipped(reason, file=file)
    elif "\0" in text or streams.UNDECODED.search(text):
        yield Skipped(records.NOT_TEXT, file=file)
    else:
        yield Answer(file, text, file=file) if text.strip() else Skipped("it is empty.", False, file=file)


def _entries(record: Any, field: str | None, file: str, line: int) -> Iterator[Answer | Skipped]:
    # A page of OpenAI's list of stored completions.
    if isinstance(record, dict) and record.get("object") == "list" and isinstance(record.get("data"), list):
        for each in record["data"]:
            yield from _entries(each, field, file, line)
        return
    try:
        if isinstance(record, InputError):
            raise record
        found = answers_in(record, field)
    except InputError as error:
        yield Skipped(whole_characters(str(error)), file=file, line=line)
        return
    if not found:
        yield Skipped("the record holds no answer.", False, file=file, line=line)
    id = id_of(record)
    for text, question in found:
        yield Answer(f"{file}:{line}" if id is None else id, text, question, record, file=file, line=line)
