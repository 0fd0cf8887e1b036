import json

import openai
import pytest

from tests.fake_server import completion, error
from tests.serve.conftest import ASKED, BAD, FIND_PART, GOOD, call


def names(outcome):
    return [item["name"] for item in outcome["items"]]


def test_a_good_answer_passes_with_its_usage_and_outcome(proxy, server):
    server.script(completion(GOOD, usage={"prompt_tokens": 9, "completion_tokens": 4, "total_tokens": 13}))
    reply = proxy().chat()
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == (GOOD, "stop")
    assert (reply.id, reply.usage.total_tokens) == ("c", 13)
    assert (reply.grounding["status"], names(reply.grounding)) == ("grounded", ["KiCad", "Gerbv"])
    assert reply.grounding["mechanisms"] == {"context": "prompt", "vocabulary": "prompt", "schema": "off"}


def test_only_the_system_message_of_a_request_changes(proxy, server):
    server.script(completion({"tool": "KiCad"}))
    history = [*ASKED, {"role": "assistant", "content": "KiCad."}, {"role": "user", "content": "As JSON?"}]
    given = {"response_format": {"type": "json_object"}, "tools": FIND_PART, "temperature": 0.3}
    extra = {"top_k": 7, "grounding": {"where": "price=0"}}
    reply = proxy().chat([{"role": "system", "content": "Be brief."}, *history], extra_body=extra, **given)
    system, *rest = server.requests[0].pop("messages")
    assert (rest, server.requests[0]) == (history, {"model": "m", "top_k": 7, **given})
    assert system["content"].startswith("Be brief.\n\n") and "KiCad" in system["content"]
    assert json.loads(reply.choices[0].message.content) == {"tool": "KiCad"}


@pytest.mark.parametrize(
    ("policy", "text", "finish"),
    [
        ("reject", "No.", "content_filter"),
        ("retry", "No.", "content_filter"),
        ("remove", GOOD, "stop"),
        ("annotate", BAD.replace("Pro", "Pro [not in the inventory]"), "stop"),
    ],
)
def test_each_policy_on_an_unlisted_name(proxy, server, policy, text, finish):
    server.script(completion(BAD))
    reply = proxy(policy=policy, rejection_message="No.").chat()
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == (text, finish)
    assert reply.grounding["findings"] == ["unlisted"]
    assert ("RouteWizard" in reply.model_dump_json()) == (policy == "annotate")


def test_raise_is_an_error_that_does_not_quote_the_draft(proxy, server):
    server.script(completion(BAD))
    with pytest.raises(openai.UnprocessableEntityError) as raised:
        proxy(policy="raise").chat()
    assert raised.value.code == "answer_rejected" and "RouteWizard" not in raised.value.response.text


def test_observing_changes_neither_request_nor_reply(proxy, server):
    _, sent = completion(BAD + " Or Git", "length", reasoning_content="Hm.", tool_calls=[call("order")])
    server.script((200, sent | {"timings": {"ms": 1}}))
    reply = proxy(policy="observe").chat(extra_body={"top_k": 7}).to_dict()
    outcome = reply.pop("grounding")
    assert reply["choices"][0].pop("grounding") == outcome
    assert server.requests == [{"model": "m", "messages": ASKED, "top_k": 7}]
    assert reply == sent | {"timings": {"ms": 1}}
    assert (outcome["action"], outcome["findings"]) == ("observed", ["tool_call", "unlisted"])


@pytest.mark.parametrize("message", [None, {"content": "x " * 600_000}])
def test_observing_passes_what_it_cannot_check(proxy, server, message):
    server.script((200, {"choices": [{"message": message}]}))
    reply = proxy(policy="observe").chat().to_dict(warnings=False)
    assert (reply["choices"][0]["message"], reply["grounding"]) == (message, None)
    with pytest.raises(openai.InternalServerError, match="The upstream sent"):
        proxy().chat()


