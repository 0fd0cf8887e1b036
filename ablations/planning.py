"""Work out which calls a design still needs, and what they would cost, without making any."""

import hashlib
import json
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ablations.design import Design
from ablations.folder import RunFolder
from ablations.manifest import Manifest, ModelEntry
from ablations.records import Arm, Response
from ablations.signals import Signals, is_full, signals_of
from grounding import (
    CONFIGS,
    ClosedInventoryWarning,
    Grounder,
    InputError,
    Inventory,
    ModelError,
    Question,
    ScriptedModel,
    Settings,
)
from grounding.models import Request
from grounding.prompts import estimate_tokens
from grounding.receipts import digest_of

# A guess at one reply, for estimates made before any is seen.
TYPICAL_REPLY_TOKENS = 250
_SAMPLED_QUESTIONS = 10


class Job(NamedTuple):
    question: Question
    repeat: int

    def seed(self, base: int | None) -> int:
        """The same in every arm, and whatever else the run holds."""
        digest = hashlib.sha256(json.dumps([base, str(self.question.id), self.repeat]).encode()).digest()
        return int.from_bytes(digest[:4]) >> 1


class Estimate(NamedTuple):
    """What one model has left to do. `full` counts as one call a question, though a repair takes more."""

    model: str
    calls: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None


@dataclass(frozen=True)
class Plan:
    design: Design
    grounder: Grounder
    signals: Signals
    manifest: Manifest
    stored: list[Response]
    jobs: dict[Arm, list[Job]]

    def estimates(self) -> list[Estimate]:
        calls: Counter[str] = Counter()
        prompt_tokens: Counter[str] = Counter()
        for arm, jobs in self.jobs.items():
            if arm.model != "none":
                calls[arm.model] += len(jobs)
                prompt_tokens[arm.model] += len(jobs) * self._prompt_tokens(arm, jobs)
        reply = min(self.design.settings.max_tokens or TYPICAL_REPLY_TOKENS, TYPICAL_REPLY_TOKENS)
        estimates = []
        for model, count in calls.items():
            tokens = prompt_tokens[model], count * reply * (model not in self.design.agents)
            estimates.append(Estimate(model, count, *tokens, self.manifest.models[model].cost(*tokens)))
        return estimates

    def _prompt_tokens(self, arm: Arm, jobs: Sequence[Job]) -> int:
        if arm.config == "agent":
            return 0
        config = "C5" if is_full(arm.config) else arm.config
        sample = jobs[:: -(-len(jobs) // _SAMPLED_QUESTIONS)]
        requests = (_request(self.grounder, config, job.question.query, arm.fill_slots) for job in sample)
        return sum(map(tokens_in, requests)) // len(sample)


def tokens_in(request: Request) -> int:
    """An estimate, with the schema, which providers bill as part of the prompt."""
    form = request.form
    schema = json.dumps(form.json_schema()) if form.as_json and form.enforced else ""
    return estimate_tokens("".join(message.content for message in request.messages) + schema)


def make_plan(
    design: Design,
    grounder: Grounder,
    signals: Signals,
    questions: Iterable[Question | str],
    folder: RunFolder,
) -> Plan:
    asked = _by_id(questions)
    if not any(item.active for item in grounder.inventory):
        raise InputError("The inventory has no active items, so there is nothing to measure against.")
    for spec in design.models:
        if design.budget is not None and spec.is_remote and spec.entry().cost(0, 0) is None:
            raise InputError(f"A budget needs the prices of {spec.name}. Give its input and output price.")
    _warn_of_unknown_answers(asked.values(), grounder.inventory)
    stored = folder.responses()
    done = {response.key for response in stored if response.finish != "error"}
    held = Counter(arm for arm, _, _ in done)
    every = [Job(question, repeat) for repeat in range(1, design.repeats + 1) for question in asked.values()]
    entries = design.arms()
    jobs: dict[Arm, list[Job]] = {}
    for entry in entries:
        if not entry.unsupported:
            left = [job for job in every if (entry.arm, str(job.question.id), job.repeat) not in done]
            entry.planned = held[entry.arm] + len(left)
            jobs |= {entry.arm: left} if left else {}
    embedder = grounder.search.embedder
    manifest = Manifest(
        inventory=grounder.inventory.digest,
        settings=design.settings.model_dump(mode="json", exclude={"config", "allow_c3"}),
        embedder=embedder.id if embedder else None,
        prompts=_prompts_digest(design.settings),
        models={spec.name: spec.entry() for spec in design.models}
        | {name: ModelEntry(identity={"agent": name}) for name in design.agents},
        profile=digest_of(grounder.profile.model_dump_json()) if grounder.profile else None,
        signals={config: signals.identity(config) for config in design.configs if signals_of(config)},
        questions=asked,
        arms=entries,
    )
    return Plan(design, grounder, signals, folder.merged(manifest, stored), stored, jobs)


def _by_id(questions: Iterable[Question | str]) -> dict[str, Question]:
    asked: dict[str, Question] = {}
    for number, given in enumerate([questions] if isinstance(questions, str) else questions, 1):
        question = Question(id=number, query=given) if isinstance(given, str) else given
        if not question.query.strip() or str(question.id) in asked:
            raise InputError(f"Question {question.id} is empty, or its id is used twice. Change it.")
        asked[str(question.id)] = question
    if not asked:
        raise InputError("There are no questions. Give at least one.")
    return asked


def _warn_of_unknown_answers(questions: Iterable[Question], inventory: Inventory) -> None:
    if unknown := sorted(
        {name for q in questions for name in q.expected or () if not inventory.resolve(name)}
    ):
        shown = ", ".join(unknown[:5]) + ", …" * bool(unknown[5:])
        message = f"Some expected answers are not in the inventory, so no listed pick can match them: {shown}"
        warnings.warn(message, ClosedInventoryWarning, stacklevel=1)


def _request(grounder: Grounder, config: str, query: str, fill_slots: bool) -> Request:
    """What a model would be sent."""
    silent = grounder.with_options(
        model=ScriptedModel(ModelError("not called")), config=config, allow_c3=True
    )
    return silent.ask_bare(query, fill_slots=fill_slots).attempts[0].request


def _prompts_digest(settings: Settings) -> str:
    """Of each arm's prompt for a fixed question and inventory. Changing either would lock users out of their runs."""
    record = {"name": "Probe", "description": "Measures.", "category": "Tools", "price": "free"}
    grounder = Grounder(
        Inventory.from_records([record]),
        None,
        embedder=None,
        **dict(settings.model_copy(update={"max_risk": None})),
    )
    requests = [
        _request(grounder, config, "What measures?", fill) for config in CONFIGS for fill in (False, True)
    ]
    wording = [[message.content for message in request.messages] for request in requests]
    return hashlib.sha256(json.dumps(wording).encode()).hexdigest()
