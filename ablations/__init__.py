"""Measure which grounding mechanisms a model needs on an inventory."""

from ablations.comparing import Comparison, compare
from ablations.design import ModelSpec
from ablations.experiment import ablate, estimate, score
from ablations.importing import import_responses
from ablations.planning import Estimate
from ablations.records import Arm
from ablations.report import chart_svg, markdown_table, print_table
from ablations.stats import Interval
from ablations.summary import (
    ArmSummary,
    C3Verdict,
    CategoryRates,
    Judged,
    OutsideName,
    PairedTest,
    Recall,
    Summary,
)

__all__ = [
    "Arm",
    "ArmSummary",
    "C3Verdict",
    "CategoryRates",
    "Comparison",
    "Estimate",
    "Interval",
    "Judged",
    "ModelSpec",
    "OutsideName",
    "PairedTest",
    "Recall",
    "Summary",
    "ablate",
    "chart_svg",
    "compare",
    "estimate",
    "import_responses",
    "markdown_table",
    "print_table",
    "score",
]
