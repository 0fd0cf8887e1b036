"""Make the calls of a plan, one model and one arm at a time, storing each response as it arrives."""

import gc
import itertools
import time
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from typing import Any

from ablations.cluster import calls_at_once, loaded
from ablations.design import Agent, ModelSpec
from ablations.folder import RunFolder
from ablations.limits import Allowance, Halted, Metered, Pace, Unsupported, cost_of
from ablations.planning import Job, Plan
from ablations.records import Arm, Response, fields_of
from grounding import CONFIGS, ClosedInventoryWarning, ModelError, Result, Trace
from grounding.cluster import Cluster
from grounding.models import Model
from grounding.models.protocol import traits_of
from grounding.trace import Failure

Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Wraps the steps of one arm, given its label and their number."""

_FAILURES_IN_A_ROW = 8


class Runner:
    def __init__(
        self, plan: Plan, folder: RunFolder, progress: Progress | None, cluster: Cluster | None
    ) -> None:
        self._plan, self._folder, self._progress, self._cluster = plan, folder, progress, cluster
        budget, models = plan.design.budget, plan.manifest.models
        spent = sum(cost_of(each, models[each.arm.model]) for each in plan.stored if each.arm.model in models)
        self._allowance = Allowance(None if budget is None else budget - spent, plan.design.max_calls)
        self._failures = 0

    def run(self) -> None:
        specs = {spec.name: spec for spec in self._plan.design.models}
        for name, arms in itertools.groupby(self._plan.jobs, lambda arm: arm.model):
            # Search needs no threads, and a user's agent may not be safe in them.
            spec, listed = specs.get(name) or ModelSpec(model="none", concurrency=1), list(arms)
            with ExitStack() as stack:
                efforts = {arm.effort for arm in listed}
                self._run_model(
                    spec, listed, {e: stack.enter_context(loaded(spec, e, self._cluster)) for e in efforts}
                )
            gc.collect()  # Frees one model's weights before the next loads.
        if self._allowance.exhausted:
            _warn(f"{self._allowance.exhausted} Raise it, and the same command goes on from here.")

    def _run_model(self, spec: ModelSpec, arms: list[Arm], models: dict[str | None, Model | None]) -> None:
        pace, self._failures = Pace(spec.requests_per_minute), 0
        for arm in arms:
            model = models[arm.effort]
            workers = calls_at_once(self._cluster, spec) if self._cluster and model else spec.workers
            try:
                self._run_arm(arm, model, pace, workers)
            except Unsupported as error:
                next(e for e in self._plan.manifest.arms if e.arm == arm).unsupported = str(error)
                self._folder.save(self._plan.manifest, self._plan.grounder.inventory)
            if pace.stop.is_set():
                return

    def _run_arm(self, arm: Arm, model: Model | None, pace: Pace, workers: int) -> None:
        jobs = self._plan.jobs[arm]
        pool = ThreadPoolExecutor(workers)
        try:
            finished = as_completed([pool.submit(self._respond, arm, job, model, pace) for job in jobs])
            for future in self._progress(finished, arm.label, len(jobs)) if self._progress else finished:
                future.result()
        except KeyboardInterrupt:
            pace.stop.set()
            _warn("Stopping once the calls in flight are stored. The same command resumes.")
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def _respond(self, arm: Arm, job: Job, model: Model | None, pace: Pace) -> None:
        if pace.stop.is_set():
            return
        metered = (
            Metered(model, self._plan.manifest.models[arm.model], pace, self._allowance) if model else None
        )
        started = time.monotonic()
        try:
            traits_of(model)  # Loads a local model's weights, which is no part of a response's latency.
            started = time.monotonic()
            answer = self._ask(arm, job, metered)
            trace = answer.trace if isinstance(answer, Result) else answer
            failure = trace.final.failure if isinstance(trace, Trace) and trace.final else None
            fields = fields_of(answer)
        except ModelError as error:
            failure, fields = (
                Failure(kind=error.kind, message=str(error)),
                {"finish": "error", "error": str(error)},
            )
        except Halted:
            return
        seconds = round(time.monotonic() - started - (metered.waited if metered else 0), 3)
        response = Response(
            arm=arm, question=str(job.question.id), repeat=job.repeat, seconds=seconds, **fields
        )
        try:
            self._folder.append(response)
        except OSError:
            pace.stop.set()
            raise
        # One prompt that is too long says nothing about the next.
        self._failures = self._failures + 1 if failure and failure.kind != "too_long" else 0
        if failure and (failure.lasting or self._failures >= _FAILURES_IN_A_ROW) and not pace.stop.is_set():
            pace.stop.set()
            _warn(f"Stopped asking {arm.model}: {failure.message} The same command tries again.")

    def _ask(self, arm: Arm, job: Job, model: Model | None) -> Trace | Result | str:
        design, query = self._plan.design, job.question.query
        if arm.config == "agent":
            self._allowance.reserve(0)
            return _ask_agent(design.agents[arm.model], query)
        grounder = self._plan.grounder.with_options(model=model, seed=job.seed(design.settings.seed))
        if arm.config not in CONFIGS:
            return grounder.with_options(**self._plan.signals.options(arm.config)).ask(query)
        bare = grounder.with_options(config=arm.config, allow_c3=True)
        return bare.ask_bare(query, enforced=arm.enforced, fill_slots=arm.fill_slots)


def _ask_agent(agent: Agent, query: str) -> Result | str:
    try:
        answer: object = agent(query)
    except Exception as error:  # The user's code may raise anything, and its message may hold a key.
        raise ModelError(f"The agent raised {type(error).__name__}.") from error
    if not isinstance(answer, str | Result):
        raise ModelError(
            f"The agent returned {type(answer).__name__}; it must return text or a Result.", "load"
        )
    return answer


def _warn(message: str) -> None:
    warnings.warn(message, ClosedInventoryWarning, stacklevel=2)