def test_small_talk_passes(proxy, server):
    server.script(completion("Hello! How can I help?"))
    reply = proxy().chat([{"role": "user", "content": "Hi there"}])
    assert (reply.choices[0].message.content, reply.grounding["status"]) == (
        "Hello! How can I help?",
        "abstained",
    )


@pytest.mark.parametrize(
    ("last", "wanted"), [("and a cheap one?", "PLECS"), ("Now something for Gerber files", "Gerbv")]
)
def test_a_follow_up_and_a_new_subject_are_both_searched_for(proxy, server, last, wanted):
    server.script(completion(GOOD))
    first = [{"type": "text", "text": "What simulates power converters and motor drives?"}]
    turns = [("user", first), ("assistant", "One moment."), ("user", last)]
    proxy(settings={"shortlist": 1}).chat([{"role": role, "content": text} for role, text in turns])
    assert server.requests[0]["messages"][0]["content"].count(f'"{wanted}"') == 2


def test_a_requests_filter_only_narrows_the_servers(proxy, server):
    server.script(completion("Use PLECS for this."))
    free_only, unfiltered = proxy(where="price=0"), proxy()

    def status(proxy, where):
        return proxy.chat(extra_body={"grounding": {"where": where}}).grounding["status"]

    assert [status(unfiltered, where) for where in (None, {"price": 0})] == ["grounded", "rejected"]
    assert {status(free_only, where) for where in (None, [], {"price": [0, 900]}, "price>5")} == {"rejected"}
    assert "PLECS" not in json.dumps(server.requests[1:])


def test_every_choice_is_checked_and_retried_alone(proxy, server):
    choices = [completion(text)[1]["choices"][0] | {"index": n} for n, text in enumerate([GOOD, BAD])]
    server.script((200, {"choices": choices}))
    reply = proxy().chat(n=2)
    assert [choice.finish_reason for choice in reply.choices] == ["stop", "content_filter"]
    assert "RouteWizard" not in reply.model_dump_json()
    server.script((200, {"choices": choices}), completion("Use Gerbv."))
    reply = proxy(policy="retry").chat(n=2)
    assert [(choice.index, choice.message.content) for choice in reply.choices] == [
        (0, GOOD),
        (1, "Use Gerbv."),
    ]
    assert [request.get("n") for request in server.requests] == [2, 2, None]


def test_no_other_field_carries_a_name_through(proxy, server):
    name = "Try RouteWizard Pro."
    parts = [{"type": "thinking", "thinking": name}, {"type": "text", "text": GOOD}]
    fields = {
        "reasoning": name,
        "reasoning_content": name,
        "refusal": name,
        "audio": {"transcript": name},
        "annotations": [{"url_citation": {"title": name}}],
    }
    _, sent = completion(None, **fields)
    sent["choices"][0]["message"]["content"] = parts
    sent["choices"][0]["logprobs"] = {"content": [{"token": name}]}
    server.script((200, sent | {"__verbose": {"content": name}}))
    reply = proxy().chat()
    assert reply.choices[0].message.content == GOOD and "RouteWizard" not in reply.model_dump_json()
    assert set(reply.grounding["withheld"]) == {*fields, "logprobs", "content_parts", "__verbose"}


def test_refusals_and_names_split_over_parts_are_checked(proxy, server):
    _, split = completion(None)
    split["choices"][0]["message"]["content"] = [
        {"type": "text", "text": t} for t in ("Use Ki", "Cadabra Pro.")
    ]
    server.script(
        completion(None, refusal="I cannot help with that."), completion(None, refusal=BAD), (200, split)
    )
    chat = proxy().chat
    message = chat().choices[0].message
    assert (message.refusal, message.content) == ("I cannot help with that.", None)
    assert [chat().choices[0].finish_reason for _ in range(2)] == ["content_filter"] * 2


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Use KiCad for the", "Use KiCad for the"),
        ("Use KiCad, and script it in Java", "Use KiCad, and script it in "),
        ('{"picks":["Java', ""),
        ('{"picks":["Java"]}\n\n', '{"picks":["Java"]}\n\n'),
    ],
)
def test_a_cut_off_answer_never_ends_in_half_a_name_or_call(proxy, server, text, shown):
    server.script(completion(text, "length", tool_calls=[call("find_part", '{"part": "Ja')]))
    choice = proxy().chat(tools=FIND_PART).choices[0]
    assert (choice.message.content, choice.message.tool_calls, choice.finish_reason) == (
        shown,
        None,
        "length",
    )


