"""`grounding doctor` against llama-server, and against servers that each have one known fault."""

import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.fake_server import completion, error


@dataclass
class Engine:
    """A server whose model writes what the prompt's last line asks for, unless a schema stops it."""

    drops: tuple = ()
    """Keywords that it accepts and ignores."""
    refuses: str = ""
    """Text in a request that gets a 400."""
    smallest_enum: int = 1
    largest_enum: int = 1000
    pastes: bool = False
    """It also shows the schema to the model."""
    obedient: bool = False
    """The model keeps to any schema that it is shown."""
    window: int = 10**6
    counts: bool = True
    mangles: bool = False
    forces_a_pick: bool = False
    streams_freely: bool = False
    calls: str = "find_part"

    def __call__(self, body):
        if self.refuses and self.refuses in json.dumps(body):
            return error(400, "Invalid request")
        prompt = body["messages"][0]["content"]
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        words = (prompt + (f" {json.dumps(schema)}" if schema and self.pastes else "")).split()[
            -self.window :
        ]
        usage = {"prompt_tokens": len(words), "completion_tokens": 5} if self.counts else None
        if "tools" in body:
            call = {"id": "c", "type": "function", "function": {"name": self.calls, "arguments": "{}"}}
            return completion(None, "tool_calls", tool_calls=[call])
        wish = re.search(r"(?:else|exactly): (.*)$", prompt)
        text = wish[1] if wish else " ".join(word for word in words if word.isdigit())
        value = json.loads(text) if text.startswith("{") else text
        if self.obedient and (shown := re.match(r"Reply with JSON that follows this schema: (.*)", prompt)):
            value = Engine().held(value, json.loads(shown[1]))
        if schema and self.obedient and self.pastes:
            value = Engine().held(value, schema)
        if schema and "schema" not in self.drops and not (body.get("stream") and self.streams_freely):
            value = self.held(value, schema)
        if not body.get("stream"):
            return completion(value, usage=usage)
        text = value if isinstance(value, str) else json.dumps(value)
        choices = [
            {"delta": {"content": text[:5]}},
            {"delta": {"content": text[5:]}, "finish_reason": "stop"},
        ]
        return 200, "".join(f"data: {json.dumps({'choices': [each]})}\n\n" for each in choices)

    def held(self, value, schema):
        if schema["type"] == "object":
            given = value if isinstance(value, dict) else {}
            return {key: self.held(given.get(key), inner) for key, inner in schema["properties"].items()}
        if schema["type"] == "array":
            most = None if "maxItems" in self.drops else schema.get("maxItems")
            return [self.held(each, schema["items"]) for each in (value or [{}] * self.forces_a_pick)[:most]]
        names = schema.get("enum", ())
        if "enum" not in self.drops and self.smallest_enum <= len(names) <= self.largest_enum:
            value = value if value in names else names[0]
        if schema["type"] == "boolean":
            return True
        return value.encode("ascii", "replace").decode() if self.mangles else value


@pytest.fixture
def doctor(run, server):
    def doctor(*replies, url=server.url, as_json=True):
        server.script(*replies)
        ran = run("doctor", "--model", "openai:m", "--base-url", url, *["--json"] * as_json)
        if as_json:
            ran.found = {line["probe"]: line for line in ran.lines()}
            ran.outcomes = {probe: line["outcome"] for probe, line in ran.found.items()}
        return ran

    return doctor


NEED_ENUM = ["one_value_enum", "large_enum", "symbols", "quotes", "empty_list", "max_items"]
CONSTRAINTS = ["schema", "enum", "one_value_enum", "large_enum", "max_items", "streaming"]
SOUND = dict.fromkeys(CONSTRAINTS, "enforced") | dict.fromkeys(
    ["usage", "symbols", "quotes", "empty_list", "tool_calls", "long_prompt"], "works"
)
NO_ENUM = dict.fromkeys(NEED_ENUM, "unknown") | {"streaming": "works"}


def test_the_model_may_name_its_own_server(run, server):
    server.script(Engine())
    assert run("doctor", "--model", f"openai:m@{server.url}").status == 0
    assert {request["model"] for request in server.requests} == {"m"}


def test_llama_server_enforces_schemas_and_refuses_a_long_prompt(doctor, llama_url):
    ran = doctor(url=llama_url)
    proved = ["schema", "enum", "one_value_enum", "large_enum", "streaming"]
    assert [ran.outcomes[probe] for probe in proved] == ["enforced"] * 5
    assert (ran.outcomes["symbols"], ran.outcomes["long_prompt"], ran.status) == ("works", "refused", 0)


