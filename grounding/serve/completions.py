"""Answer a chat request that is not streamed."""

import asyncio
from typing import Any, NamedTuple

from grounding._inventory import InputError
from grounding.drivers import drive_async
from grounding.serve.bodies import MAX_CHOICES
from grounding.serve.conversation import answered
from grounding.serve.exchange import Exchange
from grounding.serve.replies import CUT_OFF, Said, header_of, said_in, summed
from grounding.serve.wire import ApiError, Json, objects, uncheckable, unreadable
from grounding.wrapping.policies import AnswerRejected
from grounding.wrapping.screening import Turn
from grounding.wrapping.streaming import without_cut_name


async def complete(exchange: Exchange) -> Json:
    reply = await _ask(exchange, exchange.body)
    choices = [_Choice(exchange, reply, index) for index in range(len(reply["choices"]))]
    if exchange.options.observes:
        shown = reply | {"choices": [await choice.observed() for choice in choices]}
    else:
        shown = header_of(reply) | {"choices": [await choice.checked() for choice in choices]}
        shown["usage"] = reply.get("usage")
        for choice in choices:
            shown["usage"] = summed(shown["usage"], choice.retry_usage)
    return shown | {"grounding": shown["choices"][0]["grounding"]}


async def _ask(exchange: Exchange, body: Json) -> Json:
    reply = await exchange.upstream.fetch("chat/completions", exchange.credentials, body)
    if not 0 < len(objects(reply.get("choices"), "choices")) <= MAX_CHOICES:
        raise unreadable("something that is not a chat completion. Check its URL, which usually ends in /v1")
    return reply


class _Draft(NamedTuple):
    said: Said
    message: Json
    finish: Any


class _Choice:
    def __init__(self, exchange: Exchange, reply: Json, index: int) -> None:
        self._exchange, self._reply, self._index = exchange, reply, index
        self._screening = exchange.screening()
        self._drafts: list[_Draft] = []
        self.retry_usage: Any = None

    async def observed(self) -> Json:
        try:
            outcome = (await self.checked())["grounding"]
        except ApiError:  # An answer that cannot be checked still passes.
            outcome = None
        return {**self._reply["choices"][self._index], "grounding": outcome}

    async def checked(self) -> Json:
        exchange, raised = self._exchange, False
        try:
            result = await drive_async(self._screening.steps(), self._answer)
        except AnswerRejected as rejection:
            result, raised = rejection.result, True
        except InputError as error:
            raise uncheckable(error) from None
        said, _, finish = self._drafts[result.trace.chosen]
        outcome = await exchange.report(self._reply, self._index, result, said.withheld)
        if raised:
            raise exchange.rejection(outcome)
        message: Json = {"role": "assistant", "content": None, "refusal": None}
        if result.output is None:
            message["content"], finish = exchange.options.rejection_message, "content_filter"
        else:
            message |= {said.wording[0]: result.output["content"], **said.calls}
        shown = {"message": message, "logprobs": None, "finish_reason": finish}
        return {"index": self._index, **shown, "grounding": outcome}

    async def _answer(self, turn: Turn) -> Json:
        """The first draft has come already. Later ones are retries, or samples for a vote."""
        reply = await self._ask_again(turn.feedback) if self._drafts else self._reply
        choice = reply["choices"][0 if self._drafts else self._index]
        said = said_in(reply, choice, "message")
        cut_off = choice.get("finish_reason") in CUT_OFF and not self._exchange.options.observes
        said.finish(cut_off=cut_off)
        text = whole = said.wording[1]
        if cut_off and (text := await asyncio.to_thread(without_cut_name, self._screening, whole)) != whole:
            said.withheld.add("cut_off_text")
        empty = None if choice["message"].get("content") is None else ""
        message = {"role": "assistant", "content": text or empty, **said.calls}
        self._drafts.append(_Draft(said, message, choice.get("finish_reason")))
        return message

    async def _ask_again(self, feedback: str) -> Json:
        body = {name: value for name, value in self._exchange.body.items() if name != "n"}
        if feedback:
            body["messages"] = [*body["messages"], *answered(self._drafts[-1].message, feedback)]
        reply = await _ask(self._exchange, body)
        self.retry_usage = summed(self.retry_usage, reply.get("usage"))
        return reply
