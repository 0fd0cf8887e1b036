"""What a run shows, and what to bear in mind, in sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ablations.arms import grouped
from ablations.contrasts import RETRIEVAL, Readings
from ablations.folder import Manifest
from ablations.metrics import aligned, by_question
from ablations.records import Arm
from ablations.stats import paired_sum
from ablations.summary import ArmSummary
from grounding import CONFIGS
from grounding.logs.wording import counted, percent

_OTHER_ARMS = {"retrieval": "search alone", "full": "the whole pipeline", "agent": "your agent"}


def describe(arm: Arm) -> str:
    if (config := CONFIGS.get(arm.config)) is None:
        return _OTHER_ARMS.get(arm.config, "imported")
    return " + ".join(name for name, on in config._asdict().items() if on) or "no grounding"


def conclude(arms: Sequence[ArmSummary], readings: Readings) -> list[str]:
    """A paragraph for each model. Arms rank by clean and right answers or, with no labels, by P_any."""
    labelled = any(arm.success is not None for arm in arms)
    metric, sign = ("success", 1) if labelled else ("p_any", -1)
    # An arm that never names anything is clean, and useless.
    rated = [arm for arm in arms if getattr(arm, metric) is not None and (labelled or arm.names)]
    by_model = grouped(rated, lambda arm: arm.model)
    search = [arm for arm in rated if arm.arm == RETRIEVAL]
    paragraphs = []
    for model, own in by_model.items():
        if own == search and len(by_model) > 1:
            continue
        ranked = sorted(
            own, key=lambda arm: (-sign * getattr(arm, metric), sum(CONFIGS.get(arm.config, [9])))
        )
        best, share = ranked[0], percent(getattr(ranked[0], metric))
        name = f"{best.arm.variant} ({describe(best.arm)})"
        lead = f"{name} does best for {model}" if ranked[1:] else best.label
        outcome = "are clean and right" if labelled else "name something outside the inventory"
        sentence = f"{lead}: {share} of its answers {outcome}"
        if base := next((arm for arm in ranked[1:] if arm.config == "C0"), None):
            sentence += f", against {percent(getattr(base, metric))} with no grounding"
        sentences = [f"{sentence}."]
        if close := [arm.arm.variant for arm in ranked[1:] if not _differ(best, arm, metric, readings)]:
            sentences.append(
                f"With {counted(best.questions, 'question')}, it is not clearly ahead of {', '.join(close)}."
            )
        if search and own != search:
            sentences.append(f"Search with no model gets {percent(getattr(search[0], metric))}.")
        paragraphs.append(" ".join(sentences))
    return paragraphs or ["No response can be scored."]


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
        yield f"{model} did not enforce the vocabulary or the schema in {variants}, so it was only prompted."
    if any(arm.config == "full" and arm.responses for arm in arms):
        judged = any(arm.judged for arm in arms if arm.config == "full")
        yield "The full arm is filtered by the detector that scores it, so its rates flatter it. " + (
            "Go by the judge's figures."
            if judged
            else "Check it with `grounding runs score --labels` or `--extractor`."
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
