"""Audit answers on several cores or a cluster, in order, with only a few of them in memory."""

import multiprocessing
import os
import signal
import threading
import warnings
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from itertools import chain
from typing import Any

from grounding._inventory import ClosedInventoryError, ClosedInventoryWarning, InputError, Inventory
from grounding.audit import Auditor
from grounding.cluster import Cluster
from grounding.logs.entries import Answer, Audited, Skipped
from grounding.logs.shapes import whole_characters

_CONTEXT_LENGTH = 70
# Work is counted in characters, and each answer costs about this many more.
_ANSWER_COST = 500
_BATCH_WORK = 50_000
WORK_BEFORE_WORKERS = 1_000_000
"""Up to here, starting processes takes longer than the audit."""


class Finder:
    """Finds every name, ignored ones too, so that a stored run outlives changes to the ignore lists."""

    def __init__(self, inventory: Inventory, options: Mapping[str, Any]) -> None:
        with warnings.catch_warnings(action="ignore", category=ClosedInventoryWarning):
            self.inventory = Inventory(inventory, fabricated=inventory.fabricated)
        self.options = {name: value for name, value in options.items() if not name.startswith("ignore")}
        self._auditor = Auditor(self.inventory, **self.options)

    def __reduce__(self) -> tuple[Any, ...]:
        return Finder, (self.inventory, self.options)

    def __call__(self, answer: Answer | Skipped) -> Audited | Skipped:
        if isinstance(answer, Skipped):
            return answer
        text = whole_characters(answer.text)
        try:
            mentions = self._auditor.audit(text, question=answer.question).mentions
        except InputError as error:
            return Skipped(str(error), file=answer.file, line=answer.line)
        contexts = {mention.start: _around(text, mention.start, mention.end) for mention in mentions}
        return Audited(answer.id, mentions, answer.record, contexts, file=answer.file, line=answer.line)


def _around(text: str, start: int, end: int) -> tuple[str, str]:
    before, after = text[max(0, start - _CONTEXT_LENGTH) : start], text[end : end + _CONTEXT_LENGTH]
    if start > _CONTEXT_LENGTH:
        before = "…" + (before.partition(" ")[2] or before)
    if end + _CONTEXT_LENGTH < len(text):
        after = (after.rpartition(" ")[0] or after) + "…"
    return before, after


def find_all(
    answers: Iterable[Answer | Skipped], finder: Finder, workers: int | Cluster
) -> Generator[Audited | Skipped, None, None]:
    if isinstance(workers, Cluster):
        with workers.share(Finder, finder.inventory, finder.options) as shared:
            yield from chain.from_iterable(workers.map(_find_each, shared, _batches(answers)))
        return
    remaining, work = iter(answers), 0
    for answer in remaining:
        if workers > 1 and work > WORK_BEFORE_WORKERS:
            yield from _in_processes(_batches(chain([answer], remaining)), finder, workers)
            return
        work += _work(answer)
        yield finder(answer)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _work(answer: Answer | Skipped) -> int:
    return _ANSWER_COST + (len(answer.text) + len(answer.question) if isinstance(answer, Answer) else 0)


def _batches(answers: Iterable[Answer | Skipped]) -> Iterator[list[Answer | Skipped]]:
    batch, work = [], 0
    for answer in answers:
        batch.append(answer)
        if (work := work + _work(answer)) > _BATCH_WORK:
            yield batch
            batch, work = [], 0
    yield batch


def _in_processes(
    batches: Iterable[list[Answer | Skipped]], finder: Finder, workers: int
) -> Iterator[Audited | Skipped]:
    # Spawned, since a fork would copy the progress bar's thread and an open SQLite file.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (finder,))
    pending: deque[Future[list[Audited | Skipped]]] = deque()
    try:
        for batch in batches:
            pending.append(pool.submit(_find_batch, batch))
            if len(pending) > 2 * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    except BrokenExecutor:
        raise ClosedInventoryError(
            "A worker process died, perhaps for lack of memory. Try fewer --workers. "
            'A script that uses workers needs the guard `if __name__ == "__main__":`.'
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


_finder: Finder


def _start_worker(finder: Finder) -> None:
    global _finder
    _finder = finder
    # The workers already fill the cores. This takes effect because numpy is not loaded yet.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """After a kill -9, a pool's workers would otherwise wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _find_batch(batch: list[Answer | Skipped]) -> list[Audited | Skipped]:
    return _find_each(_finder, batch)


def _find_each(finder: Finder, batch: list[Answer | Skipped]) -> list[Audited | Skipped]:
    return list(map(finder, batch))
