"""The steps of a calibration."""

import random
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel

from grounding._inventory import ClosedInventoryWarning, InputError, Question, Ranking, Search
from grounding.calibration.fitting import Case, fit_noise, fit_policy
from grounding.calibration.labels import Labels, resolve_labels
from grounding.calibration.measuring import Measures, measure
from grounding.calibration.rules import propose_rules, rules_that_help
from grounding.choosing import Policy
from grounding.consulting import consult
from grounding.drivers import drive
from grounding.errors import ModelError
from grounding.grounder import Grounder
from grounding.pipeline import Pipeline
from grounding.profiles import ModelProfile, Profile, StoppingRule
from grounding.trace import Trace

FEWEST_QUESTIONS = 20
_SEARCH_FOLDS, _POLICY_FOLDS = 10, 5
_EXAMPLES_AN_ITEM = 20
Progress = Callable[[Sequence[Any], str], Iterable[Any]]


class Calibration(BaseModel, frozen=True):
    profile: Profile
    held_out: dict[str, Measures]
    """By model name. Each question is scored by examples and a policy that were fitted without it."""
    rules_tried: int = 0


def calibrate(
    grounder: Grounder,
    questions: Iterable[Question],
    *,
    max_refused: float = 0.1,
    max_error: float | None = None,
    model_questions: int = 300,
    rules: bool = True,
    progress: Progress = lambda steps, label: steps,
) -> Calibration:
    """Fit a profile for search alone, and for the grounder's model if it has one.

    `max_refused` caps the share of answerable questions that are refused for a poor match. `max_error` adds
    a confidence threshold for that share of wrong answers, however many more it refuses. The model is asked
    `model_questions` of the questions, and up to twice as many again to try out `rules`.
    """
    if (
        not all(0 <= share <= 1 for share in (max_refused, max_error or 0))
        or model_questions < FEWEST_QUESTIONS
    ):
        raise InputError(
            f"Give shares between 0 and 1, and let the model see at least {FEWEST_QUESTIONS} questions."
        )
    labels = resolve_labels(questions, grounder.inventory)
    if len(labels) < FEWEST_QUESTIONS or not any(labels.values()):
        raise InputError(
            f"Calibration needs at least {FEWEST_QUESTIONS} different questions with `expected` names, some of "
            f"them answerable. There are {len(labels)}."
        )
    if grounder.model and not grounder.settings.config.uses_inventory:
        raise InputError("A model can be calibrated only with context or vocabulary on. Use C5.")
    order = random.Random(0).sample(sorted(labels), len(labels))
    searches = _searches_without(order, labels, grounder)
    embedder = grounder.search.embedder
    alone = Pipeline(grounder.auditor, grounder.search, None, grounder.settings)
    models: dict[str, ModelProfile] = {}
    held_out: dict[str, Measures] = {}
    proposed: list[StoppingRule] = []
    for pipeline in [alone, *([replace(alone, model=grounder.model)] if grounder.model else [])]:
        bench = _Bench(pipeline, progress)
        cases = bench.search(order[:model_questions] if pipeline.model else order, labels, searches)
        default = bench.default_policy()
        if pipeline.model:
            cases = bench.ask(cases)
            if len(cases) < FEWEST_QUESTIONS:
                raise ModelError(
                    f"Only {len(cases)} replies of {pipeline.model_name} could be used. Try `ask` first."
                )
        kept, unseen = [], cases
        if pipeline.model and rules:
            proposed = propose_rules(cases[::2])
            if kept := rules_that_help(proposed, cases[1::2], bench.ask):
                # The rules change what the model says, so its weight is fitted with them in place.
                unseen = bench.ask(cases[1::2], kept)
                cases = [*bench.ask(cases[::2], kept), *unseen]
        policy = fit_policy(cases, default, max_refused, max_error)
        models[pipeline.model_name] = ModelProfile(
            policy=policy, rules=tuple(kept), noise=fit_noise(cases, policy)
        )
        held_out[pipeline.model_name] = _cross_validated(unseen, default, max_refused, max_error)
    profile = Profile(
        embedder=embedder.id if embedder else None, models=models, examples=_examples(order, labels)
    )
    return Calibration(profile=profile, held_out=held_out, rules_tried=len(proposed))


@dataclass
class _Bench:
    """Puts labelled questions through the real pipeline, stopping short of the choice."""

    pipeline: Pipeline
    progress: Progress
    shortlists: dict[str, tuple[Ranking, Trace]] = field(default_factory=dict)

    def search(self, questions: Sequence[str], labels: Labels, searches: dict[str, Search]) -> list[Case]:
        for question in self.progress(questions, "Searching"):
            self.shortlists[question] = replace(self.pipeline, search=searches[question]).shortlist(
                question, None, None
            )
        cases = (
            Case(question, labels[question], self.shortlists[question][0].hits) for question in questions
        )
        return [case for case in cases if case.hits]

    def default_policy(self) -> Policy:
        return self.pipeline.tuned(next(iter(self.shortlists.values()))[0]).policy

    def ask(self, cases: Sequence[Case], rules: Sequence[StoppingRule] = ()) -> list[Case]:
        """The cases with the model's opinion, less those for which it gave no usable reply."""
        assert self.pipeline.model
        tuned = ModelProfile(policy=Policy(), rules=tuple(rules))
        asked: list[Case] = []
        for case in self.progress(cases, "Trying rules" if rules else "Asking the model"):
            brief = self.pipeline.brief(*self.shortlists[case.question], tuned)
            run = drive(consult(brief), self.pipeline.model.complete)
            if (failure := run.attempts[run.chosen].failure) and (failure.lasting or not asked):
                raise ModelError(failure.message, failure.kind)
            if not run.stopped:
                asked.append(replace(case, opinion=run.read.opinion))
        if len(asked) < len(cases):
            message = f"{len(cases) - len(asked)} of {len(cases)} replies failed or were rejected, and are left out."
            warnings.warn(message, ClosedInventoryWarning, stacklevel=1)
        return asked


def _examples(questions: Iterable[str], labels: Labels) -> dict[str, tuple[str, ...]]:
    examples: dict[str, list[str]] = {}
    for question in questions:
        for item in labels[question]:
            examples.setdefault(item.id, []).append(question)
    return {id: tuple(examples[id][:_EXAMPLES_AN_ITEM]) for id in sorted(examples)}


def _searches_without(order: Sequence[str], labels: Labels, grounder: Grounder) -> dict[str, Search]:
    """For each question, a search whose examples leave it out: it would otherwise match itself."""
    searches: dict[str, Search] = {}
    for fold in range(_SEARCH_FOLDS):
        others = (question for at, question in enumerate(order) if at % _SEARCH_FOLDS != fold)
        search = Search(
            grounder.inventory, embedder=grounder.search.embedder, examples=_examples(others, labels)
        )
        searches |= dict.fromkeys(order[fold::_SEARCH_FOLDS], search)
    return searches


def _cross_validated(
    cases: Sequence[Case], default: Policy, max_refused: float, max_error: float | None
) -> Measures:
    outcomes = []
    for fold in range(_POLICY_FOLDS):
        others = [case for at, case in enumerate(cases) if at % _POLICY_FOLDS != fold]
        policy = fit_policy(others, default, max_refused, max_error)
        outcomes += [(bool(case.expected), case.first_pick(policy)) for case in cases[fold::_POLICY_FOLDS]]
    return measure(outcomes)
