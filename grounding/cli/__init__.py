"""The `grounding` command: its table of subcommands, and the one place where errors become exit statuses."""

import importlib
import os
import warnings
from collections.abc import Sequence
from pathlib import Path

import click

from grounding._inventory import ClosedInventoryError, InputError
from grounding.cli.defaults import FILE_NAME, default_map
from grounding.cli.output import BAD_INPUT, SERVICE_FAILURE, note

# Name: module that defines `command`, and its summary. Loaded on use, so that --help is quick.
COMMANDS = {
    "ask": ("grounding.cli.ask", "Answer a question with listed items only."),
    "audit": ("grounding.cli.audit", "Find names outside the inventory in answers and logs."),
    "verify": ("grounding.cli.verify", "Check the claims in any text: proceed, retry or escalate."),
    "review": ("grounding.cli.review", "Apply the decisions in an audit's review sheet to the inventory."),
    "score": ("grounding.cli.score", "Score the name detector on labelled answers."),
    "calibrate": ("grounding.cli.calibrate", "Fit a profile to labelled questions."),
    "classifier": ("grounding.cli.classifier", "Train and evaluate the answer classifier."),
    "ablate": ("ablations.command", "Measure what each mechanism does for a model."),
    "runs": ("ablations.runs_command", "Score again, import and compare the runs of `ablate`."),
    "inventory": ("grounding.cli.inventory", "Import, list, search, edit and check an inventory."),
    "schema": ("grounding.cli.schema", "Export a JSON Schema or grammar of listed names."),
    "hindsight": ("grounding.cli.hindsight", "Export ranked attempts with their feedback."),
    "receipts": ("grounding.cli.receipts", "Make a signing key, and check a log of receipts."),
    "serve": ("grounding.cli.serve", "Ground any OpenAI client through a proxy."),
    "mcp": ("grounding.cli.mcp", "Offer the inventory to an MCP client, on stdio."),
    "doctor": ("grounding.cli.doctor", "Probe what an endpoint really enforces."),
    "demo": ("ablations.demo", "Run a local model over the bundled example."),
}


class _CommandTable(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(COMMANDS[cmd_name][0]).command if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, typed = super().resolve_command(ctx, args)
        if name and command:
            ctx.default_map = {name: default_map(name, command, typed, ctx.params["settings"])}
        return name, command, typed

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=_CommandTable, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="closed-inventory")
@click.option(
    "--settings",
    metavar="FILE",
    type=Path,
    envvar="GROUNDING_SETTINGS",
    help=f"Defaults for options.  [default: {FILE_NAME}, if it is there]",
)
def _grounding(settings: Path | None) -> None:
    """Make a language model recommend only what a verified inventory holds.

    \b
    Example:
      grounding ask --inventory tools.csv "What can simulate a buck converter?"
    """


def main(args: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
            return _grounding.main(args, prog_name="grounding", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return BAD_INPUT
    except click.Abort:
        return 130
    except ClosedInventoryError as error:
        note(f"Error: {error}")
        return BAD_INPUT if isinstance(error, InputError) else SERVICE_FAILURE
    except OSError as error:
        note(
            f"Error: {error.strerror or error}"
            + (f": {os.fsdecode(error.filename)}" if error.filename else "")
        )
        return BAD_INPUT
