"""Hold a run's figures to limits, as in `--require`."""

import operator
import re
from collections.abc import Iterator
from typing import NamedTuple

from ablations.metrics import METRICS
from ablations.summary import ArmSummary, Summary
from grounding import InputError

_THRESHOLD = re.compile(r"(?:(.+):)?\s*(\w+)\s*(<=|>=|<|>)\s*(\d+\.?\d*|\.\d+)\s*(%?)")
_OPERATORS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_FIGURES = [
    name
    for name, field in ArmSummary.model_fields.items()
    if field.annotation in (int, int | None, float | None)
]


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
