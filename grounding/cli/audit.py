"""`grounding audit`"""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import click

from grounding._inventory import InputError, Inventory, read_rows
from grounding.cli.options import cluster_option, given, stacked, where_option
from grounding.cli.output import BAD_INPUT, DONE, FINDINGS, note, progress, say, say_json, say_table
from grounding.cli.sources import inventory_options, json_option, load_source
from grounding.detect import BLOCK_CONFIDENCE, REPORT_CONFIDENCE
from grounding.logs import (
    Audited,
    Skipped,
    Summary,
    audit_logs,
    read_answers,
    terminal,
    wording,
    write_report,
    write_review,
)
from grounding.logs.reports import REPORT_WRITERS
from grounding.logs.review import review_target
from grounding.logs.streams import STDIN, log_suffix
from grounding.logs.workers import usable_cores
from grounding.models import load_model
from grounding.saving import checked_target


def _share(text: str) -> float:
    """0.05 or 5%."""
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise click.BadParameter(f"write a share from 0 to 1, such as 0.05 or 5%, not {text!r}.")
    return share


def _share_option(name: str, help: str) -> Callable[[Any], Any]:
    return click.option(name, metavar="SHARE", type=_share, help=help)


def _repeatable(*names: str, metavar: str, help: str) -> Callable[[Any], Any]:
    return click.option(*names, metavar=metavar, multiple=True, help=f"{help} Repeatable.")


_log_options = stacked(
    click.option(
        "--field", metavar="NAME", help="The answer's field, column or dotted path, if not detected."
    ),
    click.option(
        "--format", type=click.Choice(["text", "json", "csv"]), help="The logs' format, if not detected."
    ),
    click.option("--log-encoding", metavar="NAME", help="The logs' encoding, if not detected."),
    click.option(
        "--run", metavar="FILE", type=Path, help="Keep the names found, to resume or to judge again."
    ),
    click.option("--workers", type=click.IntRange(1), metavar="N", help="Processes.  [default: one a core]"),
    cluster_option,
)
_auditor_options = stacked(
    where_option,
    _repeatable("--ignore", metavar="NAME|FILE", help="A name to pass over, or a file of them."),
    _repeatable("--ignore-pattern", "ignore_patterns", metavar="REGEX", help="Whole names to pass over."),
    _repeatable("--pattern", "patterns", metavar="REGEX", help="More names to find, such as part numbers."),
    click.option(
        "--reference", metavar="SRC", help="A wider catalogue, to tell real names from unknown ones."
    ),
    click.option(
        "--extractor", metavar="SPEC", help="A model that also finds names: hf:NAME or openai:NAME."
    ),
    click.option("--base-url", metavar="URL", help="The server of an openai: extractor."),
    click.option(
        "--extract", metavar="WHAT", help="What it looks for.  [default: products, tools or services]"
    ),
    _share_option("--report-confidence", f"Report names at least this sure.  [default: {REPORT_CONFIDENCE}]"),
    _share_option("--block-confidence", f"Fail answers for names this sure.  [default: {BLOCK_CONFIDENCE}]"),
)
_output_options = stacked(
    _repeatable("--by", metavar="FIELD", help="Group by a field, such as model, date, month or file."),
    click.option(
        "--top", type=click.IntRange(0), metavar="N", default=20, help="Names shown.  [default: 20]"
    ),
    _repeatable("--report", "reports", metavar="FILE", help="Write an .html, .json or .csv report."),
    click.option("--review", metavar="FILE", help="Write a .csv or .xlsx sheet for `grounding review`."),
    json_option,
)
_gate_options = stacked(
    _share_option("--max-hr", "Exit with 1 only if HR is above this, as in 5%."),
    _share_option("--max-p-any", "Exit with 1 only if P_any is above this."),
    click.option("--strict", is_flag=True, help="Hold the strict rates to those thresholds."),
    click.option(
        "--max-broken",
        type=click.IntRange(0),
        metavar="N",
        default=0,
        help="Broken records to allow.  [default: 0]",
    ),
)


