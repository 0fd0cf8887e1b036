"""Fit a profile to labelled questions, and measure it on questions that it did not fit."""

from grounding.calibration.labels import read_labelled
from grounding.calibration.measuring import CoveragePoint, Measures
from grounding.calibration.run import Calibration, calibrate
from grounding.choosing import ConfidenceWeights, Policy
from grounding.profiles import ModelProfile, StoppingRule

__all__ = [
    "Calibration",
    "ConfidenceWeights",
    "CoveragePoint",
    "Measures",
    "ModelProfile",
    "Policy",
    "StoppingRule",
    "calibrate",
    "read_labelled",
]
