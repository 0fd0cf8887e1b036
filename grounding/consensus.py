"""Put the question to other models too, and rate each choice by how few of the others share it."""

from collections.abc import Sequence
from dataclasses import replace

from grounding._inventory import MAX_QUESTION_LENGTH
from grounding.consulting import consult
from grounding.drivers import drive
from grounding.models.protocol import Model
from grounding.pipeline import Pipeline
from grounding.profiles import Profile
from grounding.trace import Ballot, Consensus, Trace

Choice = tuple[str, str | None]
"""A model's name, and the id of its first pick."""
_NAME_ONLY = {"reasons": "record", "max_picks": 1, "vote": None}


def with_consensus(trace: Trace, pick: str | None, panel: Sequence[Model], pipeline: Pipeline) -> Trace:
    """The trace with the panel's view of `pick`, and `stopped` if that is over the risk allowed."""
    choices: list[Choice] = [(trace.model, pick)]
    warnings = list(trace.warnings)
    settings = pipeline.settings.model_copy(update=_NAME_ONLY)
    for model in panel:
        member = replace(pipeline, model=model, settings=settings, checks=(), critic=None)
        ranking, own = member.shortlist(trace.question[-MAX_QUESTION_LENGTH:], trace.where, None)
        if not ranking.eligible:
            choices.append((model.name, None))
            continue
        run = drive(consult(member.brief(ranking, own, member.tuned(ranking))), model.complete)
        if run.stopped:
            cause = (
                failure.message if (failure := run.attempts[-1].failure) else "No reply passed the checks."
            )
            warnings.append(f"{model.name} is left out of the consensus. {cause}")
        else:
            choices.append((model.name, next((item.id for item in run.read.reasons), None)))
    consensus, limit = None, settings.max_risk
    if len(choices) > 1:
        answer, *others = ballots(choices, pipeline.profile)
        consensus = Consensus(answer=answer, panel=tuple(others))
    stopped = trace.stopped
    if limit is not None and not (consensus and consensus.answer.risk <= limit):
        stopped = "disagreement" if consensus else "unchecked"
    return trace.model_copy(update={"consensus": consensus, "stopped": stopped, "warnings": tuple(warnings)})


def ballots(choices: Sequence[Choice], profile: Profile | None) -> list[Ballot]:
    picks = [pick for _, pick in choices]
    rated = []
    for model, pick in choices:
        agreement = (picks.count(pick) - 1) / (len(picks) - 1)
        noise = profile.models[model].noise if profile and model in profile.models else 1.0
        risk = round((1 - agreement) * noise, 3)
        rated.append(Ballot(model=model, pick=pick, agreement=round(agreement, 3), noise=noise, risk=risk))
    return rated
