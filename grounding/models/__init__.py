"""Models that the pipeline can ask: local, remote, scripted, or your own (see `Model`)."""

from grounding._inventory import InputError
from grounding.models.local import BATCH_SIZE, DEFAULT_LOCAL_MODEL, LocalModel
from grounding.models.protocol import AnswerForm, Message, Model, NameScores, Reply, Request, Traits
from grounding.models.providers import Provider
from grounding.models.remote import OpenAIModel
from grounding.models.scripted import ScriptedModel

__all__ = [
    "BATCH_SIZE",
    "DEFAULT_MODEL",
    "AnswerForm",
    "LocalModel",
    "Message",
    "Model",
    "NameScores",
    "OpenAIModel",
    "Provider",
    "Reply",
    "Request",
    "ScriptedModel",
    "Traits",
    "load_model",
]

DEFAULT_MODEL = f"hf:{DEFAULT_LOCAL_MODEL}"


def load_model(spec: str, *, base_url: str | None = None, timeout: float = 120.0) -> Model | None:
    """The model for `hf:NAME_OR_FOLDER` or `openai:NAME[@URL]`, or None for `none`."""
    kind, _, name = spec.partition(":")
    if kind == "openai" and name:
        name, base_url = split_server(name, base_url)
        return OpenAIModel(name, base_url=base_url, timeout=timeout)
    if base_url:
        raise InputError("A base URL needs a model on that server: --model openai:NAME.")
    if kind == "hf" and name:
        return LocalModel(name)
    if spec == "none":
        return None
    raise InputError(f"Unknown model {spec!r}. Use hf:NAME_OR_FOLDER, openai:NAME or none.")


def split_server(name: str, base_url: str | None) -> tuple[str, str | None]:
    """`NAME@URL` as its two parts. With no URL of its own, a model is on `base_url`."""
    name, own_server, url = name.partition("@http")
    return name, f"http{url}" if own_server else base_url


def on_server(spec: str, base_url: str | None) -> str:
    """A helper model, such as a critic, is on the main model's server unless it names its own."""
    return f"{spec}@{base_url}" if base_url and spec.startswith("openai:") and "@http" not in spec else spec
