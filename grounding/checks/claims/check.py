"""The claims check."""

import os
from collections.abc import Iterable
from typing import Literal

from grounding.checks.claims.evidence import EvidenceSource
from grounding.checks.claims.verifiers import Verifier, load_verifier
from grounding.checks.protocol import Assessment, Subject
from grounding.models import Model

Source = EvidenceSource | str | os.PathLike[str]


class ClaimCheck:
    name = "claims"

    def __init__(
        self,
        evidence: Source | Iterable[Source] = (),
        verifier: Verifier | Model | str | None = None,
        threshold: float = 0.60,
        *,
        unverifiable: Literal["allow", "fail"] = "allow",
    ) -> None:
        self._verifier = load_verifier(verifier)
        self._threshold, self._unverifiable = threshold, unverifiable

    @property
    def options(self) -> dict[str, object]:
        return {"threshold": self._threshold, "unverifiable": self._unverifiable}

    def __call__(self, subject: Subject) -> Assessment:
        return Assessment(check=self.name, score=1.0, warnings=("Claims are not checked yet.",))
