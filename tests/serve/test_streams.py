import json
import socket
import threading

import openai
import pytest

from tests.fake_server import chunk, completion, error, streamed
from tests.serve.conftest import ASKED, BAD, FIND_PART, GOOD, call, eventually

DONE = b"data: [DONE]\n\n"
USAGE = {"prompt_tokens": 9, "completion_tokens": 4, "total_tokens": 13}


def events(*chunks):
    return lambda _: (200, iter(chunks))


def endless(released, *first):
    """A stream that goes on until the proxy hangs up."""

    def chunks():
        try:
            yield from map(chunk, first)
            while not released.wait(0.01):
                yield chunk({"reasoning_content": "Hm"})
        finally:
            released.set()

    return lambda _: (200, chunks())


def read_until_error(stream):
    texts = []
    with pytest.raises(openai.APIError) as raised:
        texts.extend(part.delta.content or "" for each in stream for part in each.choices)
    return "".join(texts), raised.value


def test_a_sentence_arrives_while_the_upstream_waits(proxy, server):
    arrived, waited = threading.Event(), []

    def chunks():
        yield from map(chunk, ["Use Ki", "Cad for the layout. Then"])
        waited.append(arrived.wait(60))
        yield from (chunk(" open Gerbv.", "stop"), DONE)

    server.script((200, chunks()))
    texts = []
    for each in proxy().chat(stream=True):
        if text := each.choices[0].delta.content:
            texts.append(text)
            arrived.set()
    assert (texts, waited) == (["Use KiCad for the layout. ", "Then open Gerbv."], [True])
    assert (each.choices[0].finish_reason, each.grounding["status"]) == ("stop", "grounded")


@pytest.mark.parametrize("policy", ["reject", "retry"])
def test_no_split_of_a_name_gets_through(proxy, server, policy):
    stream = proxy(policy=policy, rejection_message="No.").stream
    for size in (1, 2, 7, 30):
        server.script(streamed(*(BAD[at : at + size] for at in range(0, len(BAD), size))))
        got = stream()
        assert (got.text, got.finish) == ("Use KiCad for the layout. \n\nNo.", "content_filter")
        assert "Route" not in got.dump and got.outcome["findings"] == ["unlisted"]


@pytest.mark.parametrize(
    ("policy", "text"), [("remove", GOOD), ("annotate", BAD.replace("Pro", "Pro [not in the inventory]"))]
)
def test_a_stream_is_mended(proxy, server, policy, text):
    server.script(streamed(*BAD))
    got = proxy(policy=policy).stream()
    assert (got.text, got.finish) == (text, "stop")


def test_raise_ends_a_stream_with_an_error(proxy, server):
    server.script(streamed(*BAD))
    text, failure = read_until_error(proxy(policy="raise").chat(stream=True))
    assert (text, failure.code) == ("Use KiCad for the layout. ", "answer_rejected")
    assert "Route" not in json.dumps(failure.body)


def test_observing_passes_each_chunk_as_it_came(proxy, server):
    sent = [
        chunk({"reasoning": "Hm"}),
        *map(chunk, BAD),
        chunk(finish="stop"),
        {"choices": [], "usage": USAGE},
    ]
    server.script(events(*sent, DONE))
    got = proxy(policy="observe").stream()
    chunks = [each.to_dict() for each in got.chunks]
    del chunks[-2]["grounding"], chunks[-2]["choices"][0]["grounding"]
    assert (chunks, got.outcome["action"]) == (sent, "observed")
    assert server.requests == [{"model": "m", "messages": ASKED, "stream": True}]


def test_half_a_value_is_neither_judged_nor_sent(proxy, server):
    server.script(streamed('{"name":"Git', 'Lab"}'))
    got = proxy(name_fields="name").stream()
    assert [text for each in got.chunks if (text := each.choices[0].delta.content)] == ['{"name":"GitLab"}']
    assert [item["name"] for item in got.outcome["items"]] == ["GitLab"]


@pytest.mark.parametrize("indexes", [(0, 1), (0, 0), (None, None)])
def test_calls_are_held_until_whole(proxy, server, indexes):
    def pieces(index, id, name):
        place = {} if index is None else {"index": index}
        yield {"tool_calls": [place | call(name, '{"part":"Git', id)]}
        yield {"tool_calls": [place | {"function": {"arguments": 'Lab"}'}}]}

    stream = proxy(arguments="find_part.part").stream
    first = list(pieces(indexes[0], "a", "find_part"))
    server.script(streamed(*first, *pieces(indexes[1], "b", "find_part"), finish="tool_calls"))
    got = stream(tools=FIND_PART)
    assert got.calls == [
        call("find_part", '{"part":"GitLab"}', id) | {"index": n} for n, id in enumerate("ab")
    ]
    assert (got.finish, [item["name"] for item in got.outcome["items"]]) == ("tool_calls", ["GitLab"])
    server.script(
        streamed("Let me look. ", *first, *pieces(indexes[1], "b", "order_part"), finish="tool_calls")
    )
    got = stream(tools=FIND_PART)
    assert (got.calls, got.finish) == ([], "content_filter") and "order_part" not in got.dump


def test_the_sdks_own_stream_helper_rebuilds_the_message(proxy, server):
    server.script(streamed(*GOOD, {"tool_calls": [{"index": 0} | call("find_part")]}, finish="tool_calls"))
    with proxy().client.chat.completions.stream(model="m", messages=ASKED, tools=FIND_PART) as stream:
        message = stream.get_final_completion().choices[0].message
    assert (message.role, message.content, message.tool_calls[0].id) == ("assistant", GOOD, "c7")


