"""One finding of the inventory check."""

import shlex
from typing import Literal

from pydantic import BaseModel, ConfigDict

# On the Zipf scale, 3.5 is about three uses in a million words.
_PLAIN_ZIPF = 3.5


class Problem(BaseModel):
    """Something that will hurt results, and how to mend it."""

    model_config = ConfigDict(frozen=True)

    kind: Literal[
        "empty",
        "collision",
        "enum_refused",
        "bad_replacement",
        "missing_description",
        "near_collision",
        "plain_word",
        "likely_duplicate",
        "likely_alias",
    ]
    names: tuple[str, ...]
    """The items concerned."""
    message: str
    fix: str
    """Usually a command for a store. In a file, make the same change by hand."""
    alias: str = ""
    """The proposal, for a likely alias."""


def command(verb: str, *arguments: str, **options: str) -> str:
    flags = [part for option, value in options.items() for part in (f"--{option}", value)]
    dashed = any(argument.startswith("-") for argument in arguments)
    words = [*flags, "--", *arguments] if dashed else [*arguments, *flags]
    return shlex.join(["grounding", "inventory", verb, *words])


def is_plain_word(text: str) -> bool:
    """One common English word. A capital inside it, as in "GitHub" or "AWS", marks a name."""
    from wordfreq import zipf_frequency

    unmarked = text.isascii() and text.isalpha() and text[1:] == text[1:].lower()
    return unmarked and zipf_frequency(text, "en") >= _PLAIN_ZIPF
