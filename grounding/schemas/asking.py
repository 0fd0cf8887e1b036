"""The pipeline's steps for an answer in the user's own schema."""

import json
from collections.abc import Generator

from grounding._inventory import InputError, Prefer, Where
from grounding.checks.protocol import Subject
from grounding.checks.running import assess, attempt_fields
from grounding.consulting import Brief, applied, replied
from grounding.drafts import Reader
from grounding.feedback import Coach
from grounding.models.protocol import Reply, Request
from grounding.outcomes import abstained, failed, listed_pick, result_of
from grounding.pipeline import Pipeline
from grounding.repair import Try
from grounding.results import Result
from grounding.schemas.marks import Output
from grounding.schemas.offers import Offer
from grounding.schemas.reading import Filled, read_filled
from grounding.trace import Attempt
from grounding.voting import settle

# One step of a workflow matches the whole question less well than a single best item does.
_SHARE_OF_THRESHOLD = 0.5


def answer_as(
    pipeline: Pipeline, output: Output, question: str, where: Where, prefer: Prefer
) -> Generator[Request, Reply, Result]:
    settings = pipeline.settings
    if not pipeline.model or not settings.config.schema:
        raise InputError(
            "An output schema needs a model to fill it, and a configuration with a schema, such as C5."
        )
    ranking, trace = pipeline.shortlist(question, where, prefer)
    policy = pipeline.tuned(ranking).policy
    least = None if policy.model_decides else policy.min_score * _SHARE_OF_THRESHOLD
    offer = Offer(pipeline, output, trace.question, ranking.requirements, prefer, least)
    schema = json.loads(json.dumps(offer.marked, default=str))
    trace = trace.model_copy(
        update={"warnings": offer.warnings, "policy": {**trace.policy, "output": schema}}
    )
    if not ranking.eligible:
        return abstained(trace, pipeline.why_none_eligible())
    if offer.unfillable or (offer.has_references and not offer.vocabulary.labels):
        ruled_out = not all(each.eligible for each in offer.rankings.values())
        return abstained(trace, "requirements" if ruled_out else "no_match")
    if pipeline.hopeless(ranking, policy):
        return abstained(trace, "no_match")
    shortlist = offer.shortlist or [hit.item for hit in ranking.hits]
    vocabulary = offer.vocabulary if offer.has_references else pipeline.vocabulary(ranking)
    reader = Reader(pipeline.auditor, vocabulary, trace.question, ranking.requirements, ranking.unwanted)
    brief = Brief(settings, shortlist, reader, shape=offer.schema)

    def attempt(this: Try) -> Generator[Request, Reply, tuple[Attempt, Filled]]:
        request = brief.request(this, reasons=True)
        reply = yield from replied(request)
        if isinstance(reply, Attempt):
            return reply, Filled()
        filled = read_filled(reply, output, offer.marked, reader)
        mechanisms, warnings = applied(settings.config, reply, filled.findings, filled.left_vocabulary)
        if not offer.has_references and settings.config.vocabulary:
            mechanisms["vocabulary"] = "prompt"
        subject = Subject(filled.text, pipeline.auditor.inventory, filled.mentions, trace.question)
        assessments = assess(pipeline.checks, subject)
        verdicts = attempt_fields(filled.text, assessments, filled.findings, (*reply.warnings, *warnings))
        return Attempt(
            request=request, reply=reply, mechanisms=mechanisms, picks=tuple(filled.names), **verdicts
        ), filled

    coach = Coach(trace.question, lambda: [vocabulary.label(item) for item in shortlist], pipeline.critic)
    run = yield from settle(
        attempt, settings, coach, lambda read: next((item.id for item in read.items), None)
    )
    trace, filled = run.recorded_in(trace), run.read
    if run.stopped:
        return failed(trace)
    listed = (pipeline.auditor.inventory.resolve(m.name) for m in filled.mentions if m.status == "listed")
    items = filled.items if offer.has_references else list(dict.fromkeys(filter(None, listed)))
    if filled.unfilled:
        return abstained(trace, "model")
    marked = tuple(mention for mention in filled.mentions if mention.status != "listed")
    shown = {"text": filled.text, "output": filled.output, "mentions": marked}
    if not items:
        return abstained(trace, "model").model_copy(update=shown)
    return result_of(trace, status="grounded", items=tuple(map(listed_pick, items)), **shown)