@pytest.mark.parametrize(
    ("engine", "differences", "status"),
    [
        (Engine(), {}, 0),
        (Engine(pastes=True), {}, 0),
        (Engine(obedient=True), {}, 0),
        (Engine(counts=False), {"usage": "broken"}, 0),
        (Engine(drops=["schema"]), NO_ENUM | {"schema": "ignored", "enum": "unknown"}, 1),
        (Engine(refuses="response_format"), NO_ENUM | {"schema": "refused", "enum": "unknown"}, 1),
        (Engine(drops=["enum"]), NO_ENUM | {"enum": "ignored"}, 1),
        (Engine(smallest_enum=2), {"one_value_enum": "ignored"}, 1),
        (Engine(largest_enum=100), {"large_enum": "ignored"}, 1),
        (Engine(refuses="Tolvesk 499"), {"large_enum": "refused"}, 0),
        (Engine(mangles=True), {"symbols": "broken"}, 1),
        (Engine(refuses="Monitor"), {"quotes": "refused"}, 0),
        (Engine(forces_a_pick=True), {"empty_list": "broken"}, 1),
        (Engine(drops=["maxItems"]), {"max_items": "ignored"}, 0),
        (Engine(refuses="maxItems"), {"max_items": "refused"}, 0),
        (Engine(calls="order_part"), {"tool_calls": "broken"}, 0),
        (Engine(streams_freely=True), {"streaming": "ignored"}, 0),
        (Engine(window=2048), {"long_prompt": "broken"}, 1),
        (Engine(window=2048, counts=False), {"usage": "broken", "long_prompt": "unknown"}, 0),
    ],
)
def test_each_fault_is_told_from_the_others(doctor, server, engine, differences, status):
    ran = doctor(engine)
    assert (ran.outcomes, ran.status) == (SOUND | differences, status)
    assert all(line["advice"] for line in ran.found.values() if line["problem"])
    assert len(server.requests) <= 16
    assert sum(len(json.dumps(body["messages"])) > 1000 for body in server.requests) == 1


def test_obedience_is_not_taken_for_enforcement(doctor):
    engine = Engine(drops=["schema"], pastes=True, obedient=True)
    ran = doctor(engine)
    assert (ran.outcomes, ran.status) == (SOUND | dict.fromkeys(CONSTRAINTS, "unknown"), 0)
    assert "nothing proved that it is enforced" in doctor(engine, as_json=False).out


def test_a_constant_token_count_proves_nothing(doctor):
    engine = Engine(drops=["schema"], pastes=True, obedient=True, window=2048)

    def reply(body):
        status, payload = engine(body)
        usage = {"usage": {"prompt_tokens": 100, "completion_tokens": 1}}
        return status, payload if isinstance(payload, str) else payload | usage

    outcomes = doctor(reply).outcomes
    assert (outcomes["enum"], outcomes["long_prompt"]) == ("unknown", "unknown")


def test_replies_that_are_cut_off_settle_nothing(doctor):
    outcomes = doctor(completion('{"name": "Quen', "length")).outcomes
    assert {outcomes[probe] for probe in ["schema", "enum", *NEED_ENUM, "tool_calls"]} == {"unknown"}


def test_a_thinking_model_gets_room(doctor):
    def thinker(body):
        return completion("<think>Hm", "length") if body["max_tokens"] < 1000 else Engine()(body)

    assert doctor(thinker).outcomes == SOUND


def test_people_get_advice_and_no_terminal_escapes(doctor):
    ran = doctor(completion("\x1b[2JHello"), as_json=False)
    assert re.search(r"schema +IGNORED +The reply was: \\u001b\[2JHello\n +Turn on", ran.out)
    assert "cannot tell" in ran.out and "These weaken `ask`: schema." in ran.out


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (error(401, "Bad key sk-secret"), "Check the API key"),
        (error(404, "No such model"), "Check the model's name"),
        (error(400, "No such model"), "No such model"),
        ((200, "<html>Welcome</html>"), "end in /v1"),
    ],
)
def test_an_unusable_endpoint_costs_one_call(doctor, server, monkeypatch, reply, said):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    ran = doctor(reply)
    assert (ran.status, ran.out, len(server.requests)) == (3, "", 1)
    assert said in ran.err and "sk-secret" not in ran.err


@pytest.mark.parametrize("fault", [error(500, "Crashed"), completion(None, tool_calls=["?"])])
def test_one_failed_probe_does_not_end_the_rest(doctor, fault):
    ran = doctor(lambda body: fault if "tools" in body else Engine()(body))
    assert (ran.outcomes, ran.status) == (SOUND | {"tool_calls": "error"}, 3)


def test_spent_credit_ends_the_run(doctor, server):
    ran = doctor(Engine(), error(429, "Out", code="insufficient_quota"))
    assert (list(ran.outcomes), ran.status) == (["usage"], 3)


def test_a_redirect_is_not_followed(doctor, server):
    class Redirect(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response_only(307)
            self.send_header("Location", f"{server.url}/chat/completions")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Redirect) as first:
        threading.Thread(target=first.handle_request, daemon=True).start()
        ran = doctor(Engine(), url=f"http://127.0.0.1:{first.server_port}/v1")
    assert (ran.status, server.requests) == (3, []) and "redirects" in ran.err


@pytest.mark.parametrize("options", [["--model", "none"], ["--model", "openai:"], []])
def test_it_needs_a_server_model(run, options):
    ran = run("doctor", *options)
    assert (ran.status, ran.out) == (2, "") and "--model" in ran.err
