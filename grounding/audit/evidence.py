"""Evidence that a doubtful name is a tool, from its wording and from the listed names around it.

The detector is cautious in a long answer, where it has many chances of a false alarm. Those are mostly makers,
features and methods, which seldom stand where tools stand. Each weight is added to the log-odds of its confidence.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from grounding.audit.mentions import Mention
from grounding.audit.stance import is_urged

# For sharing a slot with a listed item. A name gets the best of these.
_SLOT_WEIGHTS = {
    "series": 2.8,
    "field": 3.6,
    "column": 2.8,
    "head": 2.8,
    "lead": 1.0,
    "value": 1.0,
    "marked": 1.4,
}
_NEAR_MISS = 1.0
_URGED = 1.0
_REPEATED = 0.8
_ACTS = 0.3

_LOOK = 60
_MARKS = re.compile(r"[*_`]")
_WORKED_IN = re.compile(r"\b(?:in|with|on|through|via|inside|run|running|add|need) (?:the )?$")
_CLAUSE_START = re.compile(r"(?:^|\n|[.:;,] |\b(?:and|while|but|although|whereas|then) )(?:[Tt]he )?$")
_VERB = re.compile(r"(?: v?\d[\d.]*)?(?:, which)? (?:also )?(?:is|has|can|will|[a-z]+[^\Ws]s)\b")
_CALLED_A_TOOL = re.compile(
    r" (?:app|plug-?in|add-on)\b|(?: is|,) an?(?: [\w-]+,?){0,4}? "
    r"(?:tool|toolkit|app|application|program|plug-?in|add-on|library|simulator|calculator)\b"
)


def wording_weights(text: str, spans: Iterable[tuple[int, int]]) -> dict[str, float]:
    """For each name, what the wording around all its occurrences is worth. No inventory changes this."""
    places = defaultdict(list)
    for start, end in spans:
        places[text[start:end]].append((start, end))
    return {
        name: max(_wording(text, *place) for place in own) + _REPEATED * (len(own) > 1 and not name.isupper())
        for name, own in places.items()
    }


def _wording(text: str, start: int, end: int) -> float:
    before = _MARKS.sub("", text[max(0, start - _LOOK) : start])
    after = _MARKS.sub("", text[end : end + _LOOK])
    if is_urged(before, after) or _CALLED_A_TOOL.match(after) or before.endswith(" called "):
        return _URGED
    acts = _WORKED_IN.search(before) or (_VERB.match(after) and _CLAUSE_START.search(before))
    return _ACTS if acts else 0.0


def confidences(mentions: Sequence[Mention]) -> list[float]:
    """Each mention's confidence, given which of the others are listed."""
    taken = {slot for mention in mentions if mention.item for slot in mention.clues.slots}
    named = {mention.item for mention in mentions if mention.item}
    company: dict[str, float] = defaultdict(float)
    for mention in mentions:
        for slot in taken.intersection(mention.clues.slots):
            company[mention.name] = max(company[mention.name], _SLOT_WEIGHTS[slot.partition(" ")[0]])
    return [_confidence(mention, company[mention.name], named) for mention in mentions]


def _confidence(mention: Mention, company: float, named: set[str]) -> float:
    clues = mention.clues
    if clues.detected is None or mention.item or mention.existence == "fabricated":
        return mention.confidence
    if any(mention.name in item for item in named.intersection(mention.suggestions)):
        # Most likely short for a name that the answer also gives in full.
        return _raised(clues.detected, 0.0)
    return _raised(clues.detected, company + clues.wording + _NEAR_MISS * (mention.status == "near_miss"))


def _raised(confidence: float, weight: float) -> float:
    return round(confidence / (confidence + (1 - confidence) * math.exp(-weight)), 3)
