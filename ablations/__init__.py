"""Measure which grounding mechanisms a model needs on an inventory."""

from ablations.design import ModelSpec
from ablations.experiment import ablate, score
from ablations.summary import Summary, print_table

__all__ = ["ModelSpec", "Summary", "ablate", "print_table", "score"]
