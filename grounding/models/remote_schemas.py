"""The schemas to offer a server, from the strongest to none at all."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from grounding._inventory import InputError
from grounding.models.protocol import AnswerForm, Enforcement
from grounding.models.providers import Provider
from grounding.models.shapes import is_strict, without

_BOUNDS = ("maxItems", "minimum", "maximum", "format")


class Offer(NamedTuple):
    parameters: dict[str, Any]
    vocabulary_by: Enforcement
    schema_by: Enforcement
    loss: str = ""
    """What the user must be told if the stronger offers were refused."""


def schema_offers(form: AnswerForm, provider: Provider) -> Iterator[Offer]:
    if form.as_json and form.enforced:
        if form.names and form.unshown:
            raise InputError(
                f"A vocabulary of {len(form.names) + form.unshown:,} names is too large to send to a server. Use "
                "--scope shortlist, narrow it with --where, or use a local model (--model hf:NAME)."
            )
        if form.names and provider.refuses_enum(form.names):
            raise InputError(
                f"A vocabulary of {len(form.names):,} names ({sum(map(len, form.names)):,} characters) is over "
                "this provider's limit for an enum. Limit it to a shortlist (--scope shortlist, --shortlist N)."
            )
        schema = form.json_schema()
        unbounded = without(schema, *_BOUNDS)
        if provider.accepts_max_items and schema != unbounded:
            yield Offer(_response_format(schema), "server", "server")
        loss = "The server refused maxItems or another bound, so that is checked here instead."
        yield Offer(_response_format(unbounded), "server", "server", loss)
        if form.names:
            loss = "The server refused the enum, so the vocabulary was only prompted."
            yield Offer(_response_format(without(unbounded, "enum")), "prompt", "server", loss)
    yield Offer(
        {}, "prompt", "prompt", "The server refused every schema, so the reply's form was only prompted."
    )


def _response_format(schema: dict[str, Any]) -> dict[str, Any]:
    json_schema = {"name": "recommendation", "strict": is_strict(schema), "schema": schema}
    return {"response_format": {"type": "json_schema", "json_schema": json_schema}}
