"""The one server behind the proxy. Nothing in a request has a say in its address."""

import asyncio
import contextlib
import json
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from typing import Any

import httpx2

from grounding._inventory import InputError
from grounding.serve.metrics import Metrics
from grounding.serve.options import Options
from grounding.serve.wire import ApiError, Json, encoded, objects, unreadable

Headers = Mapping[str, str]
_MAX_REPLY_BYTES = 32_000_000
_CONNECT_SECONDS = 10
# Under the 5 s after which many servers hang up, so that no request meets a closing connection.
_IDLE_SECONDS = 2
_DRAIN_SECONDS = 0.1
_CALLER_HEADERS = ("authorization", "api-key", "openai-organization", "openai-project")
_ERROR_HEADERS = ("retry-after", "x-should-retry", "x-request-id", "x-ratelimit-")
_ERROR_FIELDS = ("type", "param", "code")


class Upstream:
    def __init__(self, url: str, options: Options, metrics: Metrics) -> None:
        self._url, self._options, self._metrics = _base_url(url), options, metrics
        self._client = httpx2.AsyncClient(
            timeout=httpx2.Timeout(options.upstream_timeout, connect=_CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=_IDLE_SECONDS),
            follow_redirects=False,
        )

    def credentials(self, received: Headers) -> Headers:
        """A client's key is passed on only if it cannot be the proxy's own."""
        if self._options.upstream_key:
            return {"authorization": f"Bearer {self._options.upstream_key}"}
        if self._options.api_key:
            return {}
        return {name: received[name] for name in _CALLER_HEADERS if received.get(name, "é").isascii()}

    async def fetch(self, path: str, credentials: Headers, body: Json | None = None) -> Json:
        async with self._open(path, credentials, body) as response:
            return self._object(await _read(response), credentials)

    async def chunks(self, credentials: Headers, body: Json) -> AsyncGenerator[Json | None, None]:
        """Each chunk of a streamed completion, and then None if the upstream said that it was done."""
        async with self._open("chat/completions", credentials, body) as response:
            if "text/event-stream" not in response.headers.get("content-type", "").lower():
                yield _as_chunk(self._object(await _read(response), credentials))
                yield None
                return
            events = aiter(httpx2.EventSource(response))
            async for event in events:
                if event.data.strip() == "[DONE]":
                    yield None
                    # Only a connection that was read to its end is used again.
                    with contextlib.suppress(TimeoutError, httpx2.HTTPError):
                        async with asyncio.timeout(_DRAIN_SECONDS):
                            await anext(events, None)
                    return
                if event.data.strip():
                    yield self._object(event.data, credentials)

    async def close(self) -> None:
        await self._client.aclose()

    @contextlib.asynccontextmanager
    async def _open(
        self, path: str, credentials: Headers, body: Json | None
    ) -> AsyncIterator[httpx2.Response]:
        # Built apart from the client, which would add the cookies that other callers were given.
        request = httpx2.Request(
            "GET" if body is None else "POST",
            self._url.copy_with(path=f"{self._url.path.rstrip('/')}/{path}"),
            headers={"content-type": "application/json", "user-agent": "closed-inventory", **credentials},
            content=None if body is None else encoded(body),
        )
        outcome = "ok"
        try:
            async with contextlib.aclosing(await self._client.send(request, stream=True)) as response:
                if response.is_error:
                    passed = {k: v for k, v in response.headers.items() if k.startswith(_ERROR_HEADERS)}
                    raise self._error(
                        response.status_code, _parsed(await _read(response)), credentials, passed
                    )
                if not response.is_success:
                    raise unreadable("a redirect, which is not followed. Give the proxy its final URL")
                yield response
        except ApiError:
            outcome = "error"
            raise
        except httpx2.TimeoutException:
            outcome = "timeout"
            raise ApiError(504, "The upstream did not answer in time.", "upstream_timeout") from None
        except httpx2.HTTPError as error:
            outcome = "connection"
            did = "cannot be reached" if isinstance(error, httpx2.ConnectError) else "broke off its reply"
            raise ApiError(502, f"The upstream {did}.", "upstream_connection") from None
        finally:
            self._metrics.upstream.labels(outcome).inc()

    def _object(self, text: str | bytes, credentials: Headers) -> Json:
        """Some servers report a failure inside a 200."""
        if not isinstance(value := _parsed(text), dict):
            raise unreadable("something that is not a JSON object. Check its URL, which usually ends in /v1")
        for part in (value, *objects(value.get("choices"), "choices")):
            if part.get("error") or part.get("finish_reason") == "error":
                raise self._error(502, part, credentials)
        return value

    def _error(
        self, status: int, body: Any, credentials: Headers, headers: Headers | None = None
    ) -> ApiError:
        body = body[0] if isinstance(body, list) and body else body
        error = body.get("error", body) if isinstance(body, dict) else None
        error = error if isinstance(error, dict) else {"message": error}
        keys = [credentials.get(name, "").removeprefix("Bearer ") for name in ("authorization", "api-key")]
        # Other fields can hold the model's own words, as Groq's `failed_generation` does.
        fields = {
            name: self._options.without_keys(value, *keys) if isinstance(value, str) else value
            for name, value in error.items()
            if self._options.observes or name in ("message", "detail", *_ERROR_FIELDS) or type(value) is int
        }
        texts = (fields.pop("message", None), fields.pop("detail", None))
        message = next((text for text in texts if isinstance(text, str)), f"The upstream failed ({status}).")
        return ApiError(status, message, headers=headers, fields=fields)


def _base_url(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise InputError("The upstream is not an http(s) URL. It should look like http://localhost:8080/v1")
    if url.userinfo:
        raise InputError(
            "The upstream's URL holds a password. Give a key with GROUNDING_UPSTREAM_KEY instead."
        )
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions") or "/v1")


async def _read(response: httpx2.Response) -> bytes:
    body = bytearray()
    async for data in response.aiter_bytes():
        body += data
        if len(body) > _MAX_REPLY_BYTES:
            raise unreadable(f"more than {_MAX_REPLY_BYTES:,} bytes")
    return bytes(body)


def _parsed(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _as_chunk(completion: Json) -> Json:
    """For a server that ignores `stream`."""
    choices = objects(completion.get("choices"), "choices")
    for choice in choices:
        choice["delta"] = choice.pop("message", None)
    return completion | {"object": "chat.completion.chunk", "choices": choices}
