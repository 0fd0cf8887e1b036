"""Measure which grounding mechanisms a model needs on an inventory."""

from ablations.comparing import Comparison, compare
from ablations.design import ModelSpec
from ablations.experiment import ablate, estimate, score
from ablations.importing import import_responses
from ablations.report import chart_svg, markdown_table, print_table
from ablations.summary import ArmSummary, Summary

__all__ = [
    "ArmSummary",
    "Comparison",
    "ModelSpec",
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
