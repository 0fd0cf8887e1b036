"""An experiment's design: models, arms, factors, repeats and settings."""

import itertools
import os
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    InstanceOf,
    ValidationError,
    field_validator,
    model_validator,
)

from ablations.manifest import ArmEntry, ModelEntry
from ablations.records import Arm
from ablations.signals import SIGNALS, signals_of
from grounding import CONFIGS, InputError, LocalModel, OpenAIModel, Result, Settings
from grounding.models import BATCH_SIZE, Model, load_model, split_server
from grounding.settings import read_settings

ARMS = (*CONFIGS, "retrieval", "full")
Agent = Callable[[str], str | Result]
_REMOTE_CONCURRENCY = 4


def _as_list(given: Any) -> Any:
    """One value, or text with commas, stands for a list."""
    if isinstance(given, str):
        given = [part.strip() for part in given.split(",") if part.strip()]
    return given if isinstance(given, list | tuple) else [given]


_AsList = BeforeValidator(_as_list)


class ModelSpec(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """A model, with its server, limits and prices."""

    model: str | InstanceOf[Model]
    label: str = ""
    base_url: str | None = Field(None, repr=False)
    key_variable: str | None = None
    """The environment variable that holds the API key. Empty sends none."""
    timeout: float = Field(120.0, gt=0)
    concurrency: int | None = Field(None, ge=1, le=256)
    requests_per_minute: float | None = Field(None, gt=0)
    input_price: float | None = Field(None, ge=0)
    output_price: float | None = Field(None, ge=0)
    """Prices are for a million tokens."""
    efforts: Annotated[tuple[str, ...], _AsList] = Field(("default",), min_length=1)
    """The reasoning efforts to compare; `default` sends none."""

    @model_validator(mode="before")
    @classmethod
    def _with_own_server(cls, fields: Any) -> Any:
        """The URL in `openai:NAME@URL` is the model's `base_url`."""
        if isinstance(fields, dict) and str(fields.get("model")).startswith("openai:"):
            model, base_url = split_server(fields["model"], fields.get("base_url"))
            return fields | {"model": model, "base_url": base_url}
        return fields

    @property
    def spec(self) -> str:
        return self.model if isinstance(self.model, str) else self.model.name

    @property
    def name(self) -> str:
        return self.label or self.spec.removeprefix("hf:").removeprefix("openai:").rstrip("/").split("/")[-1]

    @property
    def is_local(self) -> bool:
        return self.spec.startswith("hf:") or isinstance(self.model, LocalModel)

    @property
    def is_remote(self) -> bool:
        return self.spec.startswith("openai:")

    @property
    def takes_effort(self) -> bool:
        return isinstance(self.model, str) and self.is_remote

    @property
    def workers(self) -> int:
        return self.concurrency or (BATCH_SIZE if self.is_local else _REMOTE_CONCURRENCY)

    def entry(self) -> ModelEntry:
        identity = {"model": self.spec}
        if self.takes_effort and (url := self.base_url or os.environ.get("OPENAI_BASE_URL")):
            parts = urlsplit(url)
            identity["server"] = parts.netloc.rpartition("@")[2] + parts.path.rstrip("/")
        batched = self.is_local and self.concurrency != 1
        return ModelEntry(
            identity=identity, input_price=self.input_price, output_price=self.output_price, batched=batched
        )

    def load(self, effort: str | None = None) -> Model | None:
        """Cheap: weights load, and connections open, on first use."""
        if not isinstance(self.model, str):
            return self.model
        if not self.takes_effort or self.model == "openai:":
            return load_model(self.model, base_url=self.base_url)
        name = self.model.removeprefix("openai:")
        key = self._key()
        return OpenAIModel(
            name, base_url=self.base_url, api_key=key, timeout=self.timeout, reasoning_effort=effort
        )

    def _key(self) -> str | None:
        if not self.key_variable:
            return None if self.key_variable is None else "not-needed"
        if key := os.environ.get(self.key_variable, "").strip():
            return key
        # Anything but a variable's name may be the key itself, given by mistake.
        variable = self.key_variable if self.key_variable.isupper() else "The key variable"
        raise InputError(f"{variable} is not set, and {self.name} needs its key there. Export it.")


class Design(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    models: tuple[ModelSpec, ...] = ()
    agents: dict[str, Agent] = {}
    configs: Annotated[tuple[str, ...], _AsList] = Field(ARMS, min_length=1)
    enforcement: Annotated[tuple[Literal["enforced", "prompted"], ...], _AsList] = Field(
        ("enforced",), min_length=1
    )
    slots: Annotated[tuple[Literal["optional", "filled"], ...], _AsList] = Field(("optional",), min_length=1)
    repeats: int = Field(1, ge=1, le=1000)
    budget: float | None = Field(None, ge=0)
    max_calls: int | None = Field(None, ge=0)
    settings: Settings = Settings(seed=0)

    @field_validator("models", mode="before")
    @classmethod
    def _as_specs(cls, models: Any) -> Any:
        listed = models if isinstance(models, list | tuple) else [models]
        return [each if isinstance(each, ModelSpec | dict) else {"model": each or "none"} for each in listed]

    @field_validator("models")
    @classmethod
    def _keys_apart(cls, specs: tuple[ModelSpec, ...]) -> tuple[ModelSpec, ...]:
        """With several servers, OPENAI_API_KEY goes only to the default one, lest it reach another provider."""
        several = len({spec.base_url for spec in specs if spec.is_remote}) > 1
        return tuple(
            spec.model_copy(update={"key_variable": spec.key_variable or ""})
            if several and spec.base_url
            else spec
            for spec in specs
        )

    @field_validator("configs")
    @classmethod
    def _known(cls, configs: tuple[str, ...]) -> tuple[str, ...]:
        known = {name.lower(): name for name in ARMS}
        for name in map(str.lower, configs):
            if (wanted := signals_of(name)) and set(wanted) <= set(SIGNALS):
                known[name] = "+".join(["full", *(signal for signal in SIGNALS if signal in wanted)])
        if unknown := [name for name in configs if name.lower() not in known]:
            raise ValueError(
                f"unknown arm {unknown[0]!r}. Use any of {', '.join(ARMS)}, or full with any of +{', +'.join(SIGNALS)}"
            )
        return tuple(known[name.lower()] for name in configs)

    def arms(self) -> list[ArmEntry]:
        """Every distinct arm. A factor that has no bearing on a configuration does not multiply it."""
        arms = dict(pair for spec in self.models for pair in self._arms_of(spec))
        if "retrieval" in self.configs and self.models:
            arms[Arm(model="none", config="retrieval")] = ""
        arms |= {Arm(model=name, config="agent"): "" for name in self.agents}
        return [ArmEntry(arm=arm, unsupported=why) for arm, why in arms.items()]

    def _arms_of(self, spec: ModelSpec) -> Iterator[tuple[Arm, str]]:
        for effort, config, how, slots in itertools.product(
            spec.efforts, self.configs, self.enforcement, self.slots
        ):
            if config == "retrieval":
                continue
            switches = CONFIGS.get(config)
            arm = Arm(
                model=spec.name,
                config=config,
                enforced=how == "enforced" or not (switches and (switches.vocabulary or switches.schema)),
                fill_slots=bool(switches) and slots == "filled",
                effort=None if effort == "default" else effort,
            )
            if arm.effort and not spec.takes_effort:
                yield arm, "Only a model given as openai:NAME takes a reasoning effort."
            else:
                yield arm, "This arm needs a model." if spec.spec == "none" and switches else ""


def read_design(options: dict[str, Any]) -> Design:
    """From the fields of `Design` and of `Settings`, side by side."""
    fields = [name for name in Design.model_fields if name != "settings"]
    settings = [name for name in Settings.model_fields if name not in ("config", "allow_c3")]
    if unknown := [name for name in options if name not in (*fields, *settings)]:
        raise InputError(f"Unknown option {unknown[0]!r}. The options are: {', '.join(fields + settings)}.")
    chosen = read_settings({"seed": 0} | {name: options[name] for name in settings if name in options})
    try:
        design = Design(settings=chosen, **{name: options[name] for name in fields if name in options})
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(part) for part in first["loc"] if isinstance(part, str))
        raise InputError(f"{place}: {first['msg'].removeprefix('Value error, ')}.") from None
    names = [*(spec.name for spec in design.models), *design.agents]
    if not names:
        raise InputError("Nothing to run. Give a model (--model SPEC) or an agent (--agent MODULE:FUNCTION).")
    if any(spec.name == "none" != spec.spec for spec in design.models) or "none" in design.agents:
        raise InputError("The name 'none' stands for search with no model. Use another `label`.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two models or agents are called {twice[0]!r}. Give one of them a `label`.")
    return design
