"""`grounding verify`"""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import click

from grounding import Grounder, InputError, Inventory, Verification
from grounding.audit.auditor import MAX_ANSWER_LENGTH
from grounding.cli import options
from grounding.cli.checks import check_options, record_options
from grounding.cli.describing import describe_verification
from grounding.cli.output import BAD_INPUT, DONE, FINDINGS, note, say, say_json
from grounding.cli.sources import inventory_options, json_option
from grounding.logs import Answer, Skipped, read_answers


@click.command("verify")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@inventory_options
@click.option("--field", metavar="NAME", help="The answer's field, column or dotted path, if not detected.")
@click.option(
    "--format", type=click.Choice(["text", "json", "csv"]), help="The files' format, if not detected."
)
@click.option("--question", metavar="TEXT", default="", help="What was asked, for answers that do not say.")
@options.where_option
@click.option("--attempt", type=click.IntRange(1), default=1, help="Which try this is; the last escalates.")
@click.option("--max-attempts", type=int, help="[default: 3]")
@check_options(default=("claims", "flags"))
@click.option("--base-url", metavar="URL", help="The server of the openai: models.")
@options.profile_option
@options.embedder_option
@record_options
@json_option
def command(
    inventory: Inventory,
    files: tuple[str, ...],
    field: str | None,
    format: Literal["text", "json", "csv"] | None,
    question: str,
    where: tuple[str, ...],
    attempt: int,
    base_url: str | None,
    as_json: bool,
    **settings: Any,
) -> int:
    """Check the names, claims and red flags in any text, and decide: proceed, retry or escalate.

    FILE is anything that `audit` reads, or - for standard input. With --vote, the answers to one question are
    samples. The exit status is 1 unless every decision is to proceed.

    \b
    Example:
      echo "Altium Designer is free and runs on Linux." | grounding verify --inventory example -
    """
    grounder = Grounder(inventory, None, **options.given(settings))
    skipped: list[Answer | Skipped] = []
    answers = _noting(read_answers(files, field=field, format=format), skipped)
    status, warned = None, set()
    for group in _by_question(answers) if grounder.settings.vote else ([answer] for answer in answers):
        texts, asked = [answer.text for answer in group], group[0].question or question
        verdict: Verification = grounder.verify(texts, question=asked, where=where, attempt=attempt)
        id = next(answer.id for answer in group if answer.text == verdict.text)
        if as_json:
            say_json({"id": id, **verdict.model_dump(mode="json", exclude={"text"})})
        else:
            say(f"[{id}] {describe_verification(verdict)}")
        for warning in [warning for warning in verdict.warnings if warning not in warned]:
            warned.add(warning)
            note(f"Warning: {warning}")
        status = max(status or DONE, DONE if verdict.decision == "proceed" else FINDINGS)
    if status is None:
        raise InputError(
            "There is no answer to verify. If the files hold some, name their field with --field."
        )
    return BAD_INPUT if skipped else status


def _noting(entries: Iterable[Answer | Skipped], broken: list[Answer | Skipped]) -> Iterator[Answer]:
    for entry in entries:
        if not isinstance(entry, Answer):
            note(f"Skipped {entry.place}: {entry.reason}")
            broken[:] = [entry] if entry.broken else broken
        elif len(entry.text) > MAX_ANSWER_LENGTH:
            note(f"Skipped {entry.place}: the answer has over {MAX_ANSWER_LENGTH:,} characters. Split it.")
            broken[:] = [entry]
        else:
            yield entry


def _by_question(answers: Iterable[Answer]) -> Iterable[list[Answer]]:
    groups: dict[str, list[Answer]] = {}
    for answer in answers:
        groups.setdefault(answer.question, []).append(answer)
    return groups.values()
