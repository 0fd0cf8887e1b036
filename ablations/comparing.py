"""Compare two runs, and hold one to thresholds."""

import operator
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from ablations.analysis import read_run
from ablations.contrasts import Term, paired_test
from ablations.folder import RunFolder
from ablations.metrics import HIGHER_IS_BETTER, METRICS, by_question
from ablations.records import Arm
from ablations.stats import ALPHA, holm
from ablations.summary import ArmSummary, PairedTest, Summary
from grounding import InputError

_COMPARED = ("hr", "p_any", "accuracy", "right_abstention", "unfinished")
_THRESHOLD = re.compile(r"(?:(.+):)?\s*(\w+)\s*(<=|>=|<|>)\s*(\d+\.?\d*|\.\d+)\s*(%?)")
_OPERATORS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_FIGURES = [
    name
    for name, field in ArmSummary.model_fields.items()
    if field.annotation in (int, int | None, float | None)
]


class Comparison(BaseModel):
    tests: list[PairedTest]
    """The new run less the old, on the questions that both asked. Holm's correction runs over them all."""
    regressions: list[str]


def compare(
    old: str | os.PathLike[str], new: str | os.PathLike[str], *, tolerance: float | None = None
) -> Comparison:
    """Score both runs with today's detector, and set each old arm against its counterpart.

    A regression is a significant change for the worse, one of more than `tolerance`, or something the new run lacks.
    """
    before, after = read_run(RunFolder(old)), read_run(RunFolder(new))
    asked = after.manifest.questions
    same = {id for id, q in before.manifest.questions.items() if id in asked and asked[id].query == q.query}
    counterparts = _counterparts(list(before.readings), list(after.readings))
    if not same or not any(arm in after.readings for arm in counterparts.values()):
        raise InputError(
            "The runs share no question or no arm. Run both with the same --queries and --configs."
        )
    tests, regressions = [], []
    for arm, counterpart in counterparts.items():
        was = [r for r in before.readings[arm] if r.response.question in same]
        now = [r for r in after.readings.get(counterpart, []) if r.response.question in same]
        if lacking := len(by_question(before.readings[arm], "hr").keys() - by_question(now, "hr").keys()):
            regressions.append(
                f"{counterpart.label}: the new run has no answer to {lacking} of the questions."
            )
        terms = [Term(counterpart.label, now, 1), Term(arm.label, was, -1)]
        tests += [
            test for metric in _COMPARED if (test := paired_test("runs", counterpart.label, metric, terms))
        ]
    for test, p in zip(tests, holm([test.p for test in tests]), strict=True):
        test.p_holm = p
        worse = test.difference.value * (-1 if test.metric in HIGHER_IS_BETTER else 1)
        if worse > 0 and (p < ALPHA or (tolerance is not None and worse > tolerance + 1e-9)):
            regressions.append(
                f"{test.name}: {test.metric} is worse by {100 * worse:.1f} points (p = {p:.3f})."
            )
    return Comparison(tests=tests, regressions=regressions)


def _counterparts(old: Sequence[Arm], new: Sequence[Arm]) -> dict[Arm, Arm]:
    """Arms pair by model, but where one model has taken another's place, those two pair."""
    was, now = ({arm.model for arm in arms} - {"none"} for arms in (old, new))
    renamed = dict(zip(was - now, now - was, strict=True)) if len(was - now) == len(now - was) == 1 else {}
    return {arm: arm.model_copy(update={"model": renamed.get(arm.model, arm.model)}) for arm in old}


class Threshold(NamedTuple):
    """A condition such as `full:p_any<=0.02`, on every arm or on those with a configuration, model or label."""

    arm: str | None
    figure: str
    sign: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Threshold":
        if not (parts := _THRESHOLD.fullmatch(text.strip())):
            raise InputError(
                f"Cannot read the threshold {text!r}. Write it as 'full:p_any<=0.02' or 'accuracy>=60%'."
            )
        arm, figure, sign, limit, is_percent = parts.groups()
        if figure.lower() not in _FIGURES:
            raise InputError(f"Unknown figure {figure!r}. Use one of: {', '.join(_FIGURES)}.")
        if figure.lower() in METRICS and not is_percent and float(limit) > 1:
            raise InputError(f"{figure} is a fraction. Write {limit}% or {float(limit) / 100:g}.")
        return cls(arm and arm.strip(), figure.lower(), sign, float(limit) / (100 if is_percent else 1))

    def breaches(self, summary: Summary) -> Iterator[str]:
        """What cannot be shown to meet the threshold breaches it."""
        wanted = (self.arm or "").casefold()
        arms = [a for a in summary.arms if wanted in ("", *map(str.casefold, (a.config, a.model, a.label)))]
        if not arms:
            yield f"The run has no arm {self.arm!r}."
        for arm in arms:
            value = getattr(arm, self.figure)
            if arm.missing or (arm.failed and self.figure not in ("failed", "unfinished")):
                yield f"{arm.label} is incomplete, so {self.figure} cannot be checked."
            elif value is None:
                yield f"{arm.label} has no {self.figure}."
            elif not _OPERATORS[self.sign](value, self.limit):
                yield f"{arm.label}: {self.figure} is {value:.4g}, and must be {self.sign} {self.limit:g}."
