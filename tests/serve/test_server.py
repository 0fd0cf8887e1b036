import json
import socket

import openai
import pytest
from prometheus_client.parser import text_string_to_metric_families

from grounding import InputError
from grounding.serve import create_app
from tests.fake_server import FakeServer, completion, error, streamed
from tests.serve.conftest import ASKED, BAD, GOOD, INVENTORY

CHAT = "/v1/chat/completions"
MODELS = 200, {"object": "list", "data": [{"id": "org/m", "object": "model"}]}


@pytest.mark.parametrize(
    ("keys", "sent"),
    [
        ({}, "Bearer client-secret"),
        ({"upstream_key": "upstream-secret"}, "Bearer upstream-secret"),
        ({"api_key": "client-secret", "upstream_key": "upstream-secret"}, "Bearer upstream-secret"),
        ({"api_key": "client-secret"}, None),
    ],
)
def test_which_key_goes_upstream_and_none_comes_back(proxy, server, keys, sent):
    server.script(error(401, f"Incorrect key: {sent}"))
    with pytest.raises(openai.AuthenticationError, match="Incorrect key") as raised:
        proxy(**keys).chat(extra_headers={"Cookie": "a=b"})
    headers = server.heads[0][1]
    assert (headers["Authorization"], headers["Cookie"]) == (sent, None)
    assert "secret" not in raised.value.response.text


def test_the_proxys_key_guards_all_but_health_and_the_api_description(proxy, server):
    locked = proxy(api_key="proxy-secret", key="wrong")
    with pytest.raises(openai.AuthenticationError):
        locked.chat()
    paths = ["/health", "/openapi.json", "/metrics", "/v1/models", "/v1/ask", "/v1/audit"]
    assert [locked.http.get(path).status_code for path in paths] == [200, 200, 401, 401, 401, 401]
    assert "problem" not in locked.http.get("/health").json() and server.requests == []


def test_another_sites_page_cannot_use_a_keyless_proxy(proxy):
    http = proxy().http
    origins = ["https://site.example", "null", "http://[", "http://localhost:3000"]
    replies = [http.post("/v1/audit", json={"text": ""}, headers={"Origin": each}) for each in origins]
    assert [reply.status_code for reply in replies] == [403, 403, 403, 200]


def test_a_request_cannot_change_the_upstream(proxy, server):
    server.script(completion(GOOD), MODELS)
    with FakeServer() as other:
        one = proxy(upstream=server.url.removesuffix("/v1") + "?api-version=1")
        headers = {"Host": f"127.0.0.1:{other.server_port}", "X-Forwarded-Host": other.url}
        one.chat(
            extra_body={"base_url": other.url}, extra_query={"upstream": other.url}, extra_headers=headers
        )
        assert one.http.get("/v1/models/..%2F..%2Fslots").status_code == 404
        assert other.requests == []
    assert [path for path, _ in server.heads] == [f"{CHAT}?api-version=1", "/v1/models?api-version=1"]


def test_models(proxy, server):
    server.script(MODELS)
    models = proxy().client.models
    assert [each.id for each in models.list()] == [models.retrieve("org/m").id] == ["org/m"]


@pytest.mark.parametrize(
    ("reply", "status", "fields"),
    [
        (
            error(429, "Slow", type="tokens", code="rate"),
            429,
            {"message": "Slow", "type": "tokens", "code": "rate"},
        ),
        (error(400, "Bad call", param="tools", failed_generation=BAD), 400, {"param": "tools"}),
        ((400, {"error": "No JSON mode"}), 400, {"message": "No JSON mode"}),
        ((403, [{"error": {"message": "Denied", "code": 403}}]), 403, {"message": "Denied", "code": 403}),
        ((404, {"detail": "Not Found"}), 404, {"message": "Not Found"}),
        ((503, "<html>Down</html>"), 503, {"message": "The upstream failed (503)."}),
        ((200, {"error": {"message": "No credit"}}), 502, {"message": "No credit"}),
        ((200, BAD), 502, {"code": "upstream_unreadable"}),
        ((200, {"choices": [BAD]}), 502, {"code": "upstream_unreadable"}),
        (completion(None, tool_calls=BAD), 502, {"code": "upstream_unreadable"}),
        ((307, ""), 502, {"code": "upstream_unreadable"}),
    ],
)
def test_upstream_errors_keep_their_status_in_openais_shape(proxy, server, reply, status, fields):
    server.script(reply)
    with pytest.raises(openai.APIStatusError) as raised:
        proxy().chat()
    response, body = raised.value.response, raised.value.body
    assert (response.status_code, set(body)) == (status, {"message", "type", "param", "code"})
    assert fields.items() <= body.items() and "Route" not in response.text
    assert ("retry-after-ms" in response.headers) == (status != 502)


