"""The routes."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from grounding._inventory import ClosedInventoryError, InputError, Inventory
from grounding.grounder import Grounder
from grounding.results import Result
from grounding.serve.answer_log import AnswerLog
from grounding.serve.bodies import AskBody, AuditBody, AuditReply, ChatBody, ErrorReply
from grounding.serve.completions import complete
from grounding.serve.exchange import Exchange, Services
from grounding.serve.guard import Guard, holds_key
from grounding.serve.metrics import Metrics
from grounding.serve.options import Options
from grounding.serve.snapshots import Snapshots
from grounding.serve.streams import stream
from grounding.serve.upstream import Upstream
from grounding.serve.wire import ApiError, EventStream, JsonReply, objects

_ROUTES = ("/v1/chat/completions", "/v1/models", "/v1/ask", "/v1/audit", "/health", "/metrics")


def build_app(
    source: Inventory | Callable[[], Inventory],
    build: Callable[[Inventory], Grounder],
    url: str,
    options: Options,
) -> FastAPI:
    metrics = Metrics()
    upstream = Upstream(url, options, metrics)
    services = Services(options, upstream, metrics, AnswerLog(options.log, options) if options.log else None)
    snapshots = Snapshots(source, build, options, metrics)

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        snapshots.start()
        yield
        snapshots.stop()
        await upstream.close()

    app = FastAPI(
        title="closed-inventory",
        version=version("closed-inventory"),
        summary="An OpenAI-compatible API that recommends only what an inventory holds.",
        lifespan=lifespan,
        redoc_url=None,
        default_response_class=JsonReply,
        responses={"4XX": {"model": ErrorReply}, "5XX": {"model": ErrorReply}},
        # For OpenAPI only: the guard checks the key, before it reads a body.
        dependencies=[Security(HTTPBearer(auto_error=False))],
    )
    app.add_middleware(Guard, options=options, metrics=metrics, routes=_ROUTES)
    for kind in (ApiError, ClosedInventoryError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _refuse)
    _add_openai_routes(app, services, snapshots)
    _add_own_routes(app, services, snapshots)
    return app


def _add_openai_routes(app: FastAPI, services: Services, snapshots: Snapshots) -> None:
    upstream = services.upstream

    @app.post("/v1/chat/completions")
    async def chat_completions(chat: ChatBody, request: Request) -> Response:
        """The upstream's completion, checked, with the outcome under `grounding`."""
        given, grounder = await request.json(), snapshots.current()
        exchange = await asyncio.to_thread(Exchange, services, grounder, chat, given, request.headers)
        return EventStream(stream(exchange)) if chat.stream else JsonReply(await complete(exchange))

    @app.get("/v1/models")
    async def models(request: Request) -> Response:
        """The upstream's models."""
        return JsonReply(await upstream.fetch("models", upstream.credentials(request.headers)))

    @app.get("/v1/models/{name:path}")
    async def model(name: str, request: Request) -> Response:
        """One of the upstream's models."""
        # Found in the list, so that no part of a request becomes part of the upstream's URL.
        listed = await upstream.fetch("models", upstream.credentials(request.headers))
        for each in objects(listed.get("data"), "models"):
            if each.get("id") == name:
                return JsonReply(each)
        raise ApiError(404, "The upstream lists no such model.", "model_not_found")


def _add_own_routes(app: FastAPI, services: Services, snapshots: Snapshots) -> None:
    options = services.options

    @app.post("/v1/ask", response_model=Result)
    async def ask(body: AskBody) -> Response:
        """Recommend listed items, or abstain."""
        grounder = snapshots.current()
        where = body.narrowing(options.where, grounder.inventory)
        result = await grounder.aask(body.question, where=where, prefer=body.prefer)
        services.metrics.count(result)
        if result.error:
            raise ApiError(502, result.error.message, f"model_{result.error.kind}")
        return JsonReply(result.model_dump(mode="json"))

    @app.post("/v1/audit", response_model=AuditReply)
    async def audit(body: AuditBody) -> Response:
        """Find and judge the names in any text."""
        grounder = snapshots.current()
        where = body.narrowing(options.where, grounder.inventory)
        found = await asyncio.to_thread(grounder.audit, body.text, question=body.question, where=where)
        return JsonReply(
            {"passed": found.passed, "inventory": grounder.inventory.digest, **found.model_dump()}
        )

    @app.get("/health")
    async def health(request: Request) -> Response:
        """The snapshot in use and its age. 503 once it has expired. Needs no key."""
        state = snapshots.health()
        if not holds_key(request.headers, options.api_key):
            del state["problem"]  # It can quote a path or a row.
        return JsonReply(state, 503 if state["status"] == "expired" else 200)

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(services.metrics.registry), media_type=CONTENT_TYPE_LATEST)


async def _refuse(_: Request, error: Exception) -> Response:
    return _as_api_error(error).response()


def _as_api_error(error: Exception) -> ApiError:
    if isinstance(error, ApiError):
        return error
    if isinstance(error, ClosedInventoryError):
        return ApiError(400 if isinstance(error, InputError) else 502, str(error))
    if isinstance(error, HTTPException):
        routes = f" The routes are: {', '.join(_ROUTES)}." if error.status_code == 404 else ""
        return ApiError(error.status_code, f"{error.detail}.{routes}", headers=error.headers)
    if isinstance(error, RequestValidationError):
        return _invalid(error.errors()[0])
    return ApiError(500, "The proxy failed, and its own output says how. Nothing unchecked was sent.")


def _invalid(problem: dict[str, Any]) -> ApiError:
    if problem["type"] == "json_invalid" or not problem["loc"][1:]:
        return ApiError(400, "The body must be a JSON object, sent with Content-Type: application/json.")
    steps = [str(step) for step in problem["loc"][1:]]
    for name, mapping in (("where", "fields to values"), ("prefer", "conditions to weights")):
        if name in steps[:-1]:  # The rest names a branch of its type.
            steps = steps[: steps.index(name) + 1]
            problem = {"msg": f"give a condition, a list of them, or an object from {mapping}"}
    param = ".".join(steps)[:200]
    return ApiError(400, f"{param}: {problem['msg'].removeprefix('Value error, ')}.", fields={"param": param})
