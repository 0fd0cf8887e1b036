"""All the figures of one arm."""

import itertools
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ablations.grouping import grouped
from ablations.manifest import ArmEntry, ModelEntry
from ablations.metrics import METRICS, Metric, aligned, by_question, hr
from ablations.reading import Reading
from ablations.stats import Interval, pooled, rate
from ablations.summary import ArmSummary, CategoryRates, Judged
from grounding import Inventory


def rate_of(readings: Iterable[Reading], metric: str | Metric) -> Interval | None:
    return rate(*aligned(by_question(readings, metric)))


def summarise_arm(
    entry: ArmEntry,
    readings: Sequence[Reading],
    model: ModelEntry | None,
    inventory: Inventory,
    judged: Judged | None,
) -> ArmSummary:
    rates = {name: rate_of(readings, name) for name in METRICS}
    outcomes = Counter(reading.outcome for reading in readings)
    answered = [reading for reading in readings if reading.outcome != "failed"]
    figures: dict[str, Any] = {
        **entry.arm.model_dump(),
        **{name: interval and interval.value for name, interval in rates.items()},
        **{outcome: outcomes[outcome] for outcome in ("failed", "refused", "cut_off", "rejected")},
        **_name_counts(answered),
        **_usage(answered, model),
    }
    return ArmSummary(
        label=entry.arm.label,
        unsupported=entry.unsupported,
        applied=_applied(answered),
        questions=len({reading.response.question for reading in readings}),
        responses=len(readings),
        missing=0 if entry.unsupported else max(0, entry.planned - len(readings)),
        attempts=_mean(r.response.calls for r in answered if r.response.first_try is not None),
        stopped=Counter(r.response.stopped for r in readings if r.response.stopped),
        transport_retries=sum(reading.response.transport_retries for reading in readings),
        consistency=_consistency(answered),
        category_coverage=_coverage(answered, inventory),
        intervals={name: (interval.low, interval.high) for name, interval in rates.items() if interval},
        categories=_categories(answered),
        judged=judged,
        **figures,
    )


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return statistics.fmean(listed) if listed else None


def _name_counts(readings: Sequence[Reading]) -> dict[str, Any]:
    def count(status: str) -> int:
        return sum(len({m.key for m in reading.mentions if m.status == status}) for reading in readings)

    # As with P_any, an unfinished reply that shows no outside name is not known to have none.
    known = [reading for reading in readings if reading.complete or reading.rates.outside_names]
    return {
        "names": sum(reading.rates.names for reading in readings),
        "outside_names": sum(reading.rates.outside_names for reading in readings),
        "near_misses": count("near_miss"),
        "excluded_names": count("excluded"),
        "outside_per_response": _mean(reading.rates.outside_names for reading in known),
        "outside_per_response_fields": _mean(hr(reading.fields)[0] for reading in known),
        "outside_per_response_text": _mean(hr(reading.free_text)[0] for reading in known),
    }


def _usage(readings: Sequence[Reading], model: ModelEntry | None) -> dict[str, Any]:
    """A total is None unless every response reported its part."""
    usage: dict[str, Any] = {}
    for tokens in ("prompt_tokens", "completion_tokens"):
        counts = [getattr(reading.response, tokens) for reading in readings]
        usage[tokens] = sum(counts) if counts and None not in counts else None
    usage["cost"] = model and model.cost(usage["prompt_tokens"], usage["completion_tokens"])
    seconds = [reading.response.seconds for reading in readings if reading.response.seconds is not None]
    usage["median_seconds"], usage["p95_seconds"] = (
        np.percentile(seconds, [50, 95]) if seconds else (None, None)
    )
    return usage


def _applied(readings: Sequence[Reading]) -> dict[str, Counter[str]]:
    applied: dict[str, Counter[str]] = defaultdict(Counter)
    for reading in readings:
        for mechanism, how in reading.response.mechanisms.items():
            if how != "off":
                applied[mechanism][how] += 1
    return applied


def _consistency(readings: Sequence[Reading]) -> float | None:
    """The mean Jaccard similarity of the names in two repeats. Two abstentions agree."""
    usable = [reading for reading in readings if reading.complete or reading.mentions]
    means = []
    for repeats in grouped(usable, lambda reading: reading.response.question).values():
        pairs = itertools.combinations([{m.key for m in reading.mentions} for reading in repeats], 2)
        means.append(_mean(len(a & b) / len(a | b) if a | b else 1 for a, b in pairs))
    return _mean(mean for mean in means if mean is not None)


def _coverage(readings: Sequence[Reading], inventory: Inventory) -> float | None:
    """The share of the inventory's categories that the arm ever picks from."""
    categories = {item.name: item.category for item in inventory if item.active and item.category}
    picked = {categories[p.item] for reading in readings for p in reading.picks if p.item in categories}
    return len(picked) / len(set(categories.values())) if categories and readings else None


def _categories(readings: Sequence[Reading]) -> dict[str, CategoryRates]:
    def value(group: list[Reading], metric: str) -> float | None:
        [counts] = aligned(by_question(group, metric))
        return pooled(counts) if len(counts) else None

    groups = grouped((r for r in readings if r.question.category), lambda reading: reading.question.category)
    return {
        category: CategoryRates(
            responses=len(group),
            hr=value(group, "hr"),
            p_any=value(group, "p_any"),
            accuracy=value(group, "accuracy"),
        )
        for category, group in sorted(groups.items())
    }
