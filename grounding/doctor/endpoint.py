"""Single calls to the endpoint, sent as `ask` sends them, but never again with a weaker schema."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from grounding.drivers import drive
from grounding.errors import ModelError
from grounding.models.protocol import AnswerForm, Message, Reply, Request
from grounding.models.remote import OpenAIModel
from grounding.models.remote_replies import describe_failure, read_completion, spent_on_reasoning

if TYPE_CHECKING:
    import openai

Schema = dict[str, Any]
Outcome = Literal["enforced", "works", "ignored", "broken", "refused", "unknown", "error"]
_REPLY_TOKENS = 96
_REFUSALS = (400, 404, 413, 422)


class Observation(NamedTuple):
    outcome: Outcome
    detail: str


class Refused(ModelError):
    """An endpoint that has answered before turned this request down."""


class Endpoint(OpenAIModel):
    calls = 0
    _thinks = _answered = False

    def say(self, prompt: str, schema: Schema | None = None, *, shown: Schema | None = None) -> Reply:
        """`schema` goes to the server to enforce. `shown` is only put in the prompt."""
        request = self._request(prompt, schema, shown)
        with self._explained():
            reply = read_completion(self._completion(request, _response_format(schema)), request)
        self._answered = True
        return reply

    def call_tools(self, prompt: str, tool: Schema) -> tuple[Reply, list[str]]:
        """The reply, and the names of the tools that it calls."""
        request = self._request(prompt)
        with self._explained():
            completion = self._completion(request, {"tools": [tool], "tool_choice": "required"})
            reply = read_completion(completion, request)
            return reply, [call.function.name for call in completion.choices[0].message.tool_calls or ()]

    def stream(self, prompt: str, schema: Schema | None) -> Reply | None:
        """The streamed reply, or None if no stream came to its end."""
        parameters = {**_response_format(schema), "stream": True}
        with self._explained(), self._sent(self._request(prompt), parameters) as chunks:
            choices = [choice for chunk in chunks for choice in chunk.choices or ()]
            finishes = {choice.finish_reason for choice in choices} - {None, ""}
            text = "".join(choice.delta.content or "" for choice in choices if choice.delta)
            return Reply(text=text, finish="stop" if finishes == {"stop"} else "length") if finishes else None

    def _request(self, prompt: str, schema: Schema | None = None, shown: Schema | None = None) -> Request:
        if shown:
            prompt = f"Reply with JSON that follows this schema: {json.dumps(shown)}\n\n{prompt}"
        return Request(
            messages=(Message(role="user", content=prompt),),
            form=AnswerForm(as_json=bool(schema)),
            max_tokens=None if self._thinks or self._reasons else _REPLY_TOKENS,
        )

    def _completion(self, request: Request, parameters: Schema) -> Any:
        completion = self._sent(request, parameters)
        if request.max_tokens and spent_on_reasoning(completion) and "tools" not in parameters:
            self._thinks = True
            return self._completion(request.model_copy(update={"max_tokens": None}), parameters)
        return completion

    def _sent(self, request: Request, parameters: Schema) -> Any:
        def post(body: Schema) -> Any:
            self.calls += 1
            return self._client.chat.completions.with_raw_response.create(**body)

        return drive(self._send(request, parameters), post)[0]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import openai

        try:
            yield
        # The SDK does not validate replies, so a wrong shape shows only when it is read.
        except (openai.OpenAIError, ModelError, ValueError, AttributeError, TypeError) as error:
            failure = describe_failure(error, self._options["base_url"], self._options["api_key"])
            status = getattr(error, "status_code", 0)
            if 300 <= status < 400:
                raise ModelError(f"{failure} It redirects elsewhere. Give that URL itself.") from None
            if (
                self._answered
                and failure.kind != "quota"
                and (status in _REFUSALS or failure.kind == "too_long")
            ):
                raise Refused(str(failure)) from None
            raise failure from None

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        return openai.OpenAI(http_client=openai.DefaultHttpxClient(follow_redirects=False), **self._options)


def _response_format(schema: Schema | None) -> Schema:
    json_schema = {"name": "probe", "strict": True, "schema": schema}
    return {"response_format": {"type": "json_schema", "json_schema": json_schema}} if schema else {}
