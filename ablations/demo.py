"""`grounding demo`: the whole idea on the bundled example, with a real model and no key."""

import tempfile
from typing import Any

import click

from ablations import ablate, print_table
from grounding import Grounder, ModelError, example_inventory, example_questions
from grounding.cli import options
from grounding.cli.describing import describe
from grounding.cli.output import DONE, note, progress, say

_QUESTION = "Which software should I use to view Gerber files?"
_NOTHING_FITS = "Which app should I use to edit a podcast?"
_ANSWER_TOKENS = 150


@click.command("demo")
@options.model_options()
@click.option(
    "--questions", type=click.IntRange(1, 60), default=10, show_default=True, help="Rows for the table."
)
def command(model: Any, questions: int) -> int:
    """Run a local model over the bundled inventory, with and without grounding.

    \b
    Example:
      grounding demo --model hf:HuggingFaceTB/SmolLM2-360M-Instruct
    """
    inventory = example_inventory()
    grounder = Grounder(inventory, model, max_tokens=_ANSWER_TOKENS, max_picks=2)
    note(f"Loading {model.name if model else 'no model'}; the first run downloads it.")
    [attempt] = grounder.with_options(config="C0").ask_bare(_QUESTION).attempts
    if attempt.failure:
        raise ModelError(attempt.failure.message, attempt.failure.kind)
    assert attempt.reply
    outside = dict.fromkeys(m.name for m in grounder.audit(attempt.reply.text).mentions if m.outside)
    say(f"\nThe inventory holds {len(inventory)} electronics tools.\n\n1. Ungrounded: {_QUESTION}\n")
    say(attempt.reply.text.strip() + (" […]" if attempt.reply.finish == "length" else ""))
    say(f"Not in the inventory: {', '.join(outside) or 'nothing that the auditor found'}")
    say(f"\n2. Grounded: {_QUESTION}\n\n{describe(grounder.ask(_QUESTION))}")
    say(f"\n3. Grounded, when nothing fits: {_NOTHING_FITS}\n\n{describe(grounder.ask(_NOTHING_FITS))}")

    say(
        f"\n4. {questions} questions: the model alone (C0), with a JSON schema (C3), with all three mechanisms (C5)\n"
    )
    with tempfile.TemporaryDirectory() as folder:
        summary = ablate(
            inventory,
            example_questions()[:questions],
            model,
            out=folder,
            configs=["C0", "C3", "C5"],
            max_picks=2,
            max_tokens=_ANSWER_TOKENS,
            progress=progress,
        )
    print_table(summary)
    say(
        "\nHR is the share of names that are outside the inventory; P_any, the share of answers with any such name."
    )
    say("Strict is P_any without near misses and quoted names. First pick is how often that pick is right.")
    say("C5 is scored as the model wrote it, reasons included; `ask` also checks and repairs each reply.")
    say("So few questions only illustrate. To measure, see `grounding ablate --help`.")
    return DONE
