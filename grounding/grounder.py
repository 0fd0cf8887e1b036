"""The front door: an inventory, a model and settings."""

import asyncio
import copy
import dataclasses
import functools
import inspect
import os
from collections.abc import Awaitable, Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, overload

from grounding._inventory import (
    DEFAULT_EMBEDDER,
    Embedder,
    InputError,
    Inventory,
    Prefer,
    Progress,
    Search,
    Where,
    parse_requirements,
)
from grounding.audit import Audit, Auditor
from grounding.batching import MAX_CONCURRENCY, in_order
from grounding.checks.running import Checks, load_checks
from grounding.closing import Closer
from grounding.configs import refuse_schema_alone
from grounding.drivers import drive, drive_async
from grounding.models import DEFAULT_MODEL, Model, Reply, Request, load_model, on_server
from grounding.models.protocol import traits_of
from grounding.pipeline import Pipeline
from grounding.profiles import Profile
from grounding.receipts import ReceiptLog, digest_of
from grounding.results import Result
from grounding.schemas.asking import answer_as
from grounding.schemas.marks import Output
from grounding.schemas.offers import Offer
from grounding.settings import read_settings
from grounding.trace import Trace
from grounding.verifying import Verification, verify
from grounding.wrapping.agents import wrap_agent
from grounding.wrapping.briefings import briefing_for
from grounding.wrapping.policies import Terms
from grounding.wrapping.screening import Screening


