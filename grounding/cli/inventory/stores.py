"""What the commands that work on a store share: their options, and how they print changes."""

import json
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import click

from grounding._inventory import Changes, ItemChange, Store
from grounding.cli.output import say, say_json
from grounding.cli.sources import json_option

DIGEST_SHOWN = 12
_LINES_SHOWN = 20
_MAX_VALUE_LENGTH = 70

Command = Callable[..., None]


def store_options(command: Command) -> Command:
    """Hands the command `store` and `as_json`."""
    return click.option(
        "--db",
        "--inventory",
        "store",
        metavar="URL",
        required=True,
        envvar="GROUNDING_INVENTORY",
        show_envvar=True,
        callback=lambda _context, _option, url: Store(url),
        help="The store: a SQLite file or a database URL.",
    )(json_option(command))


def writing_options(command: Command) -> Command:
    """Hands the command `store`, `as_json`, `dry_run` and `note`."""
    command = click.option("--note", default="", help="Why, for the list of versions.")(command)
    command = click.option("--dry-run", is_flag=True, help="Show the changes, and save nothing.")(command)
    return store_options(command)


def report(changes: Changes, as_json: bool, *, complete: bool = False) -> None:
    """Print what was, or would be, saved. Long lists are cut short unless `complete`."""
    version = changes.version
    if as_json:
        say_json(
            {
                "added": [item.name for item in changes.added],
                "changed": [{"name": each.after.name, "fields": each.fields} for each in changes.changed],
                "removed": [item.name for item in changes.removed],
                "marked": changes.marked,
                "version": version and version.number,
                "digest": version and version.digest,
            }
        )
        return
    groups = {
        "added": (f"+ {item.name}" for item in changes.added),
        "changed": (f"~ {each.after.name}: {'; '.join(_differences(each))}" for each in changes.changed),
        "removed": (f"- {item.name}" for item in changes.removed),
        "marked": (f"! {name}: {mark or 'no longer marked'}" for name, mark in changes.marked.items()),
    }
    sizes = {verb: len(getattr(changes, verb)) for verb in groups}
    for verb, lines in groups.items():
        for line in lines if complete else islice(lines, _LINES_SHOWN):
            say(line)
        if not complete and (more := sizes[verb] - _LINES_SHOWN) > 0:
            say(f"  and {more:,} more {verb}; `grounding inventory diff` lists them all")
    counts = ", ".join(f"{size:,} {verb}" for verb, size in sizes.items() if size) or "No changes"
    if version:
        say(f"{counts}. Version {version.number} has the digest {version.digest[:DIGEST_SHOWN]}.")
    else:
        say(f"{counts}. Dry run: nothing was saved.")


def _differences(change: ItemChange) -> Iterator[str]:
    for field, (old, new) in change.fields.items():
        if isinstance(old, list) and isinstance(new, list):
            entries = [f"+{_brief(each)}" for each in new if each not in old]
            entries += [f"-{_brief(each)}" for each in old if each not in new]
            yield f"{field} {' '.join(entries) or 'reordered'}"
        elif field == "active":
            yield "restored" if new else "retired"
        else:
            yield f"{field} {_brief(old)} -> {_brief(new)}"


def _brief(value: Any) -> str:
    text = "(none)" if value is None or value == "" else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _MAX_VALUE_LENGTH else text[: _MAX_VALUE_LENGTH - 3] + "..."
