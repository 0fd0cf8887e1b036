"""The red-flag check."""

from collections.abc import Iterable

from grounding.checks.protocol import Assessment, Finding, Subject
from grounding.models import Model


class FlagCheck:
    name = "flags"

    def __init__(
        self,
        threshold: float = 0.7,
        judge: Model | str | None = None,
        enable: str | Iterable[str] = (),
        disable: str | Iterable[str] = (),
        max_length: int = 8000,
    ) -> None:
        self._threshold, self._max_length = threshold, max_length

    @property
    def options(self) -> dict[str, object]:
        return {"threshold": self._threshold, "max_length": self._max_length}

    def __call__(self, subject: Subject) -> Assessment:
        long = len(subject.text) > self._max_length
        findings = (Finding(kind="red_flag", message="The answer is too long."),) if long else ()
        warnings = ("Only the length is checked yet.",)
        return Assessment(check=self.name, score=0.5 if long else 1.0, findings=findings, warnings=warnings)
