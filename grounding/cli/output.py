"""What commands print: data on stdout, everything else on stderr, and never a raw control character."""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import click

DONE, FINDINGS, BAD_INPUT, SERVICE_FAILURE = range(4)

T = TypeVar("T")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SECONDS_BETWEEN_LOG_LINES = 10


def printable(text: str) -> str:
    """Spell out terminal escapes and direction overrides, so that they stay text."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def say(text: str = "") -> None:
    click.echo(printable(text))


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def say_json(record: object) -> None:
    """Print one line of JSON, in UTF-8 whatever the console's encoding."""
    click.echo(printable(json.dumps(record, ensure_ascii=False)).encode())


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(Text(printable(title)), overflow="fold") for title in header)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 120).print(table)


def progress(steps: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Show a bar on a terminal, and an occasional line in a log."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            yield from bar.track(steps, total=total, description=label)
        return
    shown = time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        if time.monotonic() - shown > _SECONDS_BETWEEN_LOG_LINES:
            note(f"{label}: {done}" + (f" of {total}" if total else ""))
            shown = time.monotonic()
