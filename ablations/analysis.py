"""From a stored run to its summary."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ablations.anomaly import c3_verdicts, measure_recall, shipped_recall
from ablations.arms import summarise_arm
from ablations.conclusions import conclude, notes_on
from ablations.contrasts import compare_arms, mechanism_effects
from ablations.design import ARMS
from ablations.folder import RunFolder
from ablations.grouping import grouped
from ablations.judging import Judge, Labels
from ablations.manifest import Manifest
from ablations.reading import Reading, read_response
from ablations.records import Arm
from ablations.summary import OutsideName, Summary
from grounding import Auditor, Inventory


@dataclass(frozen=True)
class ReadRun:
    manifest: Manifest
    inventory: Inventory
    ignore: Sequence[str]
    readings: dict[Arm, list[Reading]]
    """Model by model, then in the order of the configurations; an arm with no responses is left out."""

    def __iter__(self) -> Iterator[Reading]:
        return (reading for readings in self.readings.values() for reading in readings)


def read_run(folder: RunFolder, ignore: Sequence[str] = ()) -> ReadRun:
    """One auditor reads every arm."""
    manifest, inventory = folder.manifest(), folder.inventory()
    auditor = Auditor(inventory, ignore=ignore)
    models = [*(name for name in manifest.models if name != "none"), "none"]
    ranks = {config: rank for rank, config in enumerate(ARMS)}
    manifest.arms.sort(
        key=lambda entry: (models.index(entry.arm.model), ranks.get(entry.arm.config, len(ranks)))
    )
    places = {id: place for place, id in enumerate(manifest.questions)}
    known = (response for response in folder.responses() if response.question in places)
    by_arm = grouped(
        sorted(known, key=lambda r: (places[r.question], r.repeat)), lambda response: response.arm
    )
    readings = {
        entry.arm: [read_response(r, manifest.questions[r.question], auditor) for r in by_arm[entry.arm]]
        for entry in manifest.arms
        if entry.arm in by_arm
    }
    return ReadRun(manifest, inventory, ignore, readings)


def summarise(run: ReadRun, labels: Labels) -> Summary:
    manifest, judge = run.manifest, Judge(run.inventory, labels, run.ignore)
    arms = []
    for entry in manifest.arms:
        readings, model = run.readings.get(entry.arm, []), manifest.models.get(entry.arm.model)
        arms.append(summarise_arm(entry, readings, model, run.inventory, judge.judge(readings)))
    own_labels = ({"text": text, "tools": list(names)} for text, names in labels.items())
    recall = measure_recall(own_labels, "the judge's reading of this run") or shipped_recall()
    return Summary(
        conclusion=conclude(arms, run.readings),
        notes=list(notes_on(arms, run.readings, manifest)),
        arms=arms,
        c3=c3_verdicts(run.readings, recall),
        detector_recall=recall,
        comparisons=compare_arms(run.readings),
        effects=mechanism_effects(run.readings),
        outside_names=_outside_names(run),
        inventory=manifest.inventory,
        settings=manifest.settings,
        embedder=manifest.embedder,
    )


def _outside_names(readings: Iterable[Reading]) -> list[OutsideName]:
    uses = (
        (mention, reading.response.arm)
        for reading in readings
        for mention in {m.key: m for m in reversed(reading.mentions) if m.outside}.values()
    )
    names = [
        OutsideName(
            name=Counter(mention.name for mention, _ in found).most_common(1)[0][0],
            status=found[0][0].status,
            responses=len(found),
            suggestions=list(found[0][0].suggestions),
            arms=dict(Counter(arm.label for _, arm in found).most_common()),
        )
        for found in grouped(uses, lambda use: use[0].key).values()
    ]
    return sorted(names, key=lambda name: (-name.responses, name.name))
