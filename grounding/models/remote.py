"""Any OpenAI-compatible endpoint."""

import asyncio
import os
from collections.abc import Generator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from grounding._inventory import InputError
from grounding.drivers import drive, drive_async
from grounding.errors import ModelError
from grounding.models.protocol import Reply, Request, Traits
from grounding.models.providers import NO_CREDIT_CODES, REASONING_MODEL, Provider, provider_at
from grounding.models.remote_replies import describe_failure, read_completion, spent_on_reasoning
from grounding.models.remote_schemas import schema_offers

if TYPE_CHECKING:
    import openai

_OPENAI_URL = "https://api.openai.com/v1"
_ANSWER_TOKENS = 1024
_REASONING_TOKENS = 16_384
_CAP_PARAMETERS = ("max_tokens", "max_completion_tokens")
Body = dict[str, Any]


class OpenAIModel:
    """A model behind the Chat Completions API. `base_url` and `api_key` default to the SDK's variables."""

    traits = Traits(plain_names=True, concurrency=4)

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: float = 120.0,
        max_retries: int = 2,
        reasoning_effort: str | None = None,
        extra_body: Mapping[str, Any] | None = None,
        provider: Provider | None = None,
    ) -> None:
        self.name = f"openai:{model}"
        self._model = model
        base_url = base_url or os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL
        _check_url(base_url)
        api_key = (api_key or os.environ.get("OPENAI_API_KEY", "")).strip()
        if not api_key and base_url == _OPENAI_URL:
            raise InputError("No API key: set OPENAI_API_KEY, or give the URL of your server (--base-url).")
        if not (api_key.isascii() and api_key.isprintable()):
            raise InputError("The API key holds a character that no key has. Copy it again.")
        self._options: dict[str, Any] = {
            "base_url": base_url,
            "api_key": api_key or "not-needed",
            "timeout": timeout,
            "max_retries": max_retries,
        }
        self._provider = provider or provider_at(base_url)
        self._extra_body = {**self._provider.extra_body, **(extra_body or {})}
        if reasoning_effort:
            self._extra_body["reasoning_effort"] = reasoning_effort
        self._reasons = reasoning_effort != "none" and bool(reasoning_effort or REASONING_MODEL.search(model))
        # Parameters that the endpoint refused are remembered. That it enforced a schema never is.
        self._refused: set[str] = {"temperature"} if self._reasons else set()
        self._loop_client: tuple[asyncio.AbstractEventLoop, openai.AsyncOpenAI] | None = None

    def complete(self, request: Request) -> Reply:
        return drive(
            self._exchange(request),
            lambda body: self._client.chat.completions.with_raw_response.create(**body),
        )

    async def acomplete(self, request: Request) -> Reply:
        client = self._async_client()
        return await drive_async(
            self._exchange(request), lambda body: client.chat.completions.with_raw_response.create(**body)
        )

    def _exchange(self, request: Request) -> Generator[Body, Any, Reply]:
        """Offer ever weaker schemas until one is taken: a 400 often does not say what it disliked."""
        import openai

        refusals: list[ModelError] = []
        for offer in schema_offers(request.form, self._provider):
            try:
                completion, retries = yield from self._send(request, offer.parameters)
                reply = read_completion(completion, request)
            except (openai.OpenAIError, ModelError, ValueError) as error:
                failure = describe_failure(error, self._options["base_url"], self._options["api_key"])
                if failure.kind != "service" or getattr(error, "status_code", None) not in (400, 422):
                    raise failure from None
                refusals.append(failure)
                continue
            warnings = list(reply.warnings)
            if refusals:
                warnings.append(f"{offer.loss} {refusals[-1]}")
            if request.temperature and "temperature" in self._refused:
                warnings.append("This model takes no temperature, so it sampled at its own default.")
            if request.seed is not None and "seed" in self._refused:
                warnings.append("This model takes no seed, so its reply may not repeat.")
            applied = {"vocabulary_by": offer.vocabulary_by, "schema_by": offer.schema_by}
            return reply.model_copy(
                update={**applied, "transport_retries": retries, "warnings": tuple(warnings)}
            )
        raise refusals[-1]

    def _send(self, request: Request, schema_parameters: Body) -> Generator[Body, Any, tuple[Any, int]]:
        """Send one request, again without each parameter that is refused. Also counts the SDK's own retries."""
        import openai

        while True:
            tuning = self._tuning(request)
            try:
                response = yield {
                    "model": self._model,
                    "messages": [message.model_dump() for message in request.messages],
                    "extra_body": self._extra_body,
                    **tuning,
                    **schema_parameters,
                }
            except openai.BadRequestError as error:
                if not (refused := _refused_parameter(error, tuning)):
                    raise
                self._refused.add(refused)
                continue
            completion = response.parse()
            if (
                request.max_tokens
                or _REASONING_TOKENS in tuning.values()
                or not spent_on_reasoning(completion)
            ):
                return completion, response.retries_taken
            request = request.model_copy(update={"max_tokens": _REASONING_TOKENS})

    def _tuning(self, request: Request) -> Body:
        tuning = {"temperature": request.temperature, "seed": request.seed}
        for name in (self._provider.cap_parameter, *_CAP_PARAMETERS):
            if name not in self._refused:
                tuning[name] = request.max_tokens or (_REASONING_TOKENS if self._reasons else _ANSWER_TOKENS)
                break
        return {
            name: value for name, value in tuning.items() if value is not None and name not in self._refused
        }

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        def on_response(response: Any) -> None:
            if response.status_code == 429:
                _stop_retrying_without_credit(response, response.read())

        http = openai.DefaultHttpxClient(event_hooks={"response": [on_response]})
        return openai.OpenAI(http_client=http, **self._options)

    def _async_client(self) -> "openai.AsyncOpenAI":
        """Connections belong to the loop that opened them, so each new loop gets a new client."""
        import openai

        async def on_response(response: Any) -> None:
            if response.status_code == 429:
                _stop_retrying_without_credit(response, await response.aread())

        loop, known = asyncio.get_running_loop(), self._loop_client
        if known is None or known[0] is not loop:
            http = openai.DefaultAsyncHttpxClient(event_hooks={"response": [on_response]})
            known = self._loop_client = loop, openai.AsyncOpenAI(http_client=http, **self._options)
        return known[1]


def _check_url(base_url: str) -> None:
    try:
        parts = urlsplit(base_url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError("The base URL is not an http(s) URL. It should look like http://localhost:8080/v1")


def _stop_retrying_without_credit(response: Any, body: bytes) -> None:
    """The SDK retries every 429, but waiting does not refill an account."""
    if any(code.encode() in body for code in NO_CREDIT_CODES):
        response.headers["x-should-retry"] = "false"


def _refused_parameter(error: "openai.BadRequestError", sent: Body) -> str | None:
    message = str(error).lower()
    if not any(
        word in message for word in ("support", "unknown", "unrecognized", "deprecated", "not permitted")
    ):
        return None
    return error.param if error.param in sent else next((name for name in sent if name in message), None)