def test_each_choice_has_its_own_gate(proxy, server):
    mixed = [
        chunk(letter, index=n)
        for pair in zip(BAD, GOOD.ljust(len(BAD)), strict=True)
        for n, letter in enumerate(pair)
    ]
    server.script(events(*mixed, chunk(finish="stop"), chunk(finish="stop", index=1), DONE))
    got = proxy().stream(n=2)
    second = [part for each in got.chunks for part in each.choices if part.index == 1]
    assert ("".join(part.delta.content or "" for part in second).strip(), second[-1].finish_reason) == (
        GOOD,
        "stop",
    )
    assert got.finish == "content_filter" and "Route" not in got.dump


def test_other_fields_and_text_after_the_end_are_withheld(proxy, server):
    name = "Try RouteWizard Pro. "
    aside = chunk(
        {"reasoning_content": name, "audio": {"transcript": name}}, logprobs={"content": [{"token": name}]}
    )
    server.script(events(aside, chunk(GOOD), chunk({"refusal": name}, "stop"), chunk(name), DONE))
    got = proxy().stream()
    assert got.text == GOOD and "Route" not in got.dump
    assert got.outcome["withheld"] == ["audio", "logprobs", "reasoning_content", "refusal"]


def test_a_streamed_refusal_is_checked(proxy, server):
    server.script(streamed({"refusal": "I cannot. "}, {"refusal": "Sorry."}), streamed({"refusal": BAD}))
    stream = proxy().stream
    assert [text for each in stream().chunks if (text := each.choices[0].delta.refusal)] == [
        "I cannot. Sorry."
    ]
    assert "Route" not in stream().dump


@pytest.mark.parametrize(
    ("text", "shown"), [('{"picks":["Java', ""), ("Use KiCad. Script it in Java", "Use KiCad. Script it in ")]
)
def test_the_token_limit_leaves_no_half_name(proxy, server, text, shown):
    server.script(streamed(*text, {"tool_calls": [call("find_part", '{"a')]}, finish="length"))
    got = proxy().stream(tools=FIND_PART)
    assert (got.text, got.calls, got.finish, got.outcome["items"][1:]) == (shown, [], "length", [])
    assert got.outcome["withheld"] == ["cut_off_text", "tool_calls"]


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ([], "upstream_connection"),
        ([b'data: {"choices": [{"delta": {"content": "Try Rou\n\n'], "upstream_unreadable"),
        ([{"error": {"message": "Overloaded", "code": "busy", "failed_generation": "Route"}}], "busy"),
        ([chunk(finish="error")], None),
    ],
)
def test_a_broken_stream_is_an_error_and_its_held_text_is_dropped(proxy, server, ending, code):
    server.script(events(chunk("Use KiCad. Script it in Java"), *ending))
    text, failure = read_until_error(proxy().chat(stream=True))
    assert (text, failure.code) == ("Use KiCad. ", code) and "Rou" not in json.dumps(failure.body)


def test_usage_comes_where_the_upstream_put_it(proxy, server):
    stream = proxy().stream
    server.script(events(b": wait\n\n", chunk(GOOD, "stop"), {"choices": [], "usage": USAGE}, DONE))
    last = stream().chunks[-1]
    assert (last.choices, last.usage.total_tokens) == ([], 13)
    server.script(events(chunk(GOOD, "stop"), chunk("") | {"usage": USAGE}))
    last = stream().chunks[-1]
    assert (len(last.choices), last.usage.total_tokens) == (1, 13)


@pytest.mark.parametrize("reply", [completion(GOOD), events(chunk(GOOD), DONE)])
def test_a_server_that_ignores_stream_or_gives_no_finish_reason(proxy, server, reply):
    server.script(reply)
    got = proxy().stream()
    assert (got.text, got.finish) == (GOOD, "stop")


def test_an_error_before_the_first_chunk_keeps_its_status(proxy, server):
    server.script(error(429, "Slow down"), events(DONE))
    chat = proxy().chat
    with pytest.raises(openai.RateLimitError, match="Slow down"):
        chat(stream=True)
    with pytest.raises(openai.InternalServerError, match="ended before"):
        chat(stream=True)


def test_a_rejection_hangs_up_on_the_upstream(proxy, server):
    server.script(endless(released := threading.Event(), BAD, " Bye. "))
    assert proxy().stream().finish == "content_filter"
    assert released.wait(60)


def test_a_client_that_leaves_frees_the_upstream_and_its_place(proxy, server):
    server.script(endless(released := threading.Event(), GOOD), streamed(GOOD))
    one = proxy(max_concurrent=1)
    with one.chat(stream=True) as stream:
        next(stream)
        with pytest.raises(openai.RateLimitError, match="limit of 1 requests"):
            one.chat()
        assert one.http.get("/health").status_code == 200
    assert released.wait(60)
    eventually(lambda: 'code="499"' in one.http.get("/metrics").text)
    assert one.stream().text == GOOD


def test_a_client_that_gives_up_on_a_whole_reply_frees_the_upstream(proxy, server):
    server.script(endless(released := threading.Event()))
    url = proxy().http.base_url
    body = json.dumps({"messages": ASKED})
    with socket.create_connection((url.host, url.port)) as client:
        head = f"POST /v1/chat/completions HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}"
        client.sendall(f"{head}\r\nContent-Type: application/json\r\n\r\n{body}".encode())
        eventually(lambda: server.requests)
    assert released.wait(60)
