"""The claims check."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal

from grounding._inventory import MAX_QUESTION_LENGTH, InputError
from grounding.audit.auditor import MAX_ANSWER_LENGTH
from grounding.checks.claims.evidence import Documents, EvidenceSource
from grounding.checks.claims.judging import Judge
from grounding.checks.claims.page import Topic
from grounding.checks.claims.splitting import statements_in
from grounding.checks.claims.verifiers import Verifier, load_verifier
from grounding.checks.protocol import Assessment, Claim, Finding, Subject
from grounding.models import Model
from grounding.rendering import quoted, shorten

Source = EvidenceSource | str | os.PathLike[str]
_UNVERIFIABLE_WORTH = 0.5
_MAX_QUOTE = 200


class ClaimCheck:
    """Checks what an answer says about listed items.

    `evidence` takes sources, or paths of documents. `verifier` judges what the rules leave uncertain.
    A claim is supported from a score of `threshold`. Unverifiable claims fail an answer always ("fail"), never
    ("allow"), or when they pull its mean score under that threshold ("limit").
    """

    name = "claims"

    def __init__(
        self,
        evidence: Source | Iterable[Source] = (),
        verifier: Verifier | Model | str | None = None,
        threshold: float = 0.60,
        *,
        unverifiable: Literal["allow", "limit", "fail"] = "limit",
    ) -> None:
        if not isinstance(threshold, int | float) or not 0 < threshold <= 1:
            raise InputError(f"The support threshold is above 0 and at most 1, not {threshold!r:.40}.")
        if unverifiable not in ("allow", "limit", "fail"):
            raise InputError(f'`unverifiable` is "allow", "limit" or "fail", not {unverifiable!r:.40}.')
        self._sources = _sources(evidence)
        self._verifier = load_verifier(verifier)
        self._threshold, self._unverifiable = threshold, unverifiable

    @property
    def options(self) -> dict[str, object]:
        return {
            "evidence": [str(getattr(source, "name", type(source).__name__)) for source in self._sources],
            "verifier": self._verifier.name if self._verifier else None,
            "threshold": self._threshold,
            "unverifiable": self._unverifiable,
        }

    def __call__(self, subject: Subject) -> Assessment:
        if len(subject.text) > MAX_ANSWER_LENGTH:
            raise InputError(
                f"The answer has {len(subject.text):,} characters; the limit is {MAX_ANSWER_LENGTH:,}. Split it."
            )
        judge = Judge(subject.inventory, self._sources, self._verifier, self._threshold)
        statements = statements_in(
            subject.text, subject.inventory, subject.mentions, asked=_asked_about(subject)
        )
        claims = tuple(filter(None, map(judge.claim, statements)))
        thin = _trust([claim for claim in claims if claim.verdict != "contradicted"], 1.0) < self._threshold
        strict = self._unverifiable == "fail" or (self._unverifiable == "limit" and thin)
        failing = ("contradicted", "unverifiable") if strict else ("contradicted",)
        return Assessment(
            check=self.name,
            score=_trust(claims, self._threshold),
            findings=tuple(_finding(claim) for claim in claims if claim.verdict in failing),
            escalate=bool(judge.failures),
            claims=claims,
            warnings=tuple(judge.failures),
        )


def _sources(evidence: Source | Iterable[Source]) -> list[EvidenceSource]:
    several = isinstance(evidence, Iterable) and not isinstance(evidence, str | bytes | EvidenceSource)
    given = list(evidence) if several and isinstance(evidence, Iterable) else [evidence]
    # A string has a `find` too.
    paths = [each for each in given if isinstance(each, str | os.PathLike)]
    sources = [
        each for each in given if isinstance(each, EvidenceSource) and not isinstance(each, str | bytes)
    ]
    if len(paths) + len(sources) < len(given):
        raise InputError("Evidence is a path, or a source with a `find` method such as Documents.")
    return [*sources, Documents(*paths)] if paths else sources


def _asked_about(subject: Subject) -> Topic:
    question = subject.question[:MAX_QUESTION_LENGTH]
    named = subject.inventory.names.scan(question)
    return tuple(dict.fromkeys(item for start, end, item in named if question[start:end] in item.spellings))


def _trust(claims: Sequence[Claim], threshold: float) -> float:
    """The mean worth of the claims. No number of true ones makes up for a contradiction."""
    worth = {"unverifiable": _UNVERIFIABLE_WORTH, "contradicted": 0.0}
    mean = sum(worth.get(claim.verdict, claim.score) for claim in claims) / len(claims) if claims else 1.0
    return round(
        mean * threshold / 2 if any(claim.verdict == "contradicted" for claim in claims) else mean, 3
    )


def _finding(claim: Claim) -> Finding:
    if claim.verdict == "contradicted":
        evidence = claim.evidence[0]
        source = "the record" if evidence.source == "record" else quoted(evidence.source, _MAX_QUOTE)
        message = f"{quoted(claim.text, _MAX_QUOTE)} is contradicted by {source}: {quoted(evidence.text, _MAX_QUOTE)}."
        if claim.correction and claim.correction != evidence.text:
            message += f" {shorten(claim.correction, _MAX_QUOTE)}"
    else:
        message = f"{quoted(claim.text, _MAX_QUOTE)} is not borne out by the evidence. Leave it out."
    label = "contradicted" if claim.verdict == "contradicted" else "not verified"
    return Finding(kind=claim.verdict, message=message, start=claim.start, end=claim.end, label=label)
