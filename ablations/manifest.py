"""What decides a run's responses, as `run.json` holds it, and how a later command may add to it."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from ablations.records import Arm
from grounding import Question, Settings

FORMAT = 1


class ModelEntry(BaseModel):
    identity: dict[str, Any]
    """What decides its responses: the model and its server. Never a key."""
    input_price: float | None = None
    output_price: float | None = None
    batched: bool = False

    def cost(self, prompt_tokens: float | None, completion_tokens: float | None) -> float | None:
        if self.input_price is None or self.output_price is None:
            return None
        if prompt_tokens is None or completion_tokens is None:
            return None
        return (prompt_tokens * self.input_price + completion_tokens * self.output_price) / 1e6


class ArmEntry(BaseModel):
    arm: Arm
    planned: int = 0
    unsupported: str = ""
    """Why the backend cannot express this arm."""


class Manifest(BaseModel):
    """Everything that decides the responses. The detector and the code's version are no part of it."""

    format: int = FORMAT
    inventory: str
    settings: dict[str, Any] | None = None
    """None, with `embedder` and `prompts`, while the run holds only imported responses."""
    embedder: str | None = None
    prompts: str | None = None
    """A digest of the prompts' wording."""
    profile: str | None = None
    signals: dict[str, Any] = {}
    """For each arm such as `full+claims`, the options of its checks and its other models."""
    models: dict[str, ModelEntry] = {}
    questions: dict[str, Question] = {}
    arms: list[ArmEntry] = []

    def differences(self, new: "Manifest") -> Iterator[str]:
        """What would make the new responses unlike the stored ones. Additions are no difference."""
        if new.inventory != self.inventory:
            yield "the inventory"
        if self.settings is not None and new.settings is not None:
            stored = Settings().model_dump(mode="json") | self.settings
            changed = [name for name, value in new.settings.items() if stored[name] != value]
            yield from (f"{name} (was {stored[name]!r}, now {new.settings[name]!r})" for name in changed)
            if new.embedder != self.embedder:
                yield f"the embedder (was {self.embedder}, now {new.embedder})"
            if new.profile != self.profile:
                yield "the profile"
            if new.prompts != self.prompts and not changed:
                yield "the wording of the prompts"
        yield from (
            f"the options of {arm}" for arm, own in new.signals.items() if self.signals.get(arm, own) != own
        )
        for label, model in new.models.items():
            if (was := self.models.get(label, model).identity) != model.identity:
                yield f"the model {label} (was {', '.join(map(str, filter(None, was.values())))})"
        for id, question in new.questions.items():
            if question.query and self.questions.get(id, question).query not in ("", question.query):
                yield f"question {id}"

    def extended(self, new: "Manifest") -> "Manifest":
        """With the new models, questions and arms. Labels and prices change no response, so the latest win."""
        arms = {entry.arm: entry for entry in self.arms}
        for entry in new.arms:
            planned = max(entry.planned, arms.get(entry.arm, entry).planned)
            arms[entry.arm] = entry.model_copy(update={"planned": planned})
        models = dict(self.models)
        for label, model in new.models.items():
            models[label] = models.get(label, model).model_copy(update=model.model_dump(exclude_none=True))
        questions = {id: q for id, q in new.questions.items() if q.query or id not in self.questions}
        additions = {"models": models, "questions": self.questions | questions, "arms": list(arms.values())}
        signals = {"signals": self.signals | new.signals}
        return (self if new.settings is None else new).model_copy(update=additions | signals)
