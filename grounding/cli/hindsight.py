"""`grounding hindsight`"""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from grounding import InputError, Trace
from grounding.cli.output import BAD_INPUT, DONE, note, say_json
from grounding.hindsight import ranked_attempts


@click.command("hindsight")
@click.argument(
    "sources", metavar="FILE|RUN...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)
@click.option("--all", "every", is_flag=True, help="Also the runs whose attempts do not differ in rank.")
def command(sources: tuple[Path, ...], every: bool) -> int:
    """Print each run's attempts as one JSON line, best first and with their feedback, for fine-tuning.

    Reads the files of --trace and --escalations, and the folders of `ablate`.

    \b
    Example:
      grounding hindsight traces.jsonl > ranked.jsonl
    """
    written = broken = 0
    for place, line in _lines(sources):
        try:
            record = json.loads(line)
            stored = record["trace"] if "arm" in record else record
            ranked = ranked_attempts(Trace.model_validate(stored)) if stored is not None else None
        except (ValueError, TypeError, KeyError, RecursionError):
            broken += 1
            note(f"Skipped {place}: it is not a trace that this release can read.")
            continue
        if ranked and (every or ranked["attempts"][-1]["rank"] > 1):
            written += 1
            say_json(ranked)
    note(
        f"Runs written: {written:,}."
        + " Add --all for those with a single rank." * (not written and not every)
    )
    return BAD_INPUT if broken else DONE


def _lines(sources: tuple[Path, ...]) -> Iterator[tuple[str, bytes]]:
    for source in sources:
        if not (paths := sorted(source.glob("responses/*.jsonl")) if source.is_dir() else [source]):
            raise InputError(
                f"{source} holds no run of `ablate`. Give its --out folder, or a file of traces."
            )
        for path in paths:
            with path.open("rb") as lines:
                yield from ((f"{path}, line {n}", line) for n, line in enumerate(lines, 1) if line.strip())
