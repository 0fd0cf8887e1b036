"""Options that the commands which search or ask have in common."""

import functools
import pkgutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from grounding._inventory import DEFAULT_EMBEDDER, InputError, Question, read_questions
from grounding.cli.output import progress
from grounding.example import QUESTIONS_FILE
from grounding.models import DEFAULT_MODEL, load_model

F = TypeVar("F", bound=Callable[..., Any])


def stacked(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        return functools.reduce(lambda decorated, option: option(decorated), reversed(options), command)

    return decorate


def _weights(_: click.Context, __: click.Parameter, preferences: tuple[str, ...]) -> dict[str, float]:
    weights = {}
    for preference in preferences:
        condition, _colon, weight = preference.rpartition(":")
        try:
            weights[condition] = float(weight)
        except ValueError:
            weights[preference] = 1.0
    return weights


cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="A Dask scheduler whose workers do the work, as tcp://HOST:8786."
)
where_option = click.option(
    "--where",
    metavar="CONDITION",
    multiple=True,
    help="A hard requirement, as in licence=open-source. Repeatable.",
)
embedder_option = click.option(
    "--embedder",
    metavar="SPEC",
    default=DEFAULT_EMBEDDER,
    show_default=True,
    envvar="GROUNDING_EMBEDDER",
    help="A hub name, a folder, openai:NAME[@URL], or none for lexical search.",
)
profile_option = click.option("--profile", metavar="FILE", help="A profile written by `grounding calibrate`.")
question_options = stacked(
    click.argument("text", required=False),
    click.option("--queries", metavar="FILE", help="A file of questions, or 'example', instead of TEXT."),
    where_option,
    click.option(
        "--prefer",
        metavar="CONDITION[:WEIGHT]",
        multiple=True,
        callback=_weights,
        help="A soft preference, as in price=free:2. Repeatable.",
    ),
    profile_option,
    embedder_option,
)
answer_options = stacked(
    click.option(
        "--reasons",
        type=click.Choice(["auto", "model", "record"]),
        help="Who writes the reasons; `record` lets no model text through.  [default: auto]",
    ),
    click.option("--max-attempts", type=int, help="Replies to check before giving up.  [default: 3]"),
)
# These arrive as keyword arguments for `Settings`; see `given`.
setting_options = stacked(
    click.option("--max-picks", type=int, help="The most items in one answer.  [default: 3]"),
    click.option(
        "--shortlist", type=int, help="Items that search hands to the model.  [default: 10; 5 if small]"
    ),
    click.option("--context-tokens", type=int, help="The budget for records in the prompt.  [default: 2000]"),
    click.option(
        "--scope", type=click.Choice(["shortlist", "inventory"]), help="The vocabulary.  [default: shortlist]"
    ),
    click.option("--instructions", metavar="TEXT", help="The start of the system prompt."),
    click.option("--temperature", type=float, help="[default: 0]"),
    click.option("--seed", type=int),
    click.option("--max-tokens", type=int, help="The cap on one reply."),
)


def model_options(default: str | None = DEFAULT_MODEL) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Add `--model` and its connection options, and hand the command one `model`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def with_model(*args: Any, model: str, base_url: str | None, timeout: float, **options: Any) -> Any:
            return command(*args, model=load_model(model, base_url=base_url, timeout=timeout), **options)

        fallback: dict[str, Any] = (
            {"default": default, "show_default": True} if default else {"required": True}
        )
        return stacked(
            click.option(
                "--model",
                metavar="SPEC",
                envvar="GROUNDING_MODEL",
                help="hf:NAME, openai:NAME or none.",
                **fallback,
            ),
            click.option("--base-url", metavar="URL", help="The server of an openai: model."),
            click.option(
                "--timeout",
                type=click.FloatRange(0, min_open=True),
                default=120.0,
                help="Seconds to wait for it.",
            ),
        )(with_model)

    return decorate


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set, leaving the defaults to `Settings`."""
    return {name: value for name, value in settings.items() if value is not None}


def questions_file(queries: str) -> Path:
    return QUESTIONS_FILE if queries == "example" and not Path(queries).is_file() else Path(queries)


def load_questions(queries: str | None, text: str | None = None) -> list[Question]:
    if (text is None) == (queries is None):
        raise InputError("Give either one question, in quotes, or --queries FILE.")
    if queries is None:
        return [Question(id=1, query=text or "")]
    if questions := read_questions(questions_file(queries)):
        return questions
    raise InputError(f"{queries} holds no questions.")


def embedding_progress(batches: Sequence[list[str]]) -> Any:
    return progress(batches, "Embedding", len(batches)) if len(batches) > 1 else batches


def imported(target: str, what: str) -> Any:
    """The object at MODULE:NAME, looked for as `python -m` would."""
    if "" not in sys.path:
        sys.path.append("")
    try:
        return pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot import {target!r}: {error}. Write it as {what}.") from None
