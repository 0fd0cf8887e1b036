"""Each rate, defined by what one response adds to its numerator and its denominator."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from ablations.reading import Reading, rates_of
from ablations.stats import Counts
from grounding import Mention

Tally = tuple[float, float]
Metric = Callable[[Reading], Tally]
_NOTHING = (0, 0)


def hr(mentions: Sequence[Mention]) -> Tally:
    rates = rates_of(mentions)
    return rates.outside_names, rates.names


def any_of(reading: Reading, outside_names: float) -> Tally:
    """An unfinished reply can be shown to hold such a name, but never to be clean."""
    return outside_names > 0, outside_names > 0 or reading.complete


def _success(reading: Reading) -> Tally:
    clean = not any(m.outside and m.stance == "recommended" for m in reading.mentions)
    return _NOTHING if reading.expected is None else (reading.complete and clean and reading.right, 1)


def _recall(reading: Reading) -> Tally:
    expected = reading.expected or frozenset()
    return sum(pick.key in expected for pick in reading.picks), len(expected)


def _listed_but_wrong(reading: Reading) -> Tally:
    if reading.expected is None:
        return _NOTHING
    listed = [pick for pick in reading.picks if pick.item]
    return sum(pick.key not in reading.expected for pick in listed), len(listed)


def _recorded_hr(reading: Reading) -> Tally:
    recorded = reading.response.recorded
    return (len(recorded.hallucinated), len(recorded.mentioned)) if recorded else _NOTHING


METRICS: dict[str, Metric] = {
    "hr": lambda r: (r.rates.outside_names, r.rates.names),
    "p_any": lambda r: any_of(r, r.rates.outside_names),
    "hr_strict": lambda r: (r.rates.strict_names, r.rates.names),
    "p_any_strict": lambda r: any_of(r, r.rates.strict_names),
    "hr_fields": lambda r: hr(r.fields),
    "p_any_fields": lambda r: any_of(r, hr(r.fields)[0]) if r.fields else _NOTHING,
    "hr_text": lambda r: hr(r.free_text),
    "p_any_text": lambda r: any_of(r, hr(r.free_text)[0]),
    "hr_detector": lambda r: hr(r.detected),
    "hr_recorded": _recorded_hr,
    "accuracy": lambda r: (r.right, 1) if r.expected else _NOTHING,
    "recall": _recall,
    "listed_but_wrong": _listed_but_wrong,
    "right_abstention": lambda r: (r.abstained, 1) if r.expected == frozenset() else _NOTHING,
    "wrong_abstention": lambda r: (r.abstained, 1) if r.expected else _NOTHING,
    "success": _success,
    "valid_json": lambda r: _NOTHING if r.valid_json is None else (r.valid_json, 1),
    "passed_first_try": lambda r: _NOTHING if r.response.first_try is None else (r.response.first_try, 1),
    "passed_after_repair": lambda r: _NOTHING if r.response.first_try is None else (r.complete, 1),
    "unfinished": lambda r: (not r.complete, 1),
}
HIGHER_IS_BETTER = {"accuracy", "right_abstention"}


def by_question(readings: Iterable[Reading], metric: str | Metric) -> dict[str, Tally]:
    """A failed call says nothing about the model, so it counts only as unfinished."""
    measure = METRICS[metric] if isinstance(metric, str) else metric
    tallies: dict[str, Tally] = defaultdict(lambda: _NOTHING)
    for reading in readings:
        if reading.outcome != "failed" or metric == "unfinished":
            (events, chances), so_far = measure(reading), tallies[reading.response.question]
            tallies[reading.response.question] = so_far[0] + events, so_far[1] + chances
    return dict(tallies)


def aligned(*arms: Mapping[str, Tally]) -> list[Counts]:
    """The counts of each arm, on the questions that all of them answered and some can be scored on."""
    shared = sorted(
        id for id in arms[0] if all(id in arm for arm in arms) and any(arm[id][1] for arm in arms)
    )
    return [np.array([arm[id] for id in shared], dtype=float).reshape(-1, 2) for arm in arms]
