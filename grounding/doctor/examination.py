"""Run the probes in order, leave out those that an earlier one has settled, and say what to do."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from pydantic import BaseModel

from grounding.doctor import transport
from grounding.doctor.endpoint import Endpoint, Observation, Outcome, Refused
from grounding.doctor.schemas import PROSE, SchemaProbes
from grounding.errors import ModelError

PROMPT_TOKENS = 5000
"""Past the 4,096 that many local servers allow by default."""

_FAULTS = ("ignored", "broken", "refused")
_STILL_CHECKED = "Replies are still checked, so expect more retries and rejections."
_ADVICE = {
    "usage": "Token counts will be missing, and a prompt that the server cuts will go unnoticed.",
    "schema": f"Turn on the server's structured output, or use another server. {_STILL_CHECKED}",
    "enum": f"The vocabulary is only prompted. Keep the records in the prompt (--config C5). {_STILL_CHECKED}",
    "one_value_enum": f"A filter that leaves one item leaves the model unconstrained. {_STILL_CHECKED}",
    "large_enum": "Keep to a shortlist (--scope shortlist, the default).",
    "symbols": "Give items with such names a plain name, and keep the other as an alias.",
    "quotes": "Nothing to do: `ask` sends stand-ins for such names. Avoid them in your own schemas.",
    "empty_list": "The model may be forced to pick. Measure abstention with `grounding ablate`.",
    "max_items": "Nothing to do: `ask` caps the number of picks itself.",
    "tool_calls": "Check calls with `wrap` or the proxy, and check that the model's template supports tools.",
    "streaming": "Do not rely on a stream from this endpoint. `ask` uses none.",
    "long_prompt": "Raise the server's context size (OLLAMA_CONTEXT_LENGTH, llama-server -c), or keep "
    "--context-tokens well below it.",
}


class Diagnosis(BaseModel, frozen=True):
    probe: str
    outcome: Outcome
    problem: bool
    """A fault that weakens `ask`, rather than one that it works around or never meets."""
    detail: str
    advice: str = ""


class _Probe(NamedTuple):
    name: str
    run: Callable[[], Observation]
    needs: str = ""
    problems: tuple[Outcome, ...] = ()


def examine(endpoint: Endpoint, prompt_tokens: int = PROMPT_TOKENS) -> Iterator[Diagnosis]:
    """Raises `ModelError` if the first call fails, or a later one fails as all the rest would."""
    bare = endpoint.say(PROSE)
    probes = SchemaProbes(endpoint, bare)
    failed: dict[str, str] = {}
    plan = [
        _Probe("usage", lambda: transport.usage(bare)),
        _Probe("schema", probes.schema, problems=("ignored", "refused")),
        _Probe("enum", probes.enum, "schema", ("ignored", "refused")),
        _Probe("one_value_enum", probes.one_value_enum, "enum", ("ignored", "refused")),
        _Probe("large_enum", probes.large_enum, "enum", ("ignored",)),
        _Probe("symbols", probes.symbols, "enum", ("broken", "refused")),
        _Probe("quotes", probes.quotes, "enum"),
        _Probe("empty_list", probes.empty_list, "enum", ("broken",)),
        _Probe("max_items", probes.max_items, "enum"),
        _Probe("tool_calls", lambda: transport.tool_calls(endpoint)),
        _Probe("streaming", lambda: transport.streaming(endpoint, None if "enum" in failed else probes)),
        _Probe("long_prompt", lambda: transport.long_prompt(endpoint, prompt_tokens, bare), "", ("broken",)),
    ]
    for probe in plan:
        if cause := failed.get(probe.needs):
            failed[probe.name] = cause
            outcome, detail = Observation("unknown", f"Not tried, since the {cause} probe failed.")
        else:
            outcome, detail = _observed(probe)
            if outcome in (*_FAULTS, "error"):
                failed[probe.name] = probe.name
        # The message for a prompt that is too long has its own advice.
        advised = outcome in _FAULTS and (probe.name, outcome) != ("long_prompt", "refused")
        advice = _ADVICE[probe.name] if advised else ""
        yield Diagnosis(
            probe=probe.name, outcome=outcome, problem=outcome in probe.problems, detail=detail, advice=advice
        )


def _observed(probe: _Probe) -> Observation:
    try:
        return probe.run()
    except Refused as refusal:
        return Observation("refused", str(refusal))
    except ModelError as error:
        # A stream can break, and a long prompt time out, on a server that is otherwise well.
        fragile = probe.name in ("streaming", "long_prompt") and error.kind in ("timeout", "connection")
        if fragile or error.kind == "service":
            return Observation("error", str(error))
        raise
