"""Score answers with a trained classifier, on numpy alone."""

import os
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grounding.checks.classifier import storage
from grounding.checks.classifier.features import FEATURES, Description, Floats, Vocabulary, describe
from grounding.checks.classifier.storage import Scorer, Stored

COLLAPSED = "nearly all answers get the same score, so it cannot tell them apart"
_COLLAPSED_SPAN = 0.1


@dataclass(frozen=True)
class Prediction:
    sound: float
    """The calibrated chance that the answer is not a hallucination."""
    domain: str | None
    """Whose calibration was used; None for the global one."""
    unusual: tuple[str, ...] = ()
    """The ways in which the input is far from the training data. If there are any, distrust `sound`."""
    warnings: tuple[str, ...] = ()


class Classifier:
    """Comes from `train` or `Classifier.load`. Safe to share between threads."""

    def __init__(self, stored: Stored) -> None:
        self._stored = stored
        self._vocabulary = Vocabulary(stored.terms, stored.idf)
        scorers: dict[str | None, Scorer] = {None: stored.fallback}
        scorers.update(stored.scorers.items())
        self._scorers = {name: (scorer, np.array(scorer.term_weights)) for name, scorer in scorers.items()}

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Classifier":
        return cls(storage.read(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Replace the file in one step, so that a crash leaves the old one whole."""
        storage.write(self._stored, path)

    @property
    def domains(self) -> tuple[str, ...]:
        """Those that have a calibration of their own."""
        return tuple(self._stored.scorers)

    @property
    def collapsed(self) -> tuple[str | None, ...]:
        """The domains in which training found nothing to tell answers apart by. None is the global calibration."""
        return tuple(name for name, (scorer, _) in self._scorers.items() if scorer.collapsed)

    @cached_property
    def digest(self) -> str:
        return storage.checksum(self._stored.model_dump())

    def predict(
        self, answer: str, *, question: str = "", context: str = "", domain: str | None = None
    ) -> Prediction:
        used = domain if domain in self._scorers else None
        scorer, term_weights = self._scorers[used]
        description = describe(
            answer,
            question if "question" in scorer.reads else "",
            context if "context" in scorer.reads else "",
        )
        places, values = self._vocabulary.vector(description)
        margin = (
            values @ term_weights[places] + np.dot(description.features, scorer.feature_weights) + scorer.bias
        )
        unusual = self._unusual(description, scorer)
        warnings = self._domain_warnings(domain or "")
        if scorer.collapsed:
            warnings.append(f"The answer classifier's scores collapsed in training: {COLLAPSED}.")
        if unusual:
            warnings.append(f"The answer is far from the classifier's training data: {', '.join(unusual)}.")
        return Prediction(1 - float(calibrated(margin, scorer.platt)), used, unusual, tuple(warnings))

    def _unusual(self, description: Description, scorer: Scorer) -> tuple[str, ...]:
        ranges = zip(FEATURES, description.features, scorer.least, scorer.most, strict=True)
        ways = [
            f"{'low' if value < least else 'high'} {name}"
            for name, value, least, most in ranges
            if not least <= value <= most
        ]
        if self._vocabulary.unknown_share(description) > scorer.most_unknown:
            ways.insert(0, "many unknown words")
        return tuple(ways)

    def _domain_warnings(self, domain: str) -> list[str]:
        seen = self._stored.domains
        if domain in seen or (not domain and len(seen) == 1):
            return []
        cause = f"never saw the domain {domain!r:.60}" if domain else "was given no domain"
        choices = f" Its domains: {', '.join(self.domains)}." if self.domains else ""
        return [
            f"The answer classifier {cause}, so it uses its global calibration, which may be far off.{choices}"
        ]


def calibrated(margins: Floats, platt: tuple[float, float]) -> Floats:
    """The chance of a hallucination. This form of the logistic function cannot overflow."""
    return np.exp(-np.logaddexp(0, -(platt[0] * margins + platt[1])))


def has_collapsed(chances: Floats) -> bool:
    low, high = np.quantile(chances, [0.02, 0.98])
    return bool(high - low < _COLLAPSED_SPAN)
