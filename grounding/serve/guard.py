"""What every request passes first: the key, the limits, and a watch for a client that leaves."""

import asyncio
import contextlib
import hmac
import ipaddress
import time
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from grounding.serve.metrics import Metrics
from grounding.serve.options import Options
from grounding.serve.wire import ApiError

_KEYLESS = ("/health", "/openapi.json", "/docs")
# A full proxy must still say how it is.
_UNLIMITED = ("/health", "/metrics")
_BODY_SECONDS = 60
_CLIENT_LEFT = 499


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def holds_key(headers: Headers, key: str | None) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return not key or (
        scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), key.encode())
    )


class Guard:
    def __init__(self, app: ASGIApp, options: Options, metrics: Metrics, routes: Collection[str]) -> None:
        self._app, self._options, self._metrics, self._routes = app, options, metrics, routes
        self._in_flight = 0
        metrics.in_flight.set_function(lambda: self._in_flight)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        route = path if path in self._routes else "other"
        started, code, answered = time.monotonic(), _CLIENT_LEFT, asyncio.Event()

        async def sending(message: Message) -> None:
            nonlocal code
            code = message.get("status", code)
            if message["type"] == "http.response.body" and not message.get("more_body"):
                answered.set()
            await send(message)

        try:
            self._admit(path, Headers(scope=scope))
            if path in _UNLIMITED:
                await self._app(scope, receive, sending)
            else:
                await self._limited(scope, receive, sending, answered)
            code = code if answered.is_set() else _CLIENT_LEFT
        except ApiError as error:
            await error.response()(scope, receive, sending)
        except Exception:
            code = 500
            raise
        finally:
            self._metrics.requests.labels(route, code).inc()
            self._metrics.seconds.labels(route).observe(time.monotonic() - started)

    def _admit(self, path: str, headers: Headers) -> None:
        if path not in _KEYLESS and not holds_key(headers, self._options.api_key):
            message = "Send the proxy's API key, as `Authorization: Bearer KEY`."
            raise ApiError(401, message, "invalid_api_key", headers={"www-authenticate": "Bearer"})
        # Any web page can make a browser post to loopback.
        if not self._options.api_key and not _is_local_page(headers.get("origin", "http://localhost")):
            raise ApiError(403, "Requests from other sites' pages need a proxy with an API key.", "origin")
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > self._options.max_body:
            raise self._too_large()

    async def _limited(self, scope: Scope, receive: Receive, send: Send, answered: asyncio.Event) -> None:
        if self._in_flight >= self._options.max_concurrent:
            message = f"The proxy is at its limit of {self._in_flight} requests at once. Try again."
            raise ApiError(429, message, "too_many_requests", headers={"retry-after": "1"})
        self._in_flight += 1
        try:
            if (body := await self._body(receive)) is not None:
                await self._until_client_leaves(scope, body, receive, send, answered)
        finally:
            self._in_flight -= 1

    async def _body(self, receive: Receive) -> bytes | None:
        """None if the client left. A chunked body states no length, so it is counted as it comes."""
        body = bytearray()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_BODY_SECONDS):
                while (message := await receive())["type"] == "http.request":
                    body += message.get("body", b"")
                    if len(body) > self._options.max_body:
                        raise self._too_large()
                    if not message.get("more_body"):
                        return bytes(body)
                return None
        raise ApiError(408, f"The request's body took over {_BODY_SECONDS} s to arrive.", "request_timeout")

    async def _until_client_leaves(
        self, scope: Scope, body: bytes, receive: Receive, send: Send, answered: asyncio.Event
    ) -> None:
        """Cancelling the work closes its connection to the upstream, which then stops generating."""
        replay = asyncio.Queue[Message]()
        replay.put_nowait({"type": "http.request", "body": body})
        work = asyncio.ensure_future(self._app(scope, replay.get, send))
        left = asyncio.ensure_future(receive())
        try:
            await asyncio.wait([work, left], return_when=asyncio.FIRST_COMPLETED)
        finally:
            left.cancel()
            if not answered.is_set():  # A server also reports a disconnect once the response is complete.
                work.cancel()
            await asyncio.wait([work])
        if not work.cancelled():
            work.result()

    def _too_large(self) -> ApiError:
        return ApiError(
            413, f"The request is over the limit of {self._options.max_body:,} bytes.", "too_large"
        )


def _is_local_page(origin: str) -> bool:
    try:
        return is_loopback(urlsplit(origin).hostname or "")
    except ValueError:
        return False
