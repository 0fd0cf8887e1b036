"""Run an experiment, estimate it first, or score a stored one again."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import Any

from ablations.analysis import read_run, summarise
from ablations.cluster import loaded
from ablations.design import Design, ModelSpec, read_design
from ablations.folder import RunFolder
from ablations.judging import Labels, extract_labels, read_labels
from ablations.planning import Estimate, make_plan
from ablations.report import write_reports
from ablations.runner import Progress, Runner
from ablations.signals import Signals
from ablations.summary import Summary
from grounding import DEFAULT_EMBEDDER, Grounder, Inventory, Question
from grounding.audit import Extractor
from grounding.cluster import Cluster, connect
from grounding.models import Model

Models = str | Model | ModelSpec | Sequence[str | Model | ModelSpec]
_Path = str | os.PathLike[str]


def ablate(
    inventory: Inventory,
    questions: Iterable[Question | str],
    models: Models = (),
    *,
    out: _Path,
    progress: Progress | None = None,
    cluster: str | None = None,
    **options: Any,
) -> Summary:
    """Get the responses that the folder `out` still lacks, then score all that it holds and write the reports.

    `options` are `configs`, `repeats`, `enforcement`, `slots`, `agents`, `budget`, `max_calls`, `embedder`,
    `profile`, `checks`, `critic`, `panel` and the fields of `Settings`. `cluster` is the address of a Dask
    scheduler, whose workers then make the calls to `models`.
    """
    folder = RunFolder(out)
    design, grounder, signals = _prepare(inventory, models, options, progress)
    with nullcontext() if cluster is None else connect(cluster) as workers:
        for spec in design.models:
            _try_loading(spec, workers)
        with folder.locked():
            plan = make_plan(design, grounder, signals, questions, folder)
            folder.save(plan.manifest, inventory)
            Runner(plan, folder, progress, workers).run()
    return score(out)


def estimate(
    inventory: Inventory,
    questions: Iterable[Question | str],
    models: Models = (),
    *,
    out: _Path,
    **options: Any,
) -> list[Estimate]:
    """The calls, tokens and cost that `ablate` would still need, model by model. Writes nothing."""
    return make_plan(*_prepare(inventory, models, options, None), questions, RunFolder(out)).estimates()


def score(
    run: _Path, *, labels: _Path | None = None, extractor: Extractor | None = None, ignore: Sequence[str] = ()
) -> Summary:
    """Score a stored run with today's detector, and write its reports again.

    `labels` (a file) or an `extractor` is a second judge, whose figures stand beside the detector's.
    `ignore` holds words in free text that are not to count as names.
    """
    folder = RunFolder(run)
    read = read_run(folder, ignore)
    given = read_labels(labels, read) if labels else Labels()
    summary = summarise(read, (extract_labels(extractor, read) if extractor else {}) | given)
    write_reports(summary, read.readings, folder.path)
    return summary


def _try_loading(spec: ModelSpec, cluster: Cluster | None) -> None:
    """Finds a missing key before any other model is paid."""
    with loaded(spec, None, cluster):
        pass


def _prepare(
    inventory: Inventory, models: Models, options: dict[str, Any], progress: Progress | None
) -> tuple[Design, Grounder, Signals]:
    def embedding(batches: Sequence[list[str]]) -> Iterable[list[str]]:
        return progress(batches, "Embedding", len(batches)) if progress and len(batches) > 1 else batches

    embedder = options.pop("embedder", DEFAULT_EMBEDDER)
    profile = options.pop("profile", None)
    parts = options.pop("checks", ()), options.pop("critic", None), options.pop("panel", ())
    design = read_design({"models": models, **options})
    settings = dict(design.settings.model_copy(update={"vote": None, "max_risk": None}))
    grounder = Grounder(inventory, None, embedder=embedder, profile=profile, progress=embedding, **settings)
    signals = Signals(grounder, design.settings, *parts)
    signals.refuse_unused(design.configs)
    return design, grounder, signals