def test_calls_are_checked_against_the_requests_own_tools(proxy, server):
    made = call("find_part", '{"query":  "RouteWizard Pro"}') | {"extra_content": {"signature": "s"}}
    server.script(completion(None, "tool_calls", tool_calls=[made]))
    chat = proxy().chat
    choice = chat(tools=FIND_PART).choices[0]
    assert (choice.message.content, choice.finish_reason) == (None, "tool_calls")
    assert [each.to_dict() for each in choice.message.tool_calls] == [made]
    assert chat().choices[0].message.tool_calls is None
    assert (
        proxy(arguments="find_part.query").chat(tools=FIND_PART).choices[0].finish_reason == "content_filter"
    )
    server.script(completion(None, "function_call", function_call=made["function"]))
    assert chat(functions=[{"name": "find_part"}]).choices[0].message.function_call.name == "find_part"
    assert chat(functions=[{"name": "other"}]).choices[0].message.function_call is None


def test_a_retry_answers_every_call_and_sums_usage(proxy, server):
    usage = {"prompt_tokens": 5, "total_tokens": 7, "completion_tokens_details": {"reasoning_tokens": 1}}
    calls = [call("find_part", id="c6"), call("order_part", '{"a', id="c7"), call("order_part", id=None)]

    def strict(body):
        asked = [each for message in body["messages"] for each in message.get("tool_calls", ())]
        answered = [message["tool_call_id"] for message in body["messages"] if message["role"] == "tool"]
        if [each["id"] for each in asked] != answered or not all(answered):
            return error(400, "An assistant message with 'tool_calls' must be followed by tool messages.")
        assert [json.loads(each["function"]["arguments"]) for each in asked] == [{}] * 3
        return completion(None, "tool_calls", usage, tool_calls=[call("find_part", id="c8")])

    server.script(completion(None, "tool_calls", usage, tool_calls=calls), strict)
    reply = proxy(policy="retry").chat(tools=FIND_PART)
    assert [each.id for each in reply.choices[0].message.tool_calls] == ["c8"]
    answer = next(
        message for message in server.requests[1]["messages"] if message.get("tool_call_id") == "c7"
    )
    assert '"order_part" was not offered' in answer["content"]
    assert (reply.usage.total_tokens, reply.usage.completion_tokens_details.reasoning_tokens) == (14, 2)
    assert reply.grounding["attempts"] == 2


def test_a_vote_samples_again_and_returns_the_winner(proxy, server):
    server.script(completion("Use Gerbv."), completion("Use KiCad."), completion(BAD))
    reply = proxy(settings={"vote": 2, "max_samples": 3}).chat()
    assert (len(server.requests), reply.choices[0].finish_reason) == (3, "stop")
    assert reply.choices[0].message.content == reply.grounding["text"] == "Use Gerbv."


def test_half_a_surrogate_pair_breaks_nothing(proxy, server, tmp_path):
    server.script(completion("Use KiCad \ud83d for it."))
    body = json.dumps({"messages": [{"role": "user", "content": "boards \ud83d"}]})
    for policy in ("reject", "observe"):
        http = proxy(policy=policy, log=tmp_path / "log").http
        reply = http.post("/v1/chat/completions", content=body, headers={"content-type": "application/json"})
        assert reply.json()["grounding"]["status"] == "grounded"