class Grounder:
    """Answers questions with listed items only. Safe to share between threads and tasks."""

    def __init__(
        self,
        inventory: Inventory,
        model: str | Model | None = DEFAULT_MODEL,
        *,
        base_url: str | None = None,
        embedder: str | Embedder | None = DEFAULT_EMBEDDER,
        profile: Profile | str | os.PathLike[str] | None = None,
        auditor: Auditor | None = None,
        checks: Checks = (),
        critic: str | Model | None = None,
        panel: Iterable[str | Model] = (),
        receipts: ReceiptLog | None = None,
        on_escalate: Callable[[Trace], object] | None = None,
        progress: Progress = iter,
        **settings: Any,
    ) -> None:
        """`settings` are the fields of `Settings`. Models and indexes load on first use."""
        if not isinstance(inventory, Inventory):
            raise InputError('Grounder needs an Inventory, such as Inventory.load("tools.csv").')
        if auditor and auditor.inventory.digest != inventory.digest:
            raise InputError("The auditor was made for another inventory. Give both the same one.")
        if base_url and not isinstance(model, str):
            raise InputError('base_url goes with a model given as text, such as "openai:NAME".')
        self.inventory = inventory
        self.profile = profile if profile is None or isinstance(profile, Profile) else Profile.load(profile)
        examples = self.profile.examples if self.profile else None
        self.search = Search(inventory, embedder=embedder, examples=examples, progress=progress)
        self.auditor = auditor or Auditor(inventory)
        fitted = {"profile": digest_of(self.profile.model_dump_json())} if self.profile else {}
        self._policy = {"auditor": self.auditor.options, **fitted}
        parts = {
            "checks": checks,
            "critic": critic,
            "panel": panel,
            "receipts": receipts,
            "on_escalate": on_escalate,
        }
        self._base_url = base_url
        self._configure(
            settings, model=load_model(model, base_url=base_url) if isinstance(model, str) else model, **parts
        )

    def _configure(self, settings: dict[str, Any], **parts: Any) -> None:
        self.settings = read_settings(settings)
        if not self.settings.allow_c3:
            refuse_schema_alone(self.settings.config)
        self.model, self.critic = self._model(parts["model"]), self._model(parts["critic"])
        self.checks = load_checks(parts["checks"])
        members = [parts["panel"]] if isinstance(parts["panel"], str | Model) else parts["panel"] or ()
        self.panel = tuple(model for model in map(self._model, members) if model)
        critic, checks, panel = self.critic, self.checks, self.panel
        if self.settings.max_risk is not None and not panel:
            raise InputError(
                "A limit on risk needs other models to compare with. Give a panel (--panel SPEC)."
            )
        if parts["receipts"] and not isinstance(parts["receipts"], ReceiptLog):
            raise InputError('Give receipts as ReceiptLog("receipts.jsonl", "signing.key").')
        if (hook := parts["on_escalate"]) and (not callable(hook) or inspect.iscoroutinefunction(hook)):
            raise InputError(
                "on_escalate is a plain function of the trace. Under `aask` it runs in a thread."
            )
        self._parts = parts | {"model": self.model, "critic": critic, "checks": checks, "panel": panel}
        policy = self._policy | {
            "checks": [{"name": check.name, **check.options} for check in checks],
            "critic": critic.name if critic else None,
            "panel": [model.name for model in panel],
        }
        self._pipeline = Pipeline(
            self.auditor, self.search, self.model, self.settings, self.profile, checks, critic, policy
        )
        self._closer = Closer(dataclasses.replace(self._pipeline, model=None), panel, parts["receipts"], hook)

    def ask(
        self, question: str, *, where: Where = None, prefer: Prefer = None, output: Output | None = None
    ) -> Result:
        """Recommend listed items, or abstain. A failed model call gives the status `error`.

        `output` is your own schema for the answer, with its references marked `Listed`.
        """
        return drive(self._answer(question, where, prefer, output), self._complete)

    async def aask(
        self, question: str, *, where: Where = None, prefer: Prefer = None, output: Output | None = None
    ) -> Result:
        """`ask`, without blocking the event loop."""
        return await drive_async(self._answer(question, where, prefer, output), self._acomplete)

    def ask_many(
        self,
        questions: Iterable[str],
        *,
        where: Where = None,
        prefer: Prefer = None,
        output: Output | None = None,
        concurrency: int | None = None,
    ) -> Iterator[Result]:
        """`ask` for each question, several at once. Results come in order, each as soon as it is ready.

        It ends early, on a result with an `error`, if the failure will last or is the fifth in a row.
        """
        if isinstance(questions, str):
            raise InputError("ask_many takes a list of questions. For one, use ask.")
        if concurrency is None:
            # Waiting for others would use up a question's time.
            concurrency = 1 if self.settings.budget_seconds else traits_of(self.model).concurrency
        if not 1 <= concurrency <= MAX_CONCURRENCY:
            raise InputError(f"concurrency must be from 1 to {MAX_CONCURRENCY}.")
        ask = functools.partial(self.ask, where=where, prefer=prefer, output=output)
        return in_order(ask, questions, concurrency)

    def _answer(
        self, question: str, where: Where, prefer: Prefer, output: Output | None
    ) -> Generator[Request, Reply, Result]:
        if output is None:
            return self._closer.close((yield from self._pipeline.answer(question, where, prefer)))
        return self._closer.close((yield from answer_as(self._pipeline, output, question, where, prefer)))

    def json_schema(
        self, question: str | None = None, *, where: Where = None, output: Output | None = None
    ) -> dict[str, Any]:
        """A schema to enforce yourself, with the question's shortlist as enums, or else every eligible name."""
        requirements = parse_requirements(where, self.inventory)
        if output is not None:
            return Offer(self._closer.pipeline, output, question, requirements).schema
        if question is not None:
            return self.screen(question, where=requirements).briefing.schema
        names = tuple(self.inventory.eligible_names(requirements))
        return briefing_for((), names, self.settings).schema

    def ask_bare(
        self, question: str, *, where: Where = None, enforced: bool = True, fill_slots: bool = False
    ) -> Trace:
        """For experiments: the model's first reply as given, which may well name unlisted items.

        Unless `enforced`, vocabulary and schema are only prompted. `fill_slots` takes away "nothing fits".
        """
        return drive(
            self._pipeline.bare(question, where, enforced=enforced, fill_slots=fill_slots), self._complete
        )

    @overload
    def wrap(
        self, agent: Callable[..., Awaitable[Any]], **terms: Any
    ) -> Callable[..., Awaitable[Result]]: ...
    @overload
    def wrap(self, agent: Callable[..., Any], **terms: Any) -> Callable[..., Result]: ...
    @overload
    def wrap(self, **terms: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]: ...

    def wrap(self, agent: Callable[..., Any] | None = None, **terms: Any) -> Any:
        """Make an agent, sync or async, return a checked `Result`. Also a decorator.

        `terms` are `policy`, `where`, `name_fields`, `output`, `tools` and `arguments`. An agent with a parameter
        called `context`, `vocabulary`, `schema`, `briefing` or `feedback` is given that.
        """
        held = self.screen("", **terms).terms  # Bad terms should fail here, and not at the first question.
        held.refuse_stray_arguments()
        if agent is None:
            return functools.partial(self.wrap, **vars(held))
        name = getattr(agent, "__qualname__", type(agent).__name__)
        return wrap_agent(agent, lambda question: Screening(self._closer, question, held, f"agent:{name}"))

    def screen(self, question: str, **terms: Any) -> Screening:
        """The steps of `wrap` for one question, for callers who drive an agent or a stream themselves."""
        if unknown := terms.keys() - {field.name for field in dataclasses.fields(Terms)}:
            names = ", ".join(field.name for field in dataclasses.fields(Terms))
            raise InputError(f"Unknown option {min(unknown)!r}. The options are: {names}.")
        return Screening(self._closer, question, Terms(**terms))

    def with_options(self, **options: Any) -> "Grounder":
        """A grounder with another `model`, other `checks` or settings and so on, sharing this one's indexes."""
        other = copy.copy(self)
        parts = {name: options.pop(name, part) for name, part in self._parts.items()}
        other._configure({**dict(self.settings), **options}, **parts)
        return other

    def audit(self, text: str, *, question: str = "", where: Where = None) -> Audit:
        """Find and judge the names in any text. Needs no model."""
        return self.auditor.audit(text, question=question, where=where)

    def verify(
        self, text: str | Sequence[str], *, question: str = "", where: Where = None, attempt: int = 1
    ) -> Verification:
        """Check any text: its names, and with this grounder's checks, or else its claims and red flags.

        `attempt` counts the author's tries, so that the last one escalates. Several texts are samples to vote on.
        """
        checking = self if self.checks else self.with_options(checks=("claims", "flags"))
        return verify([text] if isinstance(text, str) else text, question, where, attempt, checking._closer)

    def _complete(self, request: Request) -> Reply:
        assert self.model, "the pipeline makes no request without a model"
        return self.model.complete(request)

    async def _acomplete(self, request: Request) -> Reply:
        if acomplete := getattr(self.model, "acomplete", None):
            reply: Reply = await acomplete(request)
            return reply
        return await asyncio.to_thread(self._complete, request)

    def _model(self, given: str | Model | None) -> Model | None:
        model = load_model(on_server(given, self._base_url)) if isinstance(given, str) else given
        if model is not None and not isinstance(model, Model):
            raise InputError("A model is text such as openai:NAME, or an object with `name` and `complete`.")
        return model
