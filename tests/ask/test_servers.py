"""Faults of OpenAI-compatible servers, as users of other tools have reported them."""

import asyncio
import json
import socket
import threading

import pytest

from grounding import ClosedInventoryWarning, InputError, OpenAIModel, ScriptedModel
from grounding.models.providers import provider_at
from tests.fake_server import completion, error

picks = ScriptedModel.picks
QUEUES = ["Redis", "Kafka"]


def schema_of(body):
    return body["response_format"]["json_schema"]["schema"]


def name_field(body):
    return schema_of(body)["properties"]["picks"]["items"]["properties"]["name"]


def test_an_obeyed_schema_is_recorded_as_the_servers(server, remote):
    server.script(completion(picks("Redis"), usage={"prompt_tokens": 90, "completion_tokens": 9}))
    result = remote(QUEUES).ask("a cache")
    assert result.mechanisms == {"context": "prompt", "vocabulary": "server", "schema": "server"}
    assert (result.warnings, result.trace.attempts[0].reply.prompt_tokens) == ((), 90)


def test_free_text_in_place_of_json_is_not_grounded(server, remote):
    server.script(completion("I would go with Memcached."))
    result = remote(QUEUES).ask("a cache")
    assert (result.status, result.mechanisms["schema"]) == ("rejected", "prompt")


def test_an_ignored_enum_is_recorded_even_when_the_retry_is_good(server, remote):
    server.script(completion({"picks": ["Hazelcast"]}), completion(picks("Redis")))
    result = remote(QUEUES).ask("a cache")
    assert [item.name for item in result.items] == ["Redis"]
    assert result.mechanisms["vocabulary"] == "prompt"
    assert "ignored" in result.warnings[0]


def test_the_enum_is_inline_and_typed_even_with_one_value(server, remote):
    server.script(completion(picks()))
    remote([{"name": "Postgres", "free": True}, {"name": "Oracle", "free": False}]).ask(
        "db", where={"free": True}
    )
    [body] = server.requests
    assert name_field(body) == {"type": "string", "enum": ["Postgres"]}
    assert not any(word in json.dumps(schema_of(body)) for word in ("$ref", "const", "Length", "uniqueItems"))


def test_trust_is_not_remembered(server, remote):
    server.script(completion(picks("Oak")), completion("**Pick:** Birch"))
    grounder = remote(["Oak", "Elm"])
    assert [grounder.ask("a tree").status for _ in range(2)] == ["grounded", "rejected"]


@pytest.mark.parametrize(
    ("refused", "vocabulary", "schema"),
    [("maxItems", "server", "server"), ("enum", "prompt", "server"), ("response_format", "prompt", "prompt")],
)
def test_every_downgrade_is_visible_and_names_are_still_checked(server, remote, refused, vocabulary, schema):
    answers = iter([picks("Hazelcast"), picks("Redis")])
    server.script(
        lambda body: error(400, "Bad.") if refused in json.dumps(body) else completion(next(answers))
    )
    result = remote(QUEUES).ask("a cache")
    assert [item.name for item in result.items] == ["Redis"]
    last = result.trace.attempts[-1]
    assert (last.mechanisms["vocabulary"], last.mechanisms["schema"]) == (vocabulary, schema)
    assert "refused" in result.warnings[0]


@pytest.mark.parametrize(
    "name", ['27" Monitor', "CORP\\print", "抹茶", "Łódź", "Rocket 🚀", "C", "C++", "Go", "GO"]
)
def test_awkward_names_round_trip_through_a_strict_server(server, remote, name):
    def strict(body):
        enum = name_field(body)["enum"]
        assert not set('"\\\n') & set("".join(enum))
        assert len({label.casefold() for label in enum}) == len(enum) == 9
        return completion(picks(enum[0].swapcase()))

    server.script(strict)
    names = ['27" Monitor', "CORP\\print", "抹茶", "Łódź", "Rocket 🚀", "C", "C++", "Go", "GO"]
    with pytest.warns(ClosedInventoryWarning, match="exact spelling"):
        grounder = remote([{"name": each, "description": "wanted" if each == name else ""} for each in names])
    assert [item.name for item in grounder.ask("wanted").items] == [name]


def test_candidates_are_in_the_prompt_and_the_model_may_abstain(server, remote):
    server.script(completion(picks()))
    result = remote(["Postman", "MariaDB"], config="C7").ask("a database like Postgres")
    assert '"Postman", "MariaDB"' in server.requests[0]["messages"][1]["content"]
    assert "minItems" not in json.dumps(schema_of(server.requests[0]))
    assert (result.status, result.why) == ("abstained", "model")


def test_a_filter_that_matches_nothing_sends_no_empty_enum(server, remote):
    result = remote([{"name": "Saw", "price": 5}]).ask("a saw", where="price<1")
    assert (result.status, result.why, server.requests) == ("abstained", "requirements", [])


def test_an_enum_over_the_limit_is_shortlisted_or_clearly_refused(server, remote):
    names = [f"Widget {n:03} ".ljust(60, "x") for n in range(300)]
    model = OpenAIModel("m", base_url=server.url, provider=provider_at("https://api.openai.com/v1"))
    server.script(completion(picks(names[7])))
    assert remote(names, model).ask("widget 007").status == "grounded"
    assert len(name_field(server.requests[0])["enum"]) == 10
    with pytest.raises(InputError, match="300 names"):
        remote(names, model, scope="inventory").ask("widget 007")


