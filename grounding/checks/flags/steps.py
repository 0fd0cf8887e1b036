"""Steps that the answer's own numbering or wording shows to be missing."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from grounding.checks.flags.kinds import Hit
from grounding.checks.flags.listings import Listing
from grounding.checks.flags.reading import Reading, phrases

_REFERENCE = phrases(r"(?:in|from|to|see|repeat) step (\d{1,3})")
_STEP_NUMBER = re.compile(r"(?<![\w.])(\d{1,3})[.):][ *]")
_OMITTED = phrases(r"(?:steps|details|the rest) (?:are |is )?(?:omitted|left out|skipped)")
_PROMISE = phrases(r"(?:these|following|the) steps(?=:)")
_WRAP_UP = phrases("that's (?:it|all)|done")


def missing_steps(reading: Reading, found: Sequence[Listing]) -> Iterator[Hit]:
    numbers = {number for listing in found for number in listing.numbers}
    # A step may be numbered in another style, or share a line with the one before.
    numbers |= set(map(int, _STEP_NUMBER.findall(reading.text) if numbers else ()))
    for listing in found:
        for (before, number), entry in zip(pairwise(listing.numbers), listing.entries[1:], strict=False):
            if listing.numbers[0] <= 1 and number > before + 1 and before + 1 not in numbers:
                problem = f"is number {number}, and follows number {before}."
                yield Hit("missing_steps", entry.start, entry.end, "high", problem, of_layout=True)
        for entry in listing.entries[:-1] if listing.numbers else ():
            if entry.words in ("...", "…", "???", "TODO", "TBD"):
                yield Hit("missing_steps", entry.start, entry.end, "high", "stands in for a step.")
    for reference in _REFERENCE.finditer(reading.words) if numbers else ():
        if int(reference[1]) not in numbers:
            yield Hit("missing_steps", *reference.span(), "medium", "refers to a step that is not there.")
    for omission in _OMITTED.finditer(reading.words):
        yield Hit("missing_steps", *omission.span(), "medium", "says that something is left out.")
    for sentence, following in zip(reading.sentences, [*reading.sentences[1:], None], strict=False):
        ends = following is None or (not following.bullet and _WRAP_UP.match(following.words))
        if ends and sentence.words.endswith(":") and _PROMISE.search(sentence.words):
            yield Hit("missing_steps", sentence.start, sentence.end, "high", "is followed by no steps.")