@click.command("audit")
@click.argument("files", metavar="FILE...", nargs=-1)
@inventory_options
@_log_options
@_auditor_options
@_output_options
@_gate_options
def command(
    inventory: Inventory,
    files: tuple[str, ...],
    field: str | None,
    format: Literal["text", "json", "csv"] | None,
    log_encoding: str | None,
    top: int,
    reports: tuple[str, ...],
    review: str | None,
    as_json: bool,
    strict: bool,
    max_broken: int,
    **options: Any,
) -> int:
    """Find names outside the inventory in answers and logs.

    FILE is a text, Markdown, CSV or JSON Lines file, an OpenAI log, a folder of them, or - for standard input.
    With --run and no FILE, the stored names are judged again.

    \b
    Example:
      grounding audit --inventory tools.csv logs/ --by model --report audit.html
    """
    limits = given({name + "_strict" * strict: options.pop(f"max_{name}") for name in ("hr", "p_any")})
    if strict and not limits:
        raise InputError("--strict needs a threshold: --max-hr or --max-p-any.")
    if not files and not options["run"] and not sys.stdin.isatty():
        files = (STDIN,)
    _check_targets(reports, review, files, inventory)
    answers = progress(read_answers(files, field=field, format=format, encoding=log_encoding), "Auditing")

    def show(entry: Audited | Skipped) -> None:
        if isinstance(entry, Skipped):
            if entry.broken:
                note(f"Broken: {entry.place}: {entry.reason}")
        elif as_json:
            mentions = [mention.model_dump(mode="json") for mention in entry.mentions]
            place = {"file": entry.file, "line": entry.line}
            say_json({"id": entry.id, "passed": entry.passed, "mentions": mentions, **place})

    summary = audit_logs(answers if files else None, inventory, on_entry=show, **_loaded(given(options)))
    # Before the tables, which a reader such as `head` may cut short.
    for report in reports:
        write_report(summary, report)
    if review:
        write_review(summary, review)
    (note if as_json else say)(terminal.conclusion(summary))
    for block in () if as_json else terminal.details(summary, top):
        if isinstance(block, str):
            say(block)
        else:
            say_table(*block)
    if reports:
        note(f"Wrote {', '.join(reports)}.")
    if review:
        note(f"Wrote {review}. Mark rows add, alias of, ignore or fabricated; then run `grounding review`.")
    return _exit_status(summary, limits, max_broken)


def _check_targets(
    reports: Sequence[str], review: str | None, files: Sequence[str], inventory: Inventory
) -> None:
    """Before the audit, so that a slip costs neither its time nor an input."""
    params = click.get_current_context().params
    others = [params["source"], params["reference"], params["run"], *params["ignore"], *files]
    taken = {Path(path).expanduser().resolve() for path in others if path}
    for target in filter(None, [*reports, review]):
        path = Path(target).expanduser().resolve()
        if path in taken:
            raise InputError(f"This audit already reads or writes {target}. Name another file.")
        if log_suffix(path) and not taken.isdisjoint(path.parents):
            raise InputError(
                f"{target} is in an audited folder, and would be read as a log. Put it elsewhere."
            )
        taken.add(path)
    for report in reports:
        checked_target(report, REPORT_WRITERS)
    if review:
        review_target(review, inventory)


def _loaded(options: dict[str, Any]) -> dict[str, Any]:
    """The options as `audit_logs` takes them."""
    base_url = options.pop("base_url", None)
    if "extractor" in options:
        options["extractor"] = load_model(options["extractor"], base_url=base_url)
    elif base_url or "extract" in options:
        raise InputError("--base-url and --extract need a model: --extractor openai:NAME.")
    if "cluster" in options and "workers" in options:
        raise InputError("A cluster has its own workers. Give either --cluster or --workers.")
    if "reference" in options:
        options["reference"] = load_source(options["reference"])
    return {"workers": usable_cores()} | options | {"ignore": list(_ignored(options["ignore"]))}


def _ignored(names_or_files: Iterable[str]) -> Iterator[str]:
    for each in names_or_files:
        if Path(each).is_file() or Path(each).suffix.lower() in (".txt", ".csv", ".xlsx"):
            yield from (row.text("name") for row in read_rows(each, {"name": ("names", "ignore")}))
        else:
            yield each


def _exit_status(summary: Summary, limits: dict[str, float], max_broken: int) -> int:
    failed = not limits and summary.failing > 0
    for name, limit in limits.items():
        rate, label = getattr(summary.rates, name), wording.RATE_LABELS[name]
        if rate is None:
            note(f"Gate: with no names, there is no {label} to hold to its threshold.")
            continue
        failed |= rate > limit
        relation = "above" if rate > limit else "within"
        note(f"Gate: {label} is {rate * 100:.4g}%, {relation} the threshold of {limit * 100:.4g}%.")
    if summary.broken > max_broken:
        note(
            f"The audit is incomplete. Mend the broken records, or allow them with --max-broken {summary.broken}."
        )
        return FINDINGS if failed else BAD_INPUT
    return FINDINGS if failed else DONE