@pytest.mark.parametrize(
    ("text", "finish", "kind"),
    [
        ('{"picks":' + "\n" * 4000, "length", "cut_off"),
        ('{"picks":["Java"]}', "length", "cut_off"),
        ('{"picks":["Java', "stop", "malformed"),
        ('{"picks":["Java"]} {"picks":[]}', "stop", "malformed"),
        ('{"picks":' + "[" * 5000, "stop", "malformed"),
        ('{"picks":["Java\\ud800"]}', "stop", "malformed"),
        (None, "stop", "malformed"),
    ],
)
def test_a_broken_reply_is_never_completed_and_retries_are_bounded(server, remote, text, finish, kind):
    server.script(completion(text, finish))
    result = remote(["Java", "JavaScript"]).ask("a language")
    assert (result.status, len(server.requests)) == ("rejected", 3)
    assert result.trace.attempts[-1].findings[0].kind == kind


@pytest.mark.parametrize(
    "reply",
    [
        completion('<think></think>{"picks":["Elm"]}'),
        completion('<think>Maybe {"picks":["Oak"]}?</think>\n{"picks":["Elm"]}'),
        completion('Birch is out.</think>{"picks":["Elm"]}'),
        completion("", reasoning_content='{"picks":["Elm"]}'),
    ],
)
def test_thinking_is_not_the_answer(server, remote, reply):
    server.script(reply)
    assert [item.name for item in remote(["Oak", "Elm"]).ask("a tree").items] == ["Elm"]


def test_a_cap_used_up_by_thinking_is_raised_once(server, remote):
    server.script(completion("", "length"), completion(picks("Redis")))
    assert remote(QUEUES).ask("a cache").items[0].reason_by == "model"
    assert [body["max_tokens"] for body in server.requests] == [1024, 16384]


def test_a_silently_cut_prompt_gives_a_warning(server, remote):
    records = [{"name": f"Tool{n}", "description": "keeps things in order " * 180} for n in range(10)]
    server.script(completion(picks("Tool1"), usage={"prompt_tokens": 2050}))
    assert "probably cut" in remote(records, context_tokens=9000).ask("order").warnings[0]


@pytest.mark.parametrize("reply", [completion(None, refusal="I can't."), completion("", "content_filter")])
def test_a_refusal_is_not_retried_or_taken_for_an_abstention(server, remote, reply):
    server.script(reply)
    assert (remote(QUEUES).ask("a cache").status, len(server.requests)) == ("rejected", 1)


def test_refused_parameters_are_dropped_and_stay_dropped(server, remote):
    def reasoning_model(body):
        for name in {"max_tokens", "temperature"} & set(body):
            return error(400, f"Unsupported parameter: '{name}'.", param=name, code="unsupported_parameter")
        return completion(picks("Redis"))

    server.script(reasoning_model)
    grounder = remote(QUEUES, temperature=0.5)
    grounder.ask("a cache")
    result = grounder.ask("a cache")
    assert (result.mechanisms["vocabulary"], len(server.requests)) == ("server", 4)
    assert "max_completion_tokens" in server.requests[-1]
    assert "no temperature" in result.warnings[0]


def test_a_known_reasoning_model_is_sent_no_temperature(server, remote):
    server.script(completion(picks("Redis")))
    remote(QUEUES, "o4-mini").ask("a cache")
    assert "temperature" not in server.requests[0]


@pytest.mark.parametrize("use_async", [False, True])
@pytest.mark.parametrize(
    ("reply", "kind", "calls"),
    [
        (error(429, "Pay up.", type="insufficient_quota"), "quota", 1),
        (error(429, "Pay up.", code="credit_balance_exhausted"), "quota", 1),
        (error(402, "Pay up."), "quota", 1),
        (error(429, "Slow down."), "service", 3),
        (error(401, "Bad key sk-very-secret."), "auth", 1),
        (error(404, "No such model."), "not_found", 1),
        (error(400, "Too big.", type="exceed_context_size_error"), "too_long", 1),
        ((500, [{"error": {"message": "In a list."}}]), "service", 3),
        ((200, {"error": {"message": "Upstream died, key sk-very-secret."}}), "service", 1),
        ((200, "<html>Sign in</html>"), "service", 1),
    ],
)
def test_failures_are_told_apart_and_hold_no_key(server, remote, reply, kind, calls, use_async):
    server.script(reply)
    grounder = remote(QUEUES, OpenAIModel("m", base_url=server.url, api_key="sk-very-secret"))
    result = asyncio.run(grounder.aask("a cache")) if use_async else grounder.ask("a cache")
    assert (result.status, result.error.kind, len(server.requests)) == ("error", kind, calls)
    assert "very-secret" not in result.model_dump_json() + result.trace.model_dump_json()


def test_a_silent_server_times_out(server, remote):
    released = threading.Event()
    server.script(lambda _: released.wait(30) and completion(picks()))
    result = remote(QUEUES, OpenAIModel("m", base_url=server.url, timeout=0.05, max_retries=0)).ask("a cache")
    released.set()
    assert result.error.kind == "timeout"


def test_an_unreachable_server_is_named_without_its_password(remote):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://me:hunter22@127.0.0.1:{closed.getsockname()[1]}/v1"
        failure = remote(QUEUES, OpenAIModel("m", base_url=url, max_retries=0)).ask("a cache").error
    assert failure.kind == "connection"
    assert failure.message.startswith("127.0.0.1")
    assert "hunter22" not in failure.message


def test_one_model_serves_one_event_loop_after_another(server, remote):
    server.script(completion(picks("Redis")))
    grounder = remote(QUEUES)
    assert [asyncio.run(grounder.aask("a cache")).status for _ in range(2)] == ["grounded"] * 2
