"""Wrap a Python callable, sync or async, so that it returns a checked `Result`."""

import functools
import inspect
import re
from collections.abc import Awaitable, Callable, Generator
from typing import Any

from grounding._inventory import InputError
from grounding.drivers import drive, drive_async
from grounding.results import Result
from grounding.trace import Mechanisms
from grounding.wrapping.envelopes import question_in
from grounding.wrapping.screening import Screening, Turn

# The parameters that an agent can ask for, and the mechanisms that each one carries.
_OFFERS: dict[str, Mechanisms] = {
    "context": {"context": "prompt"},
    "vocabulary": {"vocabulary": "prompt"},
    "schema": {"vocabulary": "prompt", "schema": "prompt"},
    "briefing": {"context": "prompt", "vocabulary": "prompt"},
}
_TYPES = {
    "context": "str",
    "feedback": "str",
    "vocabulary": "list|tuple|Sequence|Collection|Iterable",
    "schema": "dict|Mapping",
    "briefing": "Briefing",
}
_TYPE_ARGUMENTS = re.compile(r"(?<!Optional)(?<!Union)(?<!Annotated)\[[^\[\]]*\]")
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class _Pending(Exception):
    """A plain function returned an awaitable, as `lambda q: chain.ainvoke(q)` does."""


def wrap_agent(agent: Callable[..., Any], screen: Callable[[str], Screening]) -> Callable[..., Any]:
    if not callable(agent):
        raise InputError(
            "wrap needs a function. For a framework's agent, give its method: agent.invoke, say."
        )
    try:
        signature = inspect.signature(agent)
    except ValueError:  # Compiled functions may have none.
        signature = inspect.signature(lambda *args, **kwargs: None)

    async def awaited(call: _Call, pending: Awaitable[Any] | None = None) -> Result:
        waiting = [pending] if pending else []

        async def answer(turn: Turn) -> Any:
            returned = waiting.pop() if waiting else call.make(turn)
            return await returned if inspect.isawaitable(returned) else returned

        return await drive_async(call.steps(), answer)

    async def async_agent(*args: Any, **kwargs: Any) -> Result:
        return await awaited(_Call(agent, signature.bind_partial(*args, **kwargs), screen))

    def sync_agent(*args: Any, **kwargs: Any) -> Result | Awaitable[Result]:
        call = _Call(agent, signature.bind_partial(*args, **kwargs), screen)

        def answer(turn: Turn) -> Any:
            if inspect.isawaitable(returned := call.make(turn)):
                raise _Pending(returned)
            return returned

        try:
            return drive(call.steps(), answer)
        except _Pending as pending:
            return awaited(call, pending.args[0])

    is_async = inspect.iscoroutinefunction(agent) or inspect.iscoroutinefunction(type(agent).__call__)
    return functools.wraps(agent, updated=())(async_agent if is_async else sync_agent)


def _takes(parameter: inspect.Parameter) -> bool:
    """A framework's method may have a `context` of its own, which its annotation gives away."""
    if parameter.annotation is parameter.empty:
        return True
    written, found = str(parameter.annotation), 1
    while found:  # A `dict[str, Any]` is neither a `str` nor `Any`.
        written, found = _TYPE_ARGUMENTS.subn("", written)
    return bool(re.search(rf"\b(?:{_TYPES[parameter.name]}|Any|object)\b", written, re.IGNORECASE))


class _Call:
    """One call of the wrapped agent, with the caller's own arguments."""

    def __init__(
        self, agent: Callable[..., Any], given: inspect.BoundArguments, screen: Callable[[str], Screening]
    ) -> None:
        self._agent, self._given = agent, given
        parameters = given.signature.parameters
        self._first = next((name for name in given.arguments if name not in ("self", "cls")), "")
        first = given.arguments.get(self._first)
        self._spread = any(p.name == self._first and p.kind is p.VAR_POSITIONAL for p in parameters.values())
        first = first[0] if isinstance(first, tuple) and self._spread else first
        self._screening = screen(question_in(first))
        # What the caller passes is never replaced, and `**kwargs` asks for nothing.
        passed = {*given.arguments, *(agent.keywords if isinstance(agent, functools.partial) else ())}
        self._open = {
            name
            for name, each in parameters.items()
            if name in _TYPES and name not in passed and each.kind not in _VARIADIC and _takes(each)
        }
        self._asked = [name for name in _OFFERS if name in self._open]
        for name in self._asked:
            self._screening.mechanisms |= _OFFERS[name]
        if self._screening.gives_feedback and "feedback" not in self._open and not isinstance(first, str):
            raise InputError(
                "To be asked again, an agent needs text as its first argument, or a `feedback` parameter."
            )

    def steps(self) -> Generator[Turn, Any, Result]:
        screening = self._screening
        # With no vocabulary to give, the agent would answer from memory.
        if self._asked and screening.terms.policy != "observe" and (result := screening.without_asking()):
            return result
        return (yield from screening.steps())

    def make(self, turn: Turn) -> Any:
        arguments = dict(self._given.arguments)
        for name in self._asked:
            briefing = self._screening.briefing
            arguments[name] = briefing if name == "briefing" else getattr(briefing, name)
        if "feedback" in self._open:
            arguments["feedback"] = turn.feedback
        elif turn.feedback and self._spread:
            question, *rest = arguments[self._first]
            arguments[self._first] = (f"{question}\n\n{turn.feedback}", *rest)
        elif turn.feedback:
            arguments[self._first] += f"\n\n{turn.feedback}"
        call = self._given.signature.bind_partial()
        call.arguments.update(arguments)
        return self._agent(*call.args, **call.kwargs)
