"""`grounding inventory check`."""

from itertools import groupby

import click

from grounding._inventory import Inventory, check_inventory
from grounding.cli.output import DONE, FINDINGS, say, say_json
from grounding.cli.sources import inventory_options, json_option

_SHOWN = 5

# Each kind's heading, and what it does to results.
_KINDS = {
    "empty": ("Nothing to recommend", "Every question will be declined."),
    "collision": (
        "Names that collide",
        "A mention counts only when it is spelt exactly. Merge the items, or rename one.",
    ),
    "enum_refused": (
        "Names that a provider's enum refuses",
        "OpenAI's strict schemas take no quote or backslash. Rename the item, with the old name as an alias.",
    ),
    "bad_replacement": ("Replacements that lead nowhere", "Users are sent to an item that they cannot use."),
    "missing_description": (
        "Missing descriptions",
        "Search has little to find these by, and a model has to guess what they do.",
    ),
    "near_collision": (
        "Names that nearly collide",
        "A model may pick one for the other. If both are real, make their descriptions tell them apart.",
    ),
    "plain_word": (
        "Names that are plain words",
        "An audit may take the word for the item, or miss the item. Use a fuller name where there is one.",
    ),
    "likely_duplicate": ("Items that may be listed twice", "They compete in search, and are counted apart."),
    "likely_alias": (
        "Likely aliases",
        "An answer that uses one is not counted as listed. Add those that are right; none is added for you.",
    ),
}


@click.command()
@inventory_options
@click.option(
    "--kind",
    "kinds",
    type=click.Choice(list(_KINDS)),
    metavar="KIND",
    multiple=True,
    help=f"Only this kind, in full: {', '.join(_KINDS)}. Repeatable.",
)
@json_option
def check(inventory: Inventory, kinds: tuple[str, ...], as_json: bool) -> int:
    """Say what will hurt results, and how to mend it.

    Changes nothing. Exits with status 1 when it finds something.

    \b
    Example:
      grounding inventory check --inventory tools.csv
    """
    problems = [problem for problem in check_inventory(inventory) if not kinds or problem.kind in kinds]
    if as_json:
        for problem in problems:
            say_json(problem.model_dump(mode="json"))
        return FINDINGS if problems else DONE
    for kind, found in groupby(problems, lambda problem: problem.kind):
        group = list(found)
        heading, effect = _KINDS[kind]
        say(f"{heading} ({len(group):,})\n{effect}")
        for problem in group if kinds else group[:_SHOWN]:
            say(f"  {problem.message}\n      {problem.fix}")
        if not kinds and len(group) > _SHOWN:
            say(f"  and {len(group) - _SHOWN:,} more: see them with --kind {kind}")
        say()
    say(f"Items checked: {len(inventory):,}. Findings: {len(problems):,}.")
    if problems:
        say("For a store, run the commands with --db URL. For a file, make the same changes in the file.")
    return FINDINGS if problems else DONE
