"""Compare two runs, question by question."""

import os
from collections.abc import Sequence

from pydantic import BaseModel

from ablations.analysis import read_run
from ablations.contrasts import Term, paired_test
from ablations.folder import RunFolder
from ablations.metrics import HIGHER_IS_BETTER, by_question
from ablations.records import Arm
from ablations.stats import ALPHA, holm
from ablations.summary import PairedTest
from grounding import InputError

_COMPARED = ("hr", "p_any", "accuracy", "right_abstention", "unfinished")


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
