"""What a run shows, and what to bear in mind, in sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ablations.contrasts import RETRIEVAL, Readings
from ablations.grouping import grouped
from ablations.manifest import Manifest
from ablations.metrics import aligned, by_question
from ablations.records import Arm
from ablations.signals import is_full
from ablations.stats import paired_sum
from ablations.summary import ArmSummary
from grounding import CONFIGS
from grounding.rendering import counted, percent

_OTHER_ARMS = {"retrieval": "search alone", "full": "the whole pipeline", "agent": "your agent"}


def describe(arm: Arm) -> str:
    if (config := CONFIGS.get(arm.config)) is None:
        return _OTHER_ARMS.get(arm.config.partition("+")[0], "imported")
    return " + ".join(name for name, on in config._asdict().items() if on) or "no grounding"


def conclude(arms: Sequence[ArmSummary], readings: Readings) -> list[str]:
    """A headline, then a paragraph a model. Arms rank by clean and right answers or, with no labels, by HR."""
    labelled = any(arm.success is not None for arm in arms)
    metric, sign = ("success", 1) if labelled else ("hr", -1)
    rated = [arm for arm in arms if getattr(arm, metric) is not None]
    # Of two that tie, the one with fewer mechanisms is the one to use.
    rated.sort(key=lambda arm: (-sign * getattr(arm, metric), sum(CONFIGS.get(arm.config, [len(CONFIGS)]))))
    if not rated:
        return [
            "No response can be scored."
            if not any(arm.p_any is not None for arm in arms)
            else "No arm names anything."
        ]
    if labelled and not rated[0].success:
        return ["No arm gives an answer that is both clean and right."]
    first, *rest = (
        _on_model(own, metric, readings) for own in grouped(rated, lambda arm: arm.model).values()
    )
    return [*first, *map(" ".join, rest)]


def _on_model(ranked: Sequence[ArmSummary], metric: str, readings: Readings) -> list[str]:
    best, *others = ranked
    lead = f"{best.arm.variant} ({describe(best.arm)})"
    if others:
        lead = f"For {best.model}, {lead} scores best"
    else:
        lead = "Search with no model" if best.arm == RETRIEVAL else best.label
    outcome = "answers are clean and right" if metric == "success" else "names are outside the inventory"
    sentence = f"{lead}: {percent(getattr(best, metric))} of {outcome}"
    if base := next((arm for arm in others if arm.config == "C0"), None):
        sentence += f", against {percent(getattr(base, metric))} with no grounding"
    close = ", ".join(arm.arm.variant for arm in others if not _differ(best, arm, metric, readings))
    doubt = f"On {counted(best.questions, 'question')}, it is not clearly ahead of {close}."
    return [f"{sentence}.", *[doubt] * bool(close)]


def _differ(one: ArmSummary, other: ArmSummary, metric: str, readings: Readings) -> bool:
    gap = paired_sum(aligned(*(by_question(readings[arm.arm], metric) for arm in (one, other))), [1, -1])
    return gap is not None and not gap.low <= 0 <= gap.high


def notes_on(arms: Sequence[ArmSummary], readings: Readings, manifest: Manifest) -> Iterator[str]:
    if missing := sum(arm.missing for arm in arms):
        yield f"The run is incomplete: it lacks {counted(missing, 'response')}. The same command resumes it."
    errors = Counter(r.response.error for each in readings.values() for r in each if r.outcome == "failed")
    if errors:
        commonest = errors.most_common(1)[0][0]
        yield f"{counted(errors.total(), 'call')} failed and count in no rate. The commonest error: {commonest}"
    kinds = {"cut off": "cut_off", "refused or empty": "refused", "rejected": "rejected"}
    counts = {words: sum(getattr(arm, kind) for arm in arms) for words, kind in kinds.items()}
    if unfinished := ", ".join(f"{count:,} {words}" for words, count in counts.items() if count):
        yield (
            f"Unfinished responses: {unfinished}. Their whole names count, but none counts as clean: "
            "those that show no outside name are left out of P_any, which raises it."
        )
    for why, blocked in grouped(
        (arm for arm in arms if arm.unsupported), lambda arm: arm.unsupported
    ).items():
        yield f"Not run: {', '.join(arm.label for arm in blocked)}. {why}"
    for model, weakened in grouped(filter(was_only_prompted, arms), lambda arm: arm.model).items():
        variants = ", ".join(arm.arm.variant for arm in weakened)
        yield f"For {model}, the vocabulary or the schema was only prompted, not enforced, in {variants}."
    if any(is_full(arm.config) and arm.responses for arm in arms):
        judged = any(arm.judged for arm in arms if is_full(arm.config))
        yield "The full arm is filtered by the detector that scores it, so its rates flatter it. " + (
            "Go by the judge's figures."
            if judged
            else "Check it with a second judge: grounding runs score --labels or --extractor."
        )
    if any(arm.hr and not arm.hr_strict for arm in arms if arm.config in ("full", "retrieval")):
        yield "A maker or product quoted from an item's own record counts in HR and P_any, but not in the strict rates."
    if batched := [name for name, model in manifest.models.items() if model.batched]:
        yield f"Latency includes waiting for the rest of a batch in the C0-C7 arms of {', '.join(batched)}."
    if (
        manifest.settings
        and not manifest.settings["temperature"]
        and any(a.consistency is not None for a in arms)
    ):
        yield "At temperature 0, repeats add little. Set --temperature to sample."
    if arms and all(arm.success is None for arm in arms) and any(arm.names for arm in arms):
        yield "The questions have no expected answers, so a listed but useless pick counts as well as a right one."


def was_only_prompted(arm: ArmSummary) -> bool:
    prompted = any("prompt" in arm.applied.get(mechanism, {}) for mechanism in ("vocabulary", "schema"))
    return arm.enforced and prompted
