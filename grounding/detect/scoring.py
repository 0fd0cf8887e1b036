"""Score a detector against labelled answers.

A record is {"id", "text", "tools": [names], "neutral": [names]}; "mentions": [{"text": name}] may stand
in for "tools". Names count once per answer, and a span is right when it overlaps a label by half or more.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

Span = tuple[int, int]
Record = Mapping[str, Any]

_STARTS_AS_JSON = re.compile(r"\s*(?:```json\s*)?\{")


class Scores(NamedTuple):
    """Figures pooled over answers. A flagged neutral name counts neither for nor against precision."""

    precision: float
    recall: float
    f1: float
    occurrence_recall: float
    neutral_flagged: float
    names: int
    answers: int
    # The share of answers in which anything but a labelled tool was found, neutral names included.
    false_alarms: float


def score(records: Iterable[Record], find_spans: Callable[[str], Iterable[Span]]) -> dict[str, Scores]:
    """Score `find_spans` under "all", and under "prose" and "json" where there are such answers."""
    totals: dict[str, Counter[str]] = {"all": Counter()}
    for number, record in enumerate(records, 1):
        text, tools, neutral = _labels(record, number)
        counts = _count(text, tools, neutral, list(find_spans(text)))
        for group in ("all", "json" if _STARTS_AS_JSON.match(text) else "prose"):
            totals.setdefault(group, Counter()).update(counts)
    return {group: _scores(counts) for group, counts in totals.items()}


def _labels(record: Record, number: int) -> tuple[str, list[str], list[str]]:
    try:
        text, neutral = record["text"], record.get("neutral", [])
        tools = record["tools"] if "tools" in record else [mention["text"] for mention in record["mentions"]]
        if isinstance(text, str) and _are_names(tools) and _are_names(neutral):
            return text, tools, neutral
    except (KeyError, TypeError, AttributeError):
        pass
    raise ValueError(
        f"Labelled record {number} cannot be scored. Give it this shape: "
        '{"text": "Try KiCad on Linux.", "tools": ["KiCad"], "neutral": ["Linux"]}'
    )


def _are_names(names: object) -> bool:
    return isinstance(names, list) and all(isinstance(name, str) and name for name in names)


def _count(text: str, tools: Sequence[str], neutral: Sequence[str], spans: Sequence[Span]) -> Counter[str]:
    labelled = [places for name in set(tools) if (places := _places(name, text))]
    tool_places = [place for places in labelled for place in places]
    neutral_places = [place for name in neutral for place in _places(name, text)]

    flagged = {text[start:end] for start, end in spans}
    right = {text[span[0] : span[1]] for span in spans if _matches(span, tool_places)}
    excused = {text[span[0] : span[1]] for span in spans if _touches(span, neutral_places)} - right
    return Counter(
        answers=1,
        names=len(labelled),
        names_found=sum(any(_matches(place, spans) for place in places) for places in labelled),
        places=len(tool_places),
        places_found=sum(_touches(place, spans) for place in tool_places),
        neutral=len(neutral),
        neutral_flagged=len(excused),
        right=len(right),
        judged=len(flagged - excused),
        false_alarms=int(flagged != right),
    )


def _places(name: str, text: str) -> list[Span]:
    """Where the name stands with no letter or digit against it."""
    places = []
    start = text.find(name)
    while start >= 0:
        end = start + len(name)
        whole = not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())
        if whole:
            places.append((start, end))
        start = text.find(name, end if whole else start + 1)
    return places


def _touches(span: Span, others: Sequence[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def _matches(span: Span, others: Sequence[Span]) -> bool:
    return any(
        2 * (min(end, span[1]) - max(start, span[0])) >= max(end, span[1]) - min(start, span[0])
        for start, end in others
    )


def _scores(counts: Counter[str]) -> Scores:
    def share(part: str, whole: str) -> float:
        return counts[part] / max(counts[whole], 1)

    precision, recall = share("right", "judged"), share("names_found", "names")
    return Scores(
        precision=precision,
        recall=recall,
        f1=2 * precision * recall / (precision + recall or 1),
        occurrence_recall=share("places_found", "places"),
        neutral_flagged=share("neutral_flagged", "neutral"),
        names=counts["names"],
        answers=counts["answers"],
        false_alarms=share("false_alarms", "answers"),
    )
