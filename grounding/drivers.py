"""Run a generator that yields requests, so that the same logic serves blocking and async callers.

A failed request is raised inside the generator, at its `yield`.
"""

import asyncio
from collections.abc import Awaitable, Callable, Generator
from dataclasses import dataclass
from typing import Generic, TypeVar

Ask = TypeVar("Ask")
Got = TypeVar("Got")
Out = TypeVar("Out")


@dataclass
class _Finished(Generic[Out]):
    value: Out


def _advance(steps: Generator[Ask, Got, Out], outcome: Got | Exception | None) -> Ask | _Finished[Out]:
    try:
        if outcome is None:
            return next(steps)
        return steps.throw(outcome) if isinstance(outcome, Exception) else steps.send(outcome)
    except StopIteration as stop:
        return _Finished(stop.value)


def drive(steps: Generator[Ask, Got, Out], serve: Callable[[Ask], Got]) -> Out:
    outcome: Got | Exception | None = None
    while not isinstance(request := _advance(steps, outcome), _Finished):
        try:
            outcome = serve(request)
        except Exception as error:
            outcome = error
    return request.value


async def drive_async(steps: Generator[Ask, Got, Out], serve: Callable[[Ask], Awaitable[Got]]) -> Out:
    outcome: Got | Exception | None = None
    # Search and checks run between requests, and would otherwise stall the event loop.
    while not isinstance(request := await asyncio.to_thread(_advance, steps, outcome), _Finished):
        try:
            outcome = await serve(request)
        except Exception as error:
            outcome = error
    return request.value
