"""The answer classifier: a calibrated chance that an answer is sound, learnt from labelled answers."""

from grounding.checks.classifier.check import ClassifierCheck
from grounding.checks.classifier.evaluation import Bin, Evaluation, Figures, cross_validate, evaluate
from grounding.checks.classifier.examples import Example, read_examples
from grounding.checks.classifier.model import Classifier, Prediction
from grounding.checks.classifier.training import train

__all__ = [
    "Bin",
    "Classifier",
    "ClassifierCheck",
    "Evaluation",
    "Example",
    "Figures",
    "Prediction",
    "cross_validate",
    "evaluate",
    "read_examples",
    "train",
]
