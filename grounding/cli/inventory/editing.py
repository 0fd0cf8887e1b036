"""Commands that change one item of a store."""

import functools
import json
from typing import Any, Literal

import click

from grounding._inventory import Draft, InputError, Store
from grounding.cli.inventory.stores import Command, report, writing_options
from grounding.cli.sources import parse_pairs


def _editing_command(edits: Command) -> click.Command:
    """Make a command of a function that edits a draft."""

    @functools.wraps(edits)
    def command(store: Store, dry_run: bool, note: str, as_json: bool, **options: Any) -> None:
        with store.edit(dry_run=dry_run, note=note or f"{edits.__name__} {options['item']}") as draft:
            edits(draft, **options)
        report(draft.changes, as_json)

    return click.command()(writing_options(command))


def _field_options(command: Command) -> Command:
    for option in (
        click.option("--version", "versions", multiple=True, help="An approved version. Repeatable."),
        click.option(
            "--set",
            "attributes",
            metavar="KEY=VALUE",
            multiple=True,
            callback=parse_pairs,
            help="An attribute: text, a number, yes, no, a list a|b, or JSON. Empty removes it.",
        ),
        click.option("--category"),
        click.option("--description", help="What it is for. Search relies on this."),
    ):
        command = option(command)
    return command


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """The item's fields that the command line sets."""
    fields = {field: value for field, value in options.items() if value not in (None, (), {})}
    if "attributes" in fields:
        fields["attributes"] = {key: _value(text.strip()) for key, text in fields["attributes"].items()}
    if "versions" in fields:
        fields["versions"] = [version for version in fields["versions"] if version]
    return fields


def _value(text: str) -> Any:
    if text.lower() in ("yes", "no", "true", "false"):
        return text.lower() in ("yes", "true")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return [entry for entry in text.split("|") if entry.strip()] if "|" in text else text


@_editing_command
@click.argument("item", metavar="NAME")
@_field_options
@click.option("--alias", "aliases", multiple=True, help="Another name for it. Repeatable.")
@click.option("--id", help="Its lasting id. Defaults to the name.")
def add(draft: Draft, item: str, **options: Any) -> None:
    """Add an item.

    \b
    Example:
      grounding inventory add KiCad --description "PCB design suite" --set free=yes --db tools.db
    """
    draft.add(item, **_given(options))


@_editing_command
@click.argument("item")
@click.option("--name", help="A new name. The old one stays as an alias.")
@_field_options
def edit(draft: Draft, item: str, **options: Any) -> None:
    """Rename an item or change its fields.

    --version replaces all the approved versions; --version "" approves any.

    \b
    Example:
      grounding inventory edit KiCad --set "platforms=Windows|Linux" --db tools.db
    """
    if not (fields := _given(options)):
        raise InputError("Say what to change: --name, --description, --category, --set or --version.")
    if "name" in fields:
        fields["aliases"] = draft.item(item).spellings
    draft.update(item, **fields)


@_editing_command
@click.argument("item")
@click.argument("aliases", nargs=-1, required=True)
def alias(draft: Draft, item: str, aliases: tuple[str, ...]) -> None:
    """Let other names count as an item.

    \b
    Example:
      grounding inventory alias "Apache Spark" Spark --db tools.db
    """
    draft.alias(item, *aliases)


@_editing_command
@click.argument("item")
@click.argument("aliases", nargs=-1, required=True)
def unalias(draft: Draft, item: str, aliases: tuple[str, ...]) -> None:
    """Take aliases off an item.

    \b
    Example:
      grounding inventory unalias "Apache Spark" Spark --db tools.db
    """
    draft.unalias(item, *aliases)


@_editing_command
@click.argument("item")
@click.option("--reason", default="", help="Why it should no longer be used.")
@click.option("--replacement", metavar="ITEM", default="", help="What to use instead.")
def retire(draft: Draft, item: str, reason: str, replacement: str) -> None:
    """Stop recommending an item.

    \b
    Example:
      grounding inventory retire EAGLE --reason Discontinued --replacement KiCad --db tools.db
    """
    draft.retire(item, reason=reason, replacement=replacement)


@_editing_command
@click.argument("item")
def restore(draft: Draft, item: str) -> None:
    """Make a retired item active again.

    \b
    Example:
      grounding inventory restore EAGLE --db tools.db
    """
    draft.restore(item)


@_editing_command
@click.argument("item", metavar="NAME")
@click.argument("verdict", type=click.Choice(["ignored", "fabricated", "neither"]))
def mark(draft: Draft, item: str, verdict: Literal["ignored", "fabricated", "neither"]) -> None:
    """Mark an unlisted name as ignored or fabricated.

    \b
    Example:
      grounding inventory mark "RouteWizard Pro" fabricated --db tools.db
    """
    draft.mark(item, None if verdict == "neither" else verdict)
