"""`grounding calibrate`"""

from pathlib import Path
from typing import Any

import click

from grounding import Grounder, InputError, Inventory, Profile
from grounding.calibration import Calibration, Measures, calibrate, read_labelled
from grounding.cli import options
from grounding.cli.output import DONE, note, progress, say, say_json, say_table
from grounding.cli.sources import inventory_options, json_option

_SHARE = click.FloatRange(0, 1)


@click.command("calibrate")
@inventory_options
@click.option(
    "--queries", metavar="FILE", required=True, help="Labelled questions, reviewed answers, or 'example'."
)
@click.option("--out", metavar="FILE", type=Path, required=True, help="The profile to write.")
@options.model_options(default="none")
@options.embedder_option
@click.option(
    "--max-refused", type=_SHARE, default=0.1, show_default=True, help="Answerable questions to refuse."
)
@click.option(
    "--max-error", type=_SHARE, help="Abstain further, until at most this share of answers is wrong."
)
@click.option(
    "--model-questions", default=300, show_default=True, help="How many questions to ask the model."
)
@click.option(
    "--rules/--no-rules", default=True, help="Try stopping rules, which may triple the model calls."
)
@options.setting_options
@json_option
def command(inventory: Inventory, queries: str, out: Path, as_json: bool, **settings: Any) -> int:
    """Fit a profile to labelled questions, and show how it does on those that it did not fit.

    \b
    Example:
      grounding calibrate --inventory example --queries example --out profile.json
    """
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"Cannot write {out}. Give a file in a folder that exists.")
    # Read first: a file that is not a profile must not be overwritten.
    earlier = Profile.load(out) if out.exists() and out.stat().st_size else None
    goals = {name: settings.pop(name) for name in ("max_refused", "max_error", "model_questions", "rules")}
    model = settings.pop("model")
    grounder = Grounder(inventory, model, progress=options.embedding_progress, **options.given(settings))
    questions = read_labelled(options.questions_file(queries))
    done = calibrate(
        grounder, questions, progress=lambda steps, label: progress(steps, label, len(steps)), **goals
    )
    _merged(done.profile, earlier).save(out)
    for name, measures in done.held_out.items():
        if as_json:
            say_json({"model": name, **measures.model_dump(), **done.profile.models[name].model_dump()})
        else:
            _show(name, measures, done)
        if goals["max_error"] is not None and (measures.error_rate or 0) > goals["max_error"]:
            note(
                f"Warning: held out, {measures.error_rate:.1%} of answers by {name} were wrong, above --max-error."
            )
    note(f"Wrote {out}. Use it with --profile.")
    return DONE


def _merged(new: Profile, earlier: Profile | None) -> Profile:
    """Entries for other models stay, as long as they were fitted on the same search."""
    if not earlier:
        return new
    if (earlier.embedder, earlier.examples) == (new.embedder, new.examples):
        return new.model_copy(update={"models": earlier.models | new.models})
    if dropped := earlier.models.keys() - new.models.keys():
        note(
            f"Warning: the questions or embedder changed, so calibrate these again: {', '.join(sorted(dropped))}."
        )
    return new


def _show(name: str, measures: Measures, done: Calibration) -> None:
    def percent(share: float | None) -> str:
        return "n/a" if share is None else f"{share:.0%}"

    tuned = done.profile.models[name]
    say(f"{'Search alone' if name == 'none' else name}, on {measures.questions} held-out questions")
    say(
        f"  Answerable: {percent(measures.first_pick_right)} right, {percent(measures.wrongly_abstained)} refused"
    )
    say(f"  Nothing fits: {percent(measures.rightly_abstained)} refused")
    say(f"  Answers given: {percent(measures.error_rate)} wrong, ECE {percent(measures.calibration_error)}")
    if name != "none":
        say(
            f"  Its pick adds {tuned.policy.trust:.2f} to a score; abstaining takes off {tuned.policy.deference:.2f}"
        )
        say(f"  Stopping rules kept: {len(tuned.rules)} of {done.rules_tried} tried")
        for rule in tuned.rules:
            say(f"    {rule.text}")
    say()
    rows = ([percent(each) for each in (p.min_confidence, p.coverage, p.accuracy)] for p in measures.curve)
    say_table(["Confidence at least", "Coverage", "Accuracy"], rows)
    say()
