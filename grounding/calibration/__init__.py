"""Fit a profile to labelled questions, and measure it on questions that it did not fit."""

from grounding.calibration.labels import read_labelled
from grounding.calibration.measuring import Measures
from grounding.calibration.run import Calibration, calibrate

__all__ = ["Calibration", "Measures", "calibrate", "read_labelled"]
