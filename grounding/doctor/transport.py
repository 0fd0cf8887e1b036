"""Probes of everything but the schema: usage, tool calls, streams and long prompts."""

import secrets
from itertools import cycle, islice

from grounding.doctor.endpoint import Endpoint, Observation
from grounding.doctor.schemas import NAMES, OFF_THE_LIST, SchemaProbes, enum_schema
from grounding.models.protocol import Reply
from grounding.models.shapes import closed_object
from grounding.rendering import shorten

# Every tokenizer spends at least a token on a word, and hardly any spends two on these.
_FILLER = ("the", "old", "man", "and", "his", "dog", "went", "down", "to", "see", "a", "big", "red", "house")
_COUNTED_AT_LEAST = 0.9


def usage(reply: Reply) -> Observation:
    if reply.prompt_tokens and reply.completion_tokens:
        counts = f"{reply.prompt_tokens:,} prompt and {reply.completion_tokens:,} completion tokens"
        return Observation("works", f"It reported {counts}.")
    return Observation("broken", "It reported no token counts.")


def tool_calls(endpoint: Endpoint) -> Observation:
    function = {
        "name": "find_part",
        "description": "Find a part.",
        "parameters": closed_object({}),
        "strict": True,
    }
    reply, called = endpoint.call_tools(
        "Call the tool order_part.", {"type": "function", "function": function}
    )
    if others := [str(name) for name in called if name != "find_part"]:
        return Observation("broken", f"It called a tool that was not offered: {shorten(others[0], 80)}")
    if called:
        return Observation("works", "Told to call another, it called the offered tool.")
    if reply.finish != "stop":
        return Observation("unknown", "The reply ended before any call.")
    return Observation("ignored", "It made no call, although tool_choice required one.")


def streaming(endpoint: Endpoint, probes: SchemaProbes | None) -> Observation:
    """With `probes`, also whether the enum holds in a stream, which some servers build by other code."""
    reply = endpoint.stream(OFF_THE_LIST, enum_schema(NAMES) if probes else None)
    if reply is None:
        return Observation("broken", "It sent no stream, or one with no finish reason.")
    return probes.judge_enum(reply, NAMES) if probes else Observation("works", "The stream came to its end.")


def long_prompt(endpoint: Endpoint, tokens: int, short: Reply) -> Observation:
    # New codes on each run, since some servers leave a cached prompt out of their count.
    codes = [str(10_000 + secrets.randbelow(90_000)) for _ in range(3)]
    half = " ".join(islice(cycle(_FILLER), tokens // 2))
    marked = f"\n{half}\n".join(f"Code: {code}" for code in codes)
    reply = endpoint.say(f"{marked}\nWrite the three codes above, and nothing else.")
    if all(code in reply.text for code in codes):
        return Observation("works", f"The model read the start, middle and end of about {tokens:,} tokens.")
    counted = reply.prompt_tokens or 0
    if counted >= _COUNTED_AT_LEAST * tokens:
        return Observation("works", f"It counted all of the prompt: {counted:,} tokens.")
    # A count that does not grow with the prompt is a placeholder.
    if 0 < (short.prompt_tokens or 0) < counted:
        return Observation("broken", f"It read {counted:,} of about {tokens:,} tokens, and gave no error.")
    return Observation("unknown", "The model missed part of the prompt, and no token count shows why.")
