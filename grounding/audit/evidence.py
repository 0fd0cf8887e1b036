"""Evidence that a doubtful name is a tool, from its wording and from the listed names around it.

The detector is cautious in a long answer, where it has many chances of a false alarm. Those are mostly makers,
features and methods, which seldom stand where tools stand. A weight is added to the log-odds of its confidence.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from grounding.audit.mentions import Mention
from grounding.audit.stance import is_urged

# A name gets only its best weight: the clues go together, so their sum would mostly raise false alarms.
# For sharing a slot with a listed item.
_SLOT_WEIGHTS = {
    "field": 2.2,
    "column": 1.6,
    "series": 1.4,
    "head": 1.2,
    "lead": 0.3,
    "value": 0.1,
    "marked": 0.1,
}
_URGED = 0.55
_REPEATED = 0.3
_ACTS = 0.15
# For a name with no clue at all, in an answer that shows where its tools stand by naming several listed ones.
_APART = -1.0
_SEVERAL = 3
_FLOOR_WHEN_APART = 0.9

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
        name: max(_REPEATED * (len(own) > 1), *(_wording(text, *place) for place in own))
        for name, own in places.items()
    }


def _wording(text: str, start: int, end: int) -> float:
    before = _MARKS.sub("", text[max(0, start - _LOOK) : start])
    after = _MARKS.sub("", text[end : end + _LOOK])
    if after.startswith(("'s", "’s")):
        return 0.0
    if is_urged(before, after) or _CALLED_A_TOOL.match(after) or before.endswith(" called "):
        return _URGED
    acts = _WORKED_IN.search(before) or (_VERB.match(after) and _CLAUSE_START.search(before))
    return _ACTS if acts else 0.0


def confidences(mentions: Sequence[Mention]) -> list[float]:
    """Each mention's confidence, given which of the others are listed."""
    taken = {slot for mention in mentions if mention.item for slot in mention.clues.slots}
    several = len({mention.item for mention in mentions if mention.item}) >= _SEVERAL
    weights: dict[str, float] = defaultdict(float)
    for mention in mentions:
        shared = (_SLOT_WEIGHTS[slot.partition(" ")[0]] for slot in taken.intersection(mention.clues.slots))
        weights[mention.name] = max(weights[mention.name], mention.clues.wording, *shared)
    return [_confidence(mention, weights[mention.name] or _APART * several) for mention in mentions]


def _confidence(mention: Mention, weight: float) -> float:
    detected = mention.clues.detected
    if detected is None or mention.item or mention.existence == "fabricated":
        return mention.confidence
    weighed = detected / (detected + (1 - detected) * math.exp(-weight))
    return round(max(weighed, min(detected, _FLOOR_WHEN_APART)), 3)
