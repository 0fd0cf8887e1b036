"""The answer classifier as a check."""

import os
from typing import Literal

from grounding._inventory import InputError
from grounding.checks.classifier.examples import records_of
from grounding.checks.classifier.model import Classifier
from grounding.checks.protocol import Assessment, Check, Finding, Subject

_ADVICE = "Answer again, and say only what the records of the items support."


class ClassifierCheck:
    """Fails an answer that is probably hallucinated, passes one that is probably sound, and refers the rest."""

    name = "classifier"

    def __init__(
        self,
        classifier: Classifier | str | os.PathLike[str],
        domain: str | None = None,
        threshold: float = 0.3,
        *,
        confident: float = 0.7,
        unsure: Check | Literal["claims", "retry"] = "claims",
    ) -> None:
        """
        An answer fails if its chance of being sound is below `threshold`. It passes from `confident`, unless it
        is far from the training data. `unsure` settles the others: claim verification, a retry, or any check.
        """
        for option, value in {"threshold": threshold, "confident": confident}.items():
            if not 0 <= value <= 1:
                raise InputError(f"`{option}` is a chance, from 0 to 1, not {value}.")
        self._second = _second_opinion(unsure)
        self._classifier = classifier if isinstance(classifier, Classifier) else Classifier.load(classifier)
        self._domain, self._threshold, self._confident = domain, threshold, confident

    @property
    def options(self) -> dict[str, object]:
        return {
            "classifier": self._classifier.digest,
            "domain": self._domain,
            "threshold": self._threshold,
            "confident": self._confident,
            "unsure": "retry"
            if self._second is None
            else {"name": self._second.name, **self._second.options},
        }

    def __call__(self, subject: Subject) -> Assessment:
        context = records_of(subject.mentions, subject.inventory)
        prediction = self._classifier.predict(
            subject.text, question=subject.question, context=context, domain=self._domain
        )
        sound, warnings = prediction.sound, prediction.warnings
        findings = []
        if sound < self._threshold:
            message = f"The answer resembles hallucinated ones. {_ADVICE}"
            findings.append(Finding(kind="likely_hallucination", message=message))
        elif sound < self._confident or prediction.unusual:
            if self._second is not None:
                second = self._second(subject)
                return second.model_copy(update={"check": self.name, "warnings": warnings + second.warnings})
            findings.append(
                Finding(kind="low_confidence", message=f"The answer may be unsupported. {_ADVICE}")
            )
        return Assessment(check=self.name, score=sound, findings=findings, warnings=warnings)


def _second_opinion(unsure: Check | str) -> Check | None:
    if unsure == "retry":
        return None
    if unsure == "claims":
        from grounding.checks.claims import ClaimCheck

        return ClaimCheck()
    if isinstance(unsure, type) or not isinstance(unsure, Check):
        raise InputError(
            f'`unsure` is "claims", "retry" or a check such as ClaimCheck(), not {unsure!r:.60}.'
        )
    return unsure
