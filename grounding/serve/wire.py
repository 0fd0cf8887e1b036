"""JSON, events and errors as OpenAI's clients expect them."""

import contextlib
import json
from collections.abc import AsyncGenerator, Mapping
from typing import Any

from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

Json = dict[str, Any]
DONE = b"data: [DONE]\n\n"


def encoded(value: Any) -> bytes:
    """In ASCII, since JSON may hold half a surrogate pair and UTF-8 may not."""
    return json.dumps(value, separators=(",", ":")).encode()


def event(value: Json) -> bytes:
    return b"data: " + encoded(value) + b"\n\n"


class JsonReply(JSONResponse):
    def render(self, content: Any) -> bytes:
        return encoded(content)


class ApiError(Exception):
    """Reaches the client as a response, or as the last event of a stream that has begun."""

    def __init__(
        self,
        status: int,
        message: str,
        code: Any = None,
        *,
        headers: Mapping[str, str] | None = None,
        fields: Json | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers
        kind = "invalid_request_error" if status < 500 else "server_error"
        self.body = {
            "error": {"message": message, "type": kind, "param": None, "code": code, **(fields or {})}
        }

    def response(self) -> Response:
        return JsonReply(self.body, self.status, self.headers)


def unreadable(what: str) -> ApiError:
    """Never quotes the reply, which nothing has checked."""
    return ApiError(502, f"The upstream sent {what}.", "upstream_unreadable")


def uncheckable(error: Exception) -> ApiError:
    return unreadable(f"an answer that cannot be checked. {str(error).rstrip('.')}")


def objects(value: Any, what: str) -> list[Json]:
    """A field of the upstream's reply that must be a list of objects, or absent."""
    if value is None or (isinstance(value, list) and all(isinstance(each, dict) for each in value)):
        return value or []
    raise unreadable(f"{what} that are not a list of objects")


class EventStream(Response):
    """Starts with the first event, so that an earlier failure keeps its status. Always closes its source."""

    def __init__(self, events: AsyncGenerator[bytes, None]) -> None:
        self.status_code, self.background, self._events = 200, None, events
        self.init_headers(
            {"content-type": "text/event-stream", "cache-control": "no-cache", "x-accel-buffering": "no"}
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with contextlib.aclosing(self._events) as events:
            first, last = await anext(events), DONE
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            await send({"type": "http.response.body", "body": first, "more_body": True})
            try:
                async for data in events:
                    await send({"type": "http.response.body", "body": data, "more_body": True})
            except ApiError as error:
                last = event(error.body)
        await send({"type": "http.response.body", "body": last})