def test_an_upstream_that_is_silent_or_gone(proxy):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        http = proxy(upstream=f"http://127.0.0.1:{silent.getsockname()[1]}", upstream_timeout=0.05).http
        assert http.post(CHAT, json={"messages": ASKED}).status_code == 504
    assert (
        http.post(CHAT, json={"messages": ASKED}).json()["error"]["message"]
        == "The upstream cannot be reached."
    )


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_refused(proxy, server, chunked):
    body = json.dumps({"messages": [{"role": "user", "content": "x" * 5000}]}).encode()
    reply = proxy(max_body=4000).http.post(
        CHAT, content=iter([body[:3000], body[3000:]]) if chunked else body
    )
    assert (reply.status_code, reply.json()["error"]["code"], server.requests) == (413, "too_large", [])


def test_bad_requests_say_what_is_wrong(proxy, server):
    http = proxy().http
    bodies = [
        ("{", "JSON object"),
        ("[]", "JSON object"),
        ("[" * 100_000, "parsing the body"),
        ({"messages": []}, "messages"),
        ({"messages": ["hi"]}, "messages.0"),
        ({"stream": "no"}, "stream"),
        ({"n": 10_000}, "n: "),
        ({"tools": [{"function": {"name": 5}}]}, "Each tool"),
        ({"grounding": {"policy": "observe"}}, "grounding.policy"),
        ({"grounding": {"where": "colour=red"}}, "The fields are: category, price"),
        ({"grounding": {"where": [5]}}, "grounding.where: give a condition"),
        ({"grounding": {"where": ["price=0"] * 1000}}, "over the limit"),
    ]
    for body, words in bodies:
        text = body if isinstance(body, str) else json.dumps({"messages": ASKED} | body)
        reply = http.post(CHAT, content=text, headers={"content-type": "application/json"})
        assert reply.status_code == 400 and words in reply.json()["error"]["message"]
    assert CHAT in http.post("/v1/responses").json()["error"]["message"] and server.requests == []


def test_ask_and_audit_keep_to_the_servers_filter(proxy):
    http = proxy(where="price=0").http
    asked = http.post("/v1/ask", json={"question": "Something that views Gerber files"}).json()
    assert (asked["status"], asked["items"][0]["name"]) == ("grounded", "Gerbv")
    assert (
        http.post("/v1/ask", json={"question": "power converters", "where": "price=900"}).json()["items"]
        == []
    )
    for bad in ({"question": " "}, {"question": "Which?", "prefer": [""]}):
        assert http.post("/v1/ask", json=bad).status_code == 400
    audited = http.post("/v1/audit", json={"text": "Use KiCad, PLECS or RouteWizard Pro."}).json()
    assert [each["status"] for each in audited["mentions"]] == ["listed", "excluded", "unlisted"]
    assert not audited["passed"]


def test_metrics_take_no_label_from_a_request_or_a_reply(proxy, server):
    server.script(completion(BAD), completion(GOOD), error(500, "Oops"))
    http = proxy(policy="retry").http
    for path in (CHAT, CHAT, "/made-up-1", "/made-up-2"):
        http.post(path, json={"model": "made-up", "messages": ASKED})
    families = text_string_to_metric_families(text := http.get("/metrics").text)
    values = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert values["grounding_answers_total", "none", "grounded"] == 1
    assert (
        values["grounding_findings_total", "unlisted"] == values["grounding_requests_total", "500", CHAT] == 1
    )
    assert values["grounding_upstream_calls_total", "ok"] == 2
    assert values[("grounding_inventory_items",)] == 8
    assert "made-up" not in text and "RouteWizard" not in text


def test_openapi_describes_every_route(proxy):
    described = proxy().http.get("/openapi.json").json()
    assert {CHAT, "/v1/models", "/v1/ask", "/v1/audit", "/health", "/metrics"} <= described["paths"].keys()
    assert "grounding" in described["components"]["schemas"]["ChatBody"]["properties"]


def test_audit_reads_the_log_as_it_is(proxy, server, run, tmp_path):
    server.script(completion(BAD), completion(GOOD), streamed(*GOOD))
    log = tmp_path / "answers.jsonl"
    logged = proxy(policy="retry", log=log, api_key="client-secret")
    logged.chat([{"role": "user", "content": "Boards? My key is client-secret"}])
    logged.stream()
    INVENTORY.export(tmp_path / "tools.csv")
    audited = run("audit", "--inventory", tmp_path / "tools.csv", log, "--json", "--by", "date")
    assert (audited.status, [line["passed"] for line in audited.lines()]) == (1, [False, True, True])
    assert "secret" not in log.read_text() and log.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"upstream": "localhost:8080"}, "not an http"),
        ({"upstream": "http://me:password@localhost"}, "holds a password"),
        ({"api_key": "same", "upstream_key": "same"}, "key of its own"),
        ({"api_key": ""}, "api_key is empty"),
        ({"policy": "drop"}, "Unknown policy"),
        ({"colour": 1}, "Unknown option 'colour'"),
        ({"max_body": 0}, "above 0"),
        ({"max_stale": 1}, "below max_stale"),
        ({"where": "colour=red"}, "No item has the field"),
    ],
)
def test_bad_options_fail_at_the_start(server, options, words):
    with pytest.raises(InputError, match=words):
        create_app(INVENTORY, **{"upstream": server.url, **options})
