"""The C3 verdict: does a schema alone raise HR over no grounding, or does the detector only see more in JSON?"""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from ablations.contrasts import Readings, sibling
from ablations.metrics import aligned, by_question
from ablations.stats import Counts, Interval, correlation, paired_sum, rate, weighted_sum
from ablations.summary import C3Verdict, Recall
from grounding.detect import find_names
from grounding.detect.scoring import score

MARGIN = 0.05
"""It takes ruling out a rise of this much to say "no anomaly"."""
_LEAST_LABELLED_NAMES = 30
_LEAST_RECALL = 0.01


def measure_recall(records: Iterable[Mapping[str, Any]], source: str) -> Recall | None:
    """On labelled answers. None if they hold too few names in either format."""
    tallies: dict[str, list[tuple[float, float]]] = {"prose": [], "json": []}
    for record in records:
        scores = score([record], lambda text: [(name.start, name.end) for name in find_names(text)])
        form = "json" if "json" in scores else "prose"
        tallies[form].append((round(scores[form].recall * scores[form].names), scores[form].names))
    if min(sum(names for _, names in each) for each in tallies.values()) < _LEAST_LABELLED_NAMES:
        return None
    prose, in_json = (rate(np.array(each, dtype=float)) for each in tallies.values())
    assert prose and in_json
    return Recall(prose=prose, json_text=in_json, source=source)


@cache
def shipped_recall() -> Recall:
    labels = files("grounding.detect").joinpath("labelled.jsonl")
    records = map(json.loads, labels.read_bytes().splitlines())
    recall = measure_recall(records, "the model-labelled answers that ship with it")
    assert recall
    return recall


def c3_verdicts(readings: Readings, recall: Recall) -> list[C3Verdict]:
    verdicts = []
    for arm in (arm for arm in readings if arm.config == "C3"):
        like = sibling(arm, "C0")
        baseline = like if like in readings else like.model_copy(update={"fill_slots": False})
        if baseline in readings:
            detected, counted = (
                aligned(by_question(readings[arm], metric), by_question(readings[baseline], metric))
                for metric in ("hr_detector", "hr")
            )
            verdicts.append(
                C3Verdict(
                    arm=arm.label,
                    baseline=baseline.label,
                    questions=len(detected[0]),
                    gap_with_fields=paired_sum(counted, [1, -1]),
                    **weigh(detected[0], detected[1], recall),
                )
            )
    return verdicts


def weigh(c3: Counts, c0: Counts, recall: Recall) -> dict[str, Any]:
    """An anomaly must show both as measured and once recall is corrected for."""
    gap, corrected = paired_sum([c3, c0], [1, -1]), _corrected_gap(c3, c0, recall)
    verdict, could_explain = "too few questions to tell", False
    if gap and corrected:
        could_explain = corrected.low <= 0 < gap.low
        if min(gap.low, corrected.low) > 0:
            verdict = "anomaly"
        elif corrected.high < MARGIN and (gap.high < MARGIN or could_explain):
            verdict = "no anomaly"
    return {"verdict": verdict, "gap": gap, "corrected_gap": corrected, "bias_could_explain": could_explain}


def _true_hr(seen: float, recall: float) -> float:
    """Listed names are found by rule, so a detector's misses thin out only the outside ones."""
    return seen / (seen + max(recall, _LEAST_RECALL) * (1 - seen))


def _corrected_gap(c3: Counts, c0: Counts, recall: Recall) -> Interval | None:
    rates, doubts = [], []
    for counts, found in ((c3, recall.json_text), (c0, recall.prose)):
        if not (seen := rate(counts)):
            return None
        value, low, high = (_true_hr(each, found.value) for each in (seen.value, seen.low, seen.high))
        rates.append(Interval(value=value, low=low, high=high))
        # What not knowing the recall exactly adds.
        low, high = (_true_hr(seen.value, each) - value for each in (found.high, found.low))
        doubts.append(Interval(value=0, low=low, high=high))
    return weighted_sum([weighted_sum(rates, [1, -1], correlation([c3, c0])), *doubts], [1, 1, -1])
