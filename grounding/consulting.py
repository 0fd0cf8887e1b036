"""Put one question to the model, and check each reply."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

from grounding._inventory import Item
from grounding.configs import Config
from grounding.drafts import Draft, Reader
from grounding.errors import ModelError
from grounding.models.protocol import AnswerForm, Message, Reply, Request
from grounding.prompts import first_messages, record_lines
from grounding.repair import repair
from grounding.settings import Settings
from grounding.trace import NONE_APPLIED, Attempt, Failure, Mechanisms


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

    def request(self, *, reasons: bool) -> Request:
        settings, vocabulary = self.settings, self.reader.vocabulary
        form = AnswerForm(
            as_json=settings.config.schema,
            names=vocabulary.labels if settings.config.vocabulary else None,
            max_picks=settings.max_picks,
            reasons=reasons,
            fill_slots=self.fill_slots,
            enforced=self.enforced,
        )
        labelled = [(vocabulary.label(item), item) for item in self.shortlist if settings.config.context]
        records = record_lines(labelled, settings.context_tokens)
        return Request(
            messages=first_messages(settings, self.reader.question, form, records, self.rules),
            form=form,
            score_names=self.score_names,
            temperature=settings.temperature,
            seed=settings.seed,
            max_tokens=settings.max_tokens,
        )


def consult(brief: Brief) -> Generator[Request, Reply, tuple[list[Attempt], Draft | None]]:
    """Returns every attempt, and the draft that passed if one did."""
    settings = brief.settings

    def attempt(
        earlier: Sequence[Attempt], feedback: tuple[Message, ...]
    ) -> Generator[Request, Reply, tuple[Attempt, Draft | None]]:
        # A model that rambles to the limit will do so again, unless it has no reasons to write.
        rambled = any(finding.kind == "cut_off" for each in earlier for finding in each.findings)
        request = brief.request(
            reasons=settings.reasons == "model" or (settings.reasons == "auto" and not rambled)
        )
        request = request.model_copy(update={"messages": request.messages + feedback})
        reply = yield from replied(request)
        if isinstance(reply, Attempt):
            return reply, None
        draft = brief.reader.read(reply, request.form)
        mechanisms, warnings = _applied(settings.config, reply, draft)
        if draft.withheld:
            warnings.append("Some of the model's wording was withheld, since it may name something unlisted.")
        made = Attempt(
            request=request,
            reply=reply,
            mechanisms=mechanisms,
            picks=tuple(draft.names),
            findings=tuple(draft.findings),
            warnings=(*reply.warnings, *warnings),
        )
        return made, draft

    attempts, draft = yield from repair(attempt, settings.max_attempts)
    return attempts, draft if attempts[-1].passed else None


def replied(request: Request) -> Generator[Request, Reply, Reply | Attempt]:
    """The model's reply, or the record of its failure."""
    try:
        return (yield request)
    except ModelError as error:
        failure = Failure(kind=error.kind, message=str(error))
        return Attempt(request=request, failure=failure, mechanisms=NONE_APPLIED)


def _applied(config: Config, reply: Reply, draft: Draft) -> tuple[Mechanisms, list[str]]:
    """How each mechanism was applied. A reply that breaks a constraint shows that nothing enforced it."""
    mechanisms: Mechanisms = {
        "context": "prompt" if config.context else "off",
        "vocabulary": reply.vocabulary_by if config.vocabulary else "off",
        "schema": reply.schema_by if config.schema else "off",
    }
    malformed = any(finding.kind == "malformed" for finding in draft.findings)
    warnings = []
    if malformed and mechanisms["schema"] == "server":
        mechanisms["schema"] = "prompt"
        warnings.append("The server accepted the schema and then ignored it.")
    if (malformed or draft.left_vocabulary) and mechanisms["vocabulary"] == "server":
        mechanisms["vocabulary"] = "prompt"
        warnings.append(
            "The server accepted the enum and then ignored it, so the vocabulary was only prompted."
        )
    return mechanisms, warnings
