"""`grounding doctor`"""

import textwrap

import click

from grounding._inventory import InputError
from grounding.cli.output import DONE, FINDINGS, SERVICE_FAILURE, say, say_json
from grounding.cli.sources import json_option
from grounding.doctor import PROMPT_TOKENS, Diagnosis, Endpoint, examine
from grounding.models import split_server

_WIDTH = 110


@click.command("doctor")
@click.option("--model", metavar="SPEC", required=True, envvar="GROUNDING_MODEL", help="openai:NAME.")
@click.option("--base-url", metavar="URL", help="Its server.  [default: OPENAI_BASE_URL, or else OpenAI]")
@click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), default=120.0, help="Seconds to wait for each call."
)
@click.option(
    "--prompt-tokens",
    type=click.IntRange(200, 1_000_000),
    default=PROMPT_TOKENS,
    show_default=True,
    help="The size of the one long prompt.",
)
@json_option
def command(model: str, base_url: str | None, timeout: float, prompt_tokens: int, as_json: bool) -> int:
    """Probe what an endpoint really enforces, in about 15 small calls and one long one.

    Exits with 1 if it finds a fault that weakens `ask`, and with 3 if a call fails.

    \b
    Example:
      grounding doctor --model openai:local --base-url http://localhost:8080/v1
    """
    kind, _, name = model.partition(":")
    if kind != "openai" or not name.strip():
        raise InputError(
            "doctor probes a server: give --model openai:NAME, with --base-url URL for your own."
        )
    name, base_url = split_server(name, base_url)
    endpoint = Endpoint(name.strip(), base_url=base_url, timeout=timeout, max_retries=1)
    found = []
    for diagnosis in examine(endpoint, prompt_tokens):
        found.append(diagnosis)
        if as_json:
            say_json(diagnosis.model_dump())
        else:
            say(_describe(diagnosis))
    if not as_json:
        say(f"\n{_summary(found)} {endpoint.calls} calls were made.")
    if any(each.outcome == "error" for each in found):
        return SERVICE_FAILURE
    return FINDINGS if any(each.problem for each in found) else DONE


def _describe(diagnosis: Diagnosis) -> str:
    outcome = "cannot tell" if diagnosis.outcome == "unknown" else diagnosis.outcome
    head = f"{diagnosis.probe:<16}{outcome.upper() if diagnosis.problem else outcome:<13}"
    lines = [
        line
        for text in (diagnosis.detail, diagnosis.advice)
        for line in textwrap.wrap(text, _WIDTH - len(head))
    ]
    return head + f"\n{' ' * len(head)}".join(lines)


def _summary(found: list[Diagnosis]) -> str:
    if problems := [each.probe for each in found if each.problem]:
        return f"These weaken `ask`: {', '.join(problems)}."
    if all(each.outcome == "enforced" for each in found if each.probe in ("schema", "enum")):
        return "This endpoint enforced the schema and the vocabulary."
    return "Nothing showed that the vocabulary is ignored, and nothing proved that it is enforced."
