"""python -m benchmarks.scale [--names FILE] [--sizes 100,10k,100k,1M] [PART...]"""

import importlib
import json
import pkgutil
from dataclasses import asdict
from pathlib import Path

import click

from .common import Row, listed_names

PARTS = [
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if module.name != "common" and not module.name.startswith("_")
]
UNITS = {"k": 1_000, "M": 1_000_000}
COLUMNS = "{:<46} {:>5} {:>9} {:>9} {:<9} {:<26} {:>9}  {}"


def read_sizes(_context: click.Context, _option: click.Parameter, text: str) -> list[int]:
    try:
        sizes = [
            int(size[:-1]) * UNITS[size[-1]] if size[-1:] in UNITS else int(size) for size in text.split(",")
        ]
    except ValueError:
        sizes = [0]
    if min(sizes) < 1:
        raise click.BadParameter("give counts such as 100,10k,1M")
    return sorted(set(sizes))


def short(size: int | None) -> str:
    for letter, unit in reversed(UNITS.items()):
        if size and size % unit == 0:
            return f"{size // unit}{letter}"
    return str(size or "")


def figure(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def line(row: Row) -> str:
    cells = (figure(row.ours), figure(row.peer), row.unit, row.peer_name, figure(row.ratio), row.target)
    return COLUMNS.format(row.what, short(row.size), *cells).rstrip()


@click.command(help="Run us and the peers side by side, and print ratios. With no PART, run them all.")
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option(
    "--names",
    "source",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="One name a line. By default names are generated.",
)
@click.option("--sizes", default="100,10k,100k,1M", show_default=True, callback=read_sizes)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
def main(parts: tuple[str, ...], source: Path | None, sizes: list[int], as_json: bool) -> None:
    if source and (held := len(listed_names(source))) < sizes[-1]:
        raise click.UsageError(f"{source} holds {held:,} distinct names. Choose --sizes up to that.")
    if not as_json:
        click.echo(COLUMNS.format("What", "Items", "Ours", "Peer", "Unit", "Peer is", "Ours/peer", "Target"))
    for part in parts or PARTS:
        try:
            for row in importlib.import_module(f"{__package__}.{part}").run(sizes, source):
                click.echo(
                    json.dumps({"part": part, **asdict(row), "ratio": row.ratio}) if as_json else line(row)
                )
        except ModuleNotFoundError as error:
            raise click.UsageError(
                f"The part {part} needs {error.name}: pip install -e '.[benchmarks,local]'"
            ) from error


if __name__ == "__main__":
    main()
