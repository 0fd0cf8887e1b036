"""Answer a chat request that is streamed. Text goes through a gate, and calls are held until they are whole."""

import asyncio
import contextlib
import time
from collections.abc import AsyncGenerator

from grounding._inventory import InputError
from grounding.audit.auditor import MAX_ANSWER_LENGTH
from grounding.serve.bodies import MAX_CHOICES
from grounding.serve.exchange import Exchange
from grounding.serve.replies import CUT_OFF, Said, header_of, said_in
from grounding.serve.wire import ApiError, Json, encoded, event, objects, uncheckable, unreadable
from grounding.wrapping.policies import AnswerRejected
from grounding.wrapping.streaming import StreamGate

# While a model reasons or writes a long call nothing passes, and a gateway would close the idle connection.
_QUIET_SECONDS = 10
_STILL_HERE = b": checking\n\n"
# The pieces of a call come with about this much wrapping for each character.
_MAX_HELD_CALLS = 20 * MAX_ANSWER_LENGTH


async def stream(exchange: Exchange) -> AsyncGenerator[bytes, None]:
    relay = _Relay(exchange)
    done, last_sent = False, time.monotonic()
    async with contextlib.aclosing(exchange.upstream.chunks(exchange.credentials, exchange.body)) as chunks:
        async for chunk in chunks:
            if chunk is None:
                done = True
                continue
            shown = await (relay.observed(chunk) if exchange.options.observes else relay.checked(chunk))
            if shown or time.monotonic() - last_sent > _QUIET_SECONDS:
                yield b"".join(map(event, shown)) or _STILL_HERE
                last_sent = time.monotonic()
            if relay.abandoned:
                return
    unfinished = [choice for choice in relay.choices.values() if not choice.closed]
    if not relay.started or (unfinished and not done):
        raise ApiError(502, "The upstream's stream ended before the answer did.", "upstream_connection")
    for choice in unfinished:
        if exchange.options.observes:
            await choice.observe(relay.header, {"finish_reason": "stop"})
        else:
            yield b"".join(event(relay.chunk_of(part)) for part in await choice.close(relay.header, None))


class _Relay:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self.choices: dict[int, _Choice] = {}
        self.header: Json = {}
        self.started = False

    @property
    def abandoned(self) -> bool:
        """Every choice has ended, and the upstream is still writing one that was rejected."""
        choices = self.choices.values()
        all_closed = len(choices) >= self._exchange.choices and all(choice.closed for choice in choices)
        return all_closed and any(choice.interrupted for choice in choices)

    async def checked(self, chunk: Json) -> list[Json]:
        parts, shown = self._parts(chunk), list[Json]()
        for part in parts:
            shown += map(self.chunk_of, await self._choice(part).take(chunk, part))
        if usage := chunk.get("usage"):
            # A client that did not ask for usage may not expect a chunk with no choices.
            blank = [self._choice(part).part({}) for part in parts[:1]]
            shown = shown or [self.header | {"choices": blank}]
            shown[-1]["usage"] = usage
        return shown

    async def observed(self, chunk: Json) -> list[Json]:
        for part in self._parts(chunk):
            if outcome := await self._choice(part).observe(chunk, part):
                part["grounding"] = chunk["grounding"] = outcome
        return [chunk]

    def chunk_of(self, part: Json) -> Json:
        outcome = {"grounding": part["grounding"]} if "grounding" in part else {}
        return self.header | {"choices": [part], **outcome}

    def _parts(self, chunk: Json) -> list[Json]:
        parts = objects(chunk.get("choices"), "choices")
        self.header |= header_of(chunk)
        self.started |= bool(parts)
        return parts

    def _choice(self, part: Json) -> "_Choice":
        index = part.get("index") or 0
        if not isinstance(index, int) or not 0 <= index < MAX_CHOICES:
            raise unreadable("a choice with an impossible index")
        if index not in self.choices:
            self.choices[index] = _Choice(self._exchange, index)
        return self.choices[index]


class _Choice:
    def __init__(self, exchange: Exchange, index: int) -> None:
        self._exchange, self._index = exchange, index
        self._gate, self._said = StreamGate(exchange.screening()), Said()
        self._held_calls = 0
        self._opened = self._spoke = self.closed = self.interrupted = False

    def part(self, delta: Json, finish: str | None = None) -> Json:
        return {"index": self._index, "delta": delta, "logprobs": None, "finish_reason": finish}

    async def take(self, chunk: Json, part: Json) -> list[Json]:
        """What may be passed on, now that this part of a chunk has come."""
        if self.closed:
            return []
        shown = [] if self._opened else [self.part({"role": "assistant", "content": ""})]
        self._opened, finish = True, part.get("finish_reason")
        piece = said_in(chunk, part, "delta")
        self._keep(piece)
        # Most chunks end no sentence, and need no thread.
        may_pass = self._gate.hold(piece.text) and not finish
        if may_pass and (text := await asyncio.to_thread(self._gate.release)):
            shown.append(self.part({"content": text}))
            self._spoke = True
        if finish or self._gate.stopped:
            self.interrupted = not finish
            shown += await self.close(chunk, finish)
        return shown

    async def observe(self, chunk: Json, part: Json) -> Json | None:
        """The outcome, if the choice ends here."""
        try:
            if self.closed:
                return None
            self._keep(piece := said_in(chunk, part, "delta"))
            self._gate.hold(piece.text)
            return (await self.close(chunk, "stop"))[-1]["grounding"] if part.get("finish_reason") else None
        except ApiError:  # An answer that cannot be checked still passes.
            self.closed = True
            return None

    async def close(self, chunk: Json, finish: str | None) -> list[Json]:
        said, exchange, raised = self._said, self._exchange, False
        self.closed = True
        said.finish(cut_off=finish in CUT_OFF or self._gate.stopped)
        field, words = said.wording
        if field == "refusal":
            self._gate.hold(words)
        calls: list[object] = [*said.tool_calls, *filter(None, [said.function_call])]
        try:
            rest, result = await asyncio.to_thread(self._gate.close, calls or None, cut_off=finish in CUT_OFF)
        except AnswerRejected as rejection:
            rest, result, raised = "", rejection.result, True
        except InputError as error:
            raise uncheckable(error) from None
        if self._gate.trimmed:
            said.withheld.add("cut_off_text")
        outcome = await exchange.report(chunk, self._index, result, said.withheld)
        if raised:
            raise exchange.rejection(outcome)
        if result.output is None:
            deltas = [{"content": "\n\n" * self._spoke + exchange.options.rejection_message}]
            finish = "content_filter"
        else:
            said.tool_calls = [call | {"index": number} for number, call in enumerate(said.tool_calls)]
            deltas = [{field: rest} if rest else {}, said.calls]
        last = self.part({}, finish or ("tool_calls" if said.tool_calls else "stop"))
        return [*(self.part(delta) for delta in deltas if delta), last | {"grounding": outcome}]

    def _keep(self, piece: Said) -> None:
        said = self._said
        self._held_calls += len(encoded(piece.calls)) if piece.calls else 0
        said.extend(piece)
        if len(said.text) + len(said.refusal) > MAX_ANSWER_LENGTH or self._held_calls > _MAX_HELD_CALLS:
            raise unreadable(f"an answer over the limit of {MAX_ANSWER_LENGTH:,} characters. Cap its tokens")
