"""Which arms to set against which: pairs, and the factorial effects of the three mechanisms."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ablations.grouping import grouped
from ablations.metrics import aligned, by_question
from ablations.reading import Reading
from ablations.records import Arm
from ablations.signals import signals_of
from ablations.stats import cohens_h, contrast, holm, pooled
from ablations.summary import PairedTest
from grounding import CONFIGS, Config

TESTED = ("hr", "hr_detector", "p_any", "accuracy")
RETRIEVAL = Arm(model="none", config="retrieval")
Readings = Mapping[Arm, Sequence[Reading]]


class Term(NamedTuple):
    label: str
    readings: Sequence[Reading]
    weight: float


def paired_test(group: str, name: str, metric: str, terms: Sequence[Term]) -> PairedTest | None:
    counts = aligned(*(by_question(term.readings, metric) for term in terms))
    if not (found := contrast(counts, [term.weight for term in terms])):
        return None
    return PairedTest(
        group=group,
        name=name,
        metric=metric,
        arms=[term.label for term in terms],
        questions=len(counts[0]),
        difference=found.interval,
        p=found.p,
        p_holm=found.p,
        cohens_h=cohens_h(pooled(counts[0]), pooled(counts[1])) if len(terms) == 2 else None,
    )


def corrected(tests: Iterable[PairedTest | None]) -> list[PairedTest]:
    made = [test for test in tests if test]
    for family in grouped(made, lambda test: (test.group, test.metric)).values():
        for test, p in zip(family, holm([test.p for test in family]), strict=True):
            test.p_holm = p
    return made


def sibling(arm: Arm, config: str) -> Arm:
    """The arm of another configuration with the same factors, as far as they bear on it."""
    switches = CONFIGS[config]
    enforced = arm.enforced or not (switches.vocabulary or switches.schema)
    return arm.model_copy(update={"config": config, "enforced": enforced})


def _baselines(arm: Arm) -> Iterator[Arm]:
    yield sibling(arm, "C0")
    if arm.config == "full":
        yield from (sibling(arm, "C5"), RETRIEVAL)
    elif signals_of(arm.config):
        yield arm.model_copy(update={"config": "full"})
    for usual in ({"enforced": True}, {"fill_slots": False}, {"effort": None}):
        yield arm.model_copy(update=usual)


def compare_arms(readings: Readings) -> list[PairedTest]:
    """Each arm against C0 and against itself with one factor less; `full` against C5 and `retrieval` too."""
    tests = []
    for arm in readings:
        baselines = [each for each in dict.fromkeys(_baselines(arm)) if each != arm and each in readings]
        if arm.effort and arm.model_copy(update={"effort": None}) not in readings:
            like = next(each for each in readings if each.model_copy(update={"effort": arm.effort}) == arm)
            baselines += [like] * (like != arm)
        if arm.config == "agent":
            baselines = [each for each in readings if each.config in ("C0", "full", "retrieval")]
        for baseline, metric in itertools.product(baselines, TESTED):
            name = f"{arm.variant} − {baseline.variant if baseline.model == arm.model else baseline.label}"
            terms = [Term(arm.label, readings[arm], 1), Term(baseline.label, readings[baseline], -1)]
            tests.append(paired_test(arm.model, name, metric, terms))
    return corrected(tests)


def mechanism_effects(readings: Readings) -> list[PairedTest]:
    """For each model and mix of factors, every effect that the configurations in the run can show."""
    bare = [arm for arm in readings if arm.config in CONFIGS]
    subsets = [subset for size in (1, 2, 3) for subset in itertools.combinations(Config._fields, size)]
    tests = []
    for family in dict.fromkeys(arm.model_copy(update={"config": "C5"}) for arm in bare):
        cells = {CONFIGS[name]: arm for name in CONFIGS if (arm := sibling(family, name)) in readings}
        if not family.enforced or not _only_shared(cells, family, readings):
            group = " ".join([family.model, *family.factors])
            for metric in TESTED:
                rated = {c: a for c, a in cells.items() if len(aligned(by_question(readings[a], metric))[0])}
                for subset in subsets:
                    if weights := effect_weights(subset, rated):
                        terms = [Term(rated[c].label, readings[rated[c]], w) for c, w in weights.items()]
                        tests.append(paired_test(group, " × ".join(subset), metric, terms))
    return corrected(tests)


def _only_shared(cells: Mapping[Config, Arm], family: Arm, readings: Readings) -> bool:
    """C0 and C1 have nothing to enforce, so beside prompted arms they make no family of their own."""
    prompted = any(arm.model == family.model and not arm.enforced for arm in readings)
    return prompted and not any(config.vocabulary or config.schema for config in cells)


def effect_weights(mechanisms: Sequence[str], configs: Iterable[Config]) -> dict[Config, float]:
    """The difference (of differences) that the mechanisms make, averaged over the settings of the others.

    A setting counts only if every combination of the mechanisms was run under it.
    """
    blocks = grouped(configs, lambda config: config._replace(**dict.fromkeys(mechanisms, False)))
    whole = [block for block in blocks.values() if len(block) == 2 ** len(mechanisms)]
    return {
        config: math.prod(1 if getattr(config, name) else -1 for name in mechanisms) / len(whole)
        for block in whole
        for config in sorted(block, reverse=True)
    }
