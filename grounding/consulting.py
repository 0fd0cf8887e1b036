"""Put one question to the model, and check each reply."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from grounding._inventory import Item
from grounding.checks.protocol import Check, Finding
from grounding.checks.running import assess, attempt_fields
from grounding.choosing import Opinion
from grounding.configs import Config
from grounding.drafts import Draft, Reader
from grounding.errors import ModelError
from grounding.feedback import Coach
from grounding.models.protocol import AnswerForm, Model, Reply, Request
from grounding.models.shapes import without
from grounding.prompts import first_messages, record_lines
from grounding.repair import Run, Try
from grounding.settings import Settings
from grounding.trace import NONE_APPLIED, Attempt, Failure, Mechanisms, Vote
from grounding.voting import settle

_VOTING_TEMPERATURE = 0.7


@dataclass(frozen=True)
class Brief:
    """All that the model is told about one question, and how its replies are read."""

    settings: Settings
    shortlist: Sequence[Item]
    reader: Reader
    rules: Sequence[str] = ()
    score_names: bool = False
    fill_slots: bool = False
    enforced: bool = True
    checks: Sequence[Check] = ()
    critic: Model | None = None
    shape: dict[str, Any] | None = None

    def request(self, this: Try, *, reasons: bool) -> Request:
        settings, vocabulary = self.settings, self.reader.vocabulary
        form = AnswerForm(
            as_json=settings.config.schema,
            names=vocabulary.labels if settings.config.vocabulary else None,
            unshown=vocabulary.unshown if settings.config.vocabulary else 0,
            max_picks=settings.max_picks,
            reasons=reasons,
            fill_slots=self.fill_slots,
            enforced=self.enforced,
            shape=self.shape if settings.config.vocabulary or not self.shape else without(self.shape, "enum"),
        )
        labelled = [(vocabulary.label(item), item) for item in self.shortlist if settings.config.context]
        records = record_lines(labelled, settings.context_tokens)
        # The samples of a vote must be free to differ.
        return Request(
            messages=first_messages(settings, self.reader.question, form, records, self.rules)
            + this.feedback,
            form=form,
            allowed=vocabulary.allowed if settings.config.vocabulary else None,
            score_names=self.score_names and not this.sample,
            temperature=settings.temperature or (_VOTING_TEMPERATURE if this.sample else 0.0),
            seed=None if settings.seed is None else settings.seed + this.sample,
            max_tokens=settings.max_tokens,
        )


def consult(brief: Brief) -> Generator[Request, Reply, Run[Draft]]:
    settings, reader = brief.settings, brief.reader

    def attempt(this: Try) -> Generator[Request, Reply, tuple[Attempt, Draft]]:
        # A model that rambles to the limit will do so again, unless it has no reasons to write.
        rambled = any(finding.kind == "cut_off" for each in this.earlier for finding in each.findings)
        reasons = settings.reasons == "model" or (settings.reasons == "auto" and not rambled)
        request = brief.request(this, reasons=reasons)
        reply = yield from replied(request)
        if isinstance(reply, Attempt):
            return reply, Draft()
        draft = reader.read(reply, request.form)
        mechanisms, warnings = applied(settings.config, reply, draft.findings, draft.left_vocabulary)
        if draft.withheld:
            warnings.append("Some of the model's wording was withheld, since it may name something unlisted.")
        text = draft.wording if brief.checks else ""
        assessments = assess(brief.checks, reader.subject(text)) if text else ()
        verdicts = attempt_fields(text, assessments, draft.findings, (*reply.warnings, *warnings))
        return Attempt(
            request=request, reply=reply, mechanisms=mechanisms, picks=tuple(draft.names), **verdicts
        ), draft

    names = [reader.vocabulary.label(item) for item in brief.shortlist if settings.config.uses_inventory]
    coach = Coach(reader.question, lambda: names, brief.critic)
    run = yield from settle(
        attempt, settings, coach, lambda draft: next((item.id for item in draft.reasons), None)
    )
    return replace(run, read=_as_voted(run.read, run.vote, reader)) if run.vote else run


def _as_voted(draft: Draft, vote: Vote, reader: Reader) -> Draft:
    total = sum(vote.tally.values()) + vote.abstentions or 1.0
    items = ((reader.auditor.inventory.get(id), votes) for id, votes in vote.tally.items())
    support = {item: votes / total for item, votes in items if item}
    return replace(draft, opinion=Opinion(list(draft.reasons), support, vote.abstentions / total))


def replied(request: Request) -> Generator[Request, Reply, Reply | Attempt]:
    """The model's reply, or the record of its failure."""
    try:
        return (yield request)
    except ModelError as error:
        failure = Failure(kind=error.kind, message=str(error))
        return Attempt(request=request, failure=failure, mechanisms=NONE_APPLIED)


def applied(
    config: Config, reply: Reply, findings: Sequence[Finding], left_vocabulary: bool
) -> tuple[Mechanisms, list[str]]:
    """How each mechanism was applied. A reply that breaks a constraint shows that nothing enforced it."""
    mechanisms: Mechanisms = {
        "context": "prompt" if config.context else "off",
        "vocabulary": reply.vocabulary_by if config.vocabulary else "off",
        "schema": reply.schema_by if config.schema else "off",
    }
    malformed = any(finding.kind == "malformed" for finding in findings)
    warnings = []
    if malformed and mechanisms["schema"] == "server":
        mechanisms["schema"] = "prompt"
        warnings.append("The server accepted the schema and then ignored it.")
    if (malformed or left_vocabulary) and mechanisms["vocabulary"] == "server":
        mechanisms["vocabulary"] = "prompt"
        warnings.append(
            "The server accepted the enum and then ignored it, so the vocabulary was only prompted."
        )
    return mechanisms, warnings
