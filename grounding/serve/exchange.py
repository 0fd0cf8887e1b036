"""One chat request: what goes upstream for it, how its answers are screened, and what is said about them."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass

from grounding.grounder import Grounder
from grounding.results import Result
from grounding.serve.answer_log import AnswerLog
from grounding.serve.bodies import ChatBody, Filter
from grounding.serve.conversation import briefed, merged, questions_in
from grounding.serve.metrics import Metrics
from grounding.serve.options import Options
from grounding.serve.upstream import Headers, Upstream
from grounding.serve.wire import ApiError, Json
from grounding.wrapping.screening import Screening
from grounding.wrapping.tool_calls import offered_names


@dataclass(frozen=True)
class Services:
    options: Options
    upstream: Upstream
    metrics: Metrics
    log: AnswerLog | None


class Exchange:
    """Making one searches the inventory, so do that off the event loop."""

    def __init__(
        self, services: Services, grounder: Grounder, chat: ChatBody, given: Json, received: Headers
    ) -> None:
        self.options, self.upstream = services.options, services.upstream
        self.credentials = self.upstream.credentials(received)
        self.choices = chat.n or 1
        self.body = {name: value for name, value in given.items() if name != "grounding"}
        self._services, self._grounder = services, grounder
        self._question, last_turn = questions_in(chat.messages)
        self._terms = self.options.terms | {
            "where": (chat.grounding or Filter()).narrowing(self.options.where, grounder.inventory),
            "tools": offered_names([*(chat.tools or ()), *(chat.functions or ())]),
        }
        self._unused = [grounder.screen(self._question, **self._terms)]
        if not self.options.observes:
            briefing = self._unused[0].briefing
            if last_turn != self._question:
                briefing = merged(briefing, grounder.screen(last_turn, **self._terms).briefing)
            self.body["messages"] = briefed(chat.messages, briefing.instructions)

    def screening(self) -> Screening:
        """A new one for each choice."""
        screening = (
            self._unused.pop() if self._unused else self._grounder.screen(self._question, **self._terms)
        )
        if not self.options.observes:
            screening.mechanisms |= {"context": "prompt", "vocabulary": "prompt"}
        return screening

    async def report(self, reply: Json, index: int, result: Result, withheld: Collection[str]) -> Json:
        """Count and log a choice's result, and return the outcome that the client may see."""
        self._services.metrics.count(result)
        if log := self._services.log:
            await asyncio.to_thread(log.write, reply, index, result)
        return {
            "inventory": result.trace.inventory,
            "attempts": len(result.trace.attempts),
            # Their messages quote the draft.
            "findings": sorted({finding.kind for finding in result.findings}),
            "withheld": [] if self.options.observes else sorted(withheld),
        } | result.model_dump(mode="json")

    def rejection(self, outcome: Json) -> ApiError:
        """For the policy `raise`. Clients do not repeat a request after a 422."""
        return ApiError(422, self.options.rejection_message, "answer_rejected", fields={"grounding": outcome})
