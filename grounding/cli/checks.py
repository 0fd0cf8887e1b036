"""Options for the optional checks, repair, voting and receipts, which the commands that answer share."""

import functools
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from grounding import InputError, ReceiptLog, Trace
from grounding.checks import Check
from grounding.cli.options import given, stacked
from grounding.models import on_server

Command = Callable[..., Any]
_SHARE = click.FloatRange(0, 1)
# For each check, its constructor's argument by the name of the option.
_ARGUMENTS = {
    "claims": {
        "evidence": "evidence",
        "verifier": "verifier",
        "support_threshold": "threshold",
        "unverifiable": "unverifiable",
    },
    "flags": {
        "flag_threshold": "threshold",
        "judge": "judge",
        "enable_flag": "enable",
        "disable_flag": "disable",
    },
    "classifier": {
        "classifier": "classifier",
        "domain": "domain",
        "fail_below": "threshold",
        "pass_from": "confident",
        "unsure": "unsure",
    },
}

_check_options = stacked(
    click.option(
        "--check", type=click.Choice(["claims", "flags"]), multiple=True, help="A check to run. Repeatable."
    ),
    click.option("--evidence", metavar="PATH", multiple=True, help="Documents for claims. Repeatable."),
    click.option(
        "--verifier", metavar="SPEC", help="Judges uncertain claims: nli:NAME, hf:NAME or openai:NAME."
    ),
    click.option(
        "--support-threshold", type=_SHARE, help="The score that supports a claim.  [default: 0.60]"
    ),
    click.option(
        "--unverifiable",
        type=click.Choice(["allow", "limit", "fail"]),
        help="Claims with no evidence; `limit` allows some.  [default: limit]",
    ),
    click.option(
        "--flag-threshold", type=_SHARE, help="The least reliability under red flags.  [default: 0.7]"
    ),
    click.option("--judge", metavar="SPEC", help="A model that looks for faulty reasoning."),
    click.option("--enable-flag", metavar="KIND", multiple=True, help="Such as schedule. Repeatable."),
    click.option("--disable-flag", metavar="KIND", multiple=True, help="Repeatable."),
    click.option("--classifier", metavar="FILE", help="A file written by `grounding classifier train`."),
    click.option("--domain", metavar="NAME", help="Whose calibration the classifier uses."),
    click.option("--fail-below", type=_SHARE, help="The classifier's score that fails.  [default: 0.3]"),
    click.option("--pass-from", type=_SHARE, help="The score that passes.  [default: 0.7]"),
    click.option("--unsure", type=click.Choice(["claims", "retry"]), help="In between.  [default: claims]"),
    click.option("--critic", metavar="SPEC", help="A model that advises on the last retries."),
    click.option("--budget-tokens", type=int, help="Stop asking again about one question at this many."),
    click.option("--budget-seconds", type=float),
    click.option("--vote", type=int, metavar="K", help="Sample until one pick leads by K votes."),
    click.option("--max-samples", type=int, help="[default: 9]"),
    click.option(
        "--flagged",
        type=click.Choice(["drop", "downweight", "regenerate"]),
        help="Samples that fail a check.  [default: drop]",
    ),
    click.option("--panel", metavar="SPEC", multiple=True, help="Another model, for consensus. Repeatable."),
    click.option("--max-risk", type=_SHARE, help="Withhold an answer whose risk by the panel is higher."),
)
_record_options = stacked(
    click.option("--receipts", metavar="FILE", help="Append a signed receipt for each decision."),
    click.option("--signing-key", metavar="FILE", help="From `grounding receipts key`."),
    click.option(
        "--escalations", metavar="FILE", type=Path, help="Append the trace of each run that gives up."
    ),
)


def check_options(default: Sequence[str] = ()) -> Callable[[Command], Command]:
    """Hand the command `checks`, `critic`, `panel` and settings, all as keywords for `Grounder`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_checks(*args: Any, check: tuple[str, ...], **options: Any) -> Any:
            server = click.get_current_context().params.get("base_url")
            for name in ("verifier", "judge", "critic"):
                options[name] = options[name] and on_server(options[name], server)
            options["panel"] = [on_server(spec, server) for spec in options["panel"]]
            checks: list[Check] = []
            for name, arguments in _ARGUMENTS.items():
                chosen = given({argument: options.pop(option) for option, argument in arguments.items()})
                chosen = {argument: value for argument, value in chosen.items() if value != ()}
                if chosen or name in (check or default):
                    checks.append(_check(name, chosen, checks))
            return command(*args, checks=checks, **options)

        return _check_options(with_checks)

    return decorate


def _check(name: str, arguments: dict[str, Any], earlier: Sequence[Check]) -> Check:
    if name == "claims":
        from grounding.checks.claims import ClaimCheck

        return ClaimCheck(**arguments)
    if name == "flags":
        from grounding.checks.flags import FlagCheck

        return FlagCheck(**arguments)
    from grounding.checks.classifier import ClassifierCheck

    if "classifier" not in arguments:
        raise InputError("The classifier's options go with --classifier FILE.")
    claims = next((each for each in earlier if each.name == "claims"), "claims")
    arguments["unsure"] = "retry" if arguments.get("unsure") == "retry" else claims
    return ClassifierCheck(**arguments)


def record_options(command: Command) -> Command:
    """Hand the command `receipts` and `on_escalate`, as keywords for `Grounder`."""

    @functools.wraps(command)
    def with_records(
        *args: Any, receipts: str | None, signing_key: str | None, escalations: Path | None, **options: Any
    ) -> Any:
        if bool(receipts) != bool(signing_key):
            raise InputError(
                "--receipts and --signing-key go together. `grounding receipts key FILE` makes a key."
            )
        log = ReceiptLog(receipts, signing_key) if receipts and signing_key else None
        return command(*args, receipts=log, on_escalate=escalations and _appender(escalations), **options)

    return _record_options(with_records)


def _appender(path: Path) -> Callable[[Trace], None]:
    lock = threading.Lock()
    path.open("a").close()  # A bad path should fail now, and not at the first escalation.

    def append(trace: Trace) -> None:
        with lock, path.open("a", encoding="utf-8") as file:
            print(trace.model_dump_json(), file=file)

    return append
