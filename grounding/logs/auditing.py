"""Audit a stream of answers, resuming from a stored run where there is one."""

import hashlib
import os
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from importlib.resources import files
from itertools import chain
from typing import Any

from grounding._inventory import ClosedInventoryWarning, InputError, Inventory
from grounding.audit import Auditor, model_extractor
from grounding.cluster import Cluster, connect
from grounding.detect import REPORT_CONFIDENCE
from grounding.logs.entries import Answer, Audited, Skipped
from grounding.logs.runs import Run, digest_of, open_run
from grounding.logs.shapes import group_of
from grounding.logs.summary import Summary
from grounding.logs.workers import Finder, find_all
from grounding.models import Model

_ALWAYS_KEPT = ("file", "model", "date", "month")
# The caller's choices that shape which names are found, with their defaults. The rest only judge them.
_FINDER_OPTIONS = {"patterns": [], "report_confidence": REPORT_CONFIDENCE, "extractor": None, "extract": None}
_START_AGAIN = "To start again, delete it or name another run."


def audit_logs(
    answers: Iterable[Answer | Skipped] | None,
    inventory: Inventory,
    *,
    by: Sequence[str] = (),
    run: str | os.PathLike[str] | None = None,
    workers: int = 1,
    cluster: str | None = None,
    extractor: Model | None = None,
    extract: str | None = None,
    on_entry: Callable[[Audited | Skipped], object] | None = None,
    **options: Any,
) -> Summary:
    """Audit the answers, and call `on_entry` with each result in order. `options` are those of `Auditor`.

    `run` is a file that keeps the names found. The same call resumes from it, and with None for `answers`
    its names are judged again. `extractor` is a model that also lists the names of `extract`. `cluster` is the
    address of a Dask scheduler, whose workers then find the names in place of `workers` processes.
    """
    by = list(dict.fromkeys([by] if isinstance(by, str) else by))
    judge, summary = Auditor(inventory, **options), Summary(inventory, by)
    chosen = _finder_options(options | {"extractor": extractor and extractor.name, "extract": extract})
    if extractor and cluster is not None:
        raise InputError("An extractor cannot run on a cluster. Leave out one of the two.")
    if extractor:
        options["extractor"] = model_extractor(extractor, *filter(None, [extract]))
        workers = 1  # The model sets the pace, and its client cannot be sent to another process.
    with ExitStack() as stack:
        stored = stack.enter_context(open_run(run, write=answers is not None)) if run else None
        fields = _kept_fields(by, stored)
        if answers is None:
            entries = _replayed(stored, chosen)
        else:
            finder, slim = Finder(inventory, options), (_slimmed(answer, fields) for answer in answers)
            helpers = workers if cluster is None else stack.enter_context(connect(cluster))
            if stored:
                settings = _FINDER_OPTIONS | chosen | {"fields": fields}
                entries = _resumed(slim, stored, settings, finder, helpers)
            else:
                entries = find_all(slim, finder, helpers)
        for entry in stack.enter_context(closing(entries)):
            if isinstance(entry, Audited):
                entry = replace(entry, mentions=judge.rejudge(entry.mentions).mentions)
            summary.add(entry)
            if on_entry:
                on_entry(entry)
    if not summary.rates.responses:
        raise InputError("There are no answers to audit. If a log holds some, name their field with --field.")
    for field in by:
        if not any(group.value for group in summary.groups(field, 2)):
            warnings.warn(f"No answer has the field {field!r}.", ClosedInventoryWarning, stacklevel=2)
    return summary


def _finder_options(options: Mapping[str, Any]) -> dict[str, Any]:
    chosen = {name: options[name] for name in _FINDER_OPTIONS if options.get(name) is not None}
    if patterns := chosen.pop("patterns", None):
        chosen["patterns"] = sorted([patterns] if isinstance(patterns, str) else patterns)
    return chosen


def _kept_fields(by: Sequence[str], run: Run | None) -> list[str]:
    """A run keeps no field unasked but the usual ones: a log may hold keys and personal data."""
    if not run:
        return list(by)
    if not run.size:
        return list(dict.fromkeys([*_ALWAYS_KEPT, *by]))
    kept: list[str] = run.settings["fields"]
    if lacking := [field for field in by if field not in kept]:
        raise InputError(
            f"{run.path} kept the fields {', '.join(kept)}, and not {lacking[0]!r}. {_START_AGAIN}"
        )
    return kept


def _slimmed(answer: Answer | Skipped, fields: Sequence[str]) -> Answer | Skipped:
    if isinstance(answer, Skipped):
        return answer
    values = {field: answer.file if field == "file" else group_of(answer.record, field) for field in fields}
    return replace(answer, record=values)


def _replayed(run: Run | None, chosen: Mapping[str, Any]) -> Generator[Audited | Skipped, None, None]:
    if not run:
        raise InputError("Name the logs to audit, - for standard input, or a --run to judge again.")
    if not run.finished:
        raise InputError(f"{run.path} is unfinished. To resume it, name its logs too.")
    _require_same(run, chosen)
    yield from run.entries()


def _resumed(
    answers: Iterator[Answer | Skipped],
    run: Run,
    settings: dict[str, Any],
    finder: Finder,
    workers: int | Cluster,
) -> Generator[Audited | Skipped, None, None]:
    """Nothing is yielded until the logs have proved to start with what the run holds."""
    finding = {"inventory": finder.inventory.digest, "detector": _detector_digest()}
    if run.size:
        _require_same(run, settings)
    for digest in run.digests():
        answer = next(answers, None)
        if answer is None or digest_of(answer) != digest:
            change = f"differ at {answer.place}" if answer else "end sooner"
            raise InputError(f"{run.path} was made from other logs: these {change}. {_START_AGAIN}")
    if (first := next(answers, None)) is None:
        run.mark(run.settings, finished=bool(run.size))
        if any(run.settings.get(name, digest) != digest for name, digest in finding.items()):
            message = (
                f"The inventory or detector has changed, and the names in {run.path} were only judged again."
            )
            warnings.warn(f"{message} {_START_AGAIN}", ClosedInventoryWarning, stacklevel=3)
        yield from run.entries()
        return
    for name, digest in finding.items():
        if run.size and run.settings[name] != digest:
            raise InputError(
                f"The {name} has changed since {run.path} began, so it cannot go on. {_START_AGAIN}"
            )
    run.mark(settings | finding, finished=False)
    yield from run.entries()
    digests: deque[str] = deque()

    def noted(answer: Answer | Skipped) -> Answer | Skipped:
        digests.append(digest_of(answer))
        return answer

    with closing(find_all(map(noted, chain([first], answers)), finder, workers)) as entries:
        for entry in entries:
            run.append(digests.popleft(), entry)
            yield entry
    run.mark(settings | finding, finished=True)


def _require_same(run: Run, settings: Mapping[str, Any]) -> None:
    for name, value in settings.items():
        if (was := run.settings[name]) != value:
            option = name.replace("_", " ")
            raise InputError(f"{run.path} was made with the {option} {was!r}, not {value!r}. {_START_AGAIN}")


def _detector_digest() -> str:
    digest = hashlib.sha256()
    for package in ("grounding.audit", "grounding.detect"):
        for file in sorted(files(package).iterdir(), key=lambda file: file.name):
            digest.update(file.read_bytes() if file.is_file() else b"")
    return digest.hexdigest()
