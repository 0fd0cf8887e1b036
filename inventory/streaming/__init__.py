"""Read a large CSV, list or JSON Lines file a block at a time, to the same items and errors as a small one."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..files import kind_of
from ..files.headers import Columns
from ..files.rows import Table
from ..items import Item
from .blocks import Unusual, decoded_in_turn, decoded_whole
from .delimited import stream_delimited
from .lines import stream_json_lines


def stream_items(
    path: Path, columns: Columns, encoding: str | None, decimal: str | None
) -> Sequence[Item] | None:
    """None for a file that must be read whole."""
    for read in (decoded_in_turn, decoded_whole):
        blocks = partial(read, path, encoding)
        try:
            kind = kind_of(path, next(blocks(), ""))
            gathered = None
            if kind == "lines":
                gathered = stream_json_lines(str(path), blocks, columns)
            elif kind in ("delimited", "list"):
                gathered = stream_delimited(
                    Table(str(path)), blocks(), columns, decimal, is_list=kind == "list"
                )
        except Unusual:
            continue
        return gathered.items() if gathered else None
    return None
