"""Choose the optional checks, and run them over one answer."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from grounding._inventory import InputError
from grounding.checks.protocol import Assessment, Check, Finding, Subject
from grounding.errors import ModelError

Checks = str | Check | Iterable[str | Check] | None


def load_checks(given: Checks) -> tuple[Check, ...]:
    return tuple(map(_check, [given] if isinstance(given, str | Check) else given or ()))


def _check(given: str | Check) -> Check:
    if given == "claims":
        from grounding.checks.claims import ClaimCheck

        return ClaimCheck()
    if given == "flags":
        from grounding.checks.flags import FlagCheck

        return FlagCheck()
    if isinstance(given, type) or not isinstance(given, Check):
        raise InputError(f'Unknown check {given!r}. Use "claims", "flags" or an object such as ClaimCheck().')
    try:
        json.dumps({**given.options})
    except (TypeError, ValueError) as error:
        raise InputError(f"The options of the {given.name} check must be a JSON object: {error}.") from None
    return given


def assess(checks: Sequence[Check], subject: Subject) -> tuple[Assessment, ...]:
    return tuple(_assessment(check, subject) for check in checks) if subject.text.strip() else ()


def _assessment(check: Check, subject: Subject) -> Assessment:
    """A check that could not be made is never a pass."""
    try:
        made = check(subject)
    except ModelError as error:
        made = Assessment(check=check.name, score=0.0, escalate=True, warnings=(str(error),))
    if not isinstance(made, Assessment) or not 0 <= made.score <= 1:
        raise InputError(f"The {check.name} check must return an Assessment, with a score from 0 to 1.")
    if made.escalate and not made.findings:
        unchecked = Finding(kind="unchecked", message=f"The {check.name} check could not be made.")
        return made.model_copy(update={"findings": (unchecked,)})
    return made


def attempt_fields(
    text: str, assessments: Sequence[Assessment], findings: Iterable[Finding], warnings: Iterable[str] = ()
) -> dict[str, Any]:
    """The fields of an `Attempt` that hold its verdicts, with the checks' own added."""
    return {
        "checked": text if assessments else "",
        "assessments": tuple(assessments),
        "findings": tuple(dict.fromkeys([*findings, *(f for each in assessments for f in each.findings)])),
        "warnings": (*warnings, *(warning for each in assessments for warning in each.warnings)),
    }
