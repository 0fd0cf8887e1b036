"""Run an experiment, or score a stored one again."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ablations.design import ModelSpec, read_design
from ablations.folder import RunFolder
from ablations.planning import Estimate, make_plan
from ablations.runner import Progress, Runner
from ablations.summary import Summary, summarise
from grounding import DEFAULT_EMBEDDER, Embedder, Grounder, Inventory, Question
from grounding.models import Model

Models = str | Model | ModelSpec | Sequence[str | Model | ModelSpec]


def ablate(
    inventory: Inventory,
    questions: Iterable[Question | str],
    models: Models = (),
    *,
    out: str | os.PathLike[str],
    embedder: str | Embedder | None = DEFAULT_EMBEDDER,
    progress: Progress | None = None,
    before: Callable[[list[Estimate]], object] | None = None,
    **options: Any,
) -> Summary:
    """Get the responses that the folder `out` still lacks, then score all that it holds and write the reports.

    `options` are `configs`, `repeats`, `enforcement`, `slots`, `agents`, `budget`, `max_calls`, and the
    fields of `Settings`. `before` is given the estimates ahead of any call, and may raise to stop the run.
    """
    design = read_design({"models": models, **options})
    grounder = Grounder(inventory, None, embedder=embedder, **dict(design.settings))
    folder = RunFolder(out)
    with folder.locked():
        plan = make_plan(design, grounder, questions, folder)
        if before:
            before(plan.estimates())
        folder.save(plan.manifest, inventory)
        Runner(plan, folder, progress).run()
    return score(out)


def score(run: str | os.PathLike[str]) -> Summary:
    """Score a stored run with today's detector, and write its reports. Calls no model."""
    return summarise(RunFolder(run))
