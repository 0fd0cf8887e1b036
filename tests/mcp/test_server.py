"""`grounding mcp` as a process, driven by the official client."""

import asyncio
import contextlib
import json
import subprocess
import sys

import jsonschema
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.fake_server import completion, error

RECORDS = [
    {"name": "KiCad", "id": "t1", "aliases": ["KiCad EDA"], "description": "PCB layout.", "price": 0},
    {"name": "Altium Designer", "description": "Professional PCB layout.", "price": 4000},
    {"name": "LTspice", "description": "Analog circuit simulator.", "price": 0},
    {"name": "Eagle", "description": "PCB layout.", "price": 0, "active": False, "replacement": "KiCad"},
]


@pytest.fixture(scope="module")
def arguments(tmp_path_factory):
    path = tmp_path_factory.mktemp("mcp") / "tools.json"
    path.write_text(json.dumps(RECORDS))
    return ["-m", "grounding", "mcp", "--inventory", str(path), "--embedder", "none"]


class Session:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client
        self.tools = {tool.name: tool for tool in portal.call(client.list_tools).tools}

    def __call__(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert not result.is_error, result.content
        jsonschema.validate(result.structured_content, self.tools[tool].output_schema)
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def error(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert result.is_error
        return result.content[0].text


@contextlib.contextmanager
def connect(arguments, **options):
    client = Client(StdioServerParameters(command=sys.executable, args=arguments), **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Session(portal, client)


@pytest.fixture(scope="module")
def call(arguments):
    with connect(arguments) as session:
        yield session


def names(answer):
    return [item["name"] for item in answer["items"]]


def test_the_tools_are_read_only_and_name_the_fields_to_filter_by(call):
    assert list(call.tools) == ["search_inventory", "get_item", "check_answer", "recommend"]
    assert all(tool.annotations.read_only_hint and tool.description for tool in call.tools.values())
    assert '"price": ["0", "4000"]' in call.tools["search_inventory"].description


def test_search_finds_usable_items_only(call):
    assert set(names(call("search_inventory", query="PCB layout"))) == {"KiCad", "Altium Designer"}
    assert names(call("search_inventory", query="PCB layout", where=["price>100"])) == ["Altium Designer"]
    assert names(call("search_inventory", query="Eagle")) == []


def test_search_without_a_query_lists(call):
    listed = call("search_inventory", where="price=0", limit=1)
    assert (names(listed), listed["eligible"]) == (["KiCad"], 2)


@pytest.mark.parametrize("name", ["KiCad", "kicad eda", "KiCad 8", "t1"])
def test_an_item_is_found_by_any_of_its_names(call, name):
    found = call("get_item", name=name)
    assert (found["usable"], found["item"]["name"]) == (True, "KiCad")


@pytest.mark.parametrize(
    ("asked", "status", "suggestions"),
    [
        ({"name": "Eagle"}, "excluded", ["KiCad"]),
        ({"name": "Altium Designer", "where": ["price=0"]}, "excluded", []),
        ({"name": "LTspyce"}, "near_miss", ["LTspice"]),
        ({"name": "RouteWizard"}, "unlisted", []),
    ],
)
def test_an_unusable_name_gets_no_record(call, asked, status, suggestions):
    found = call("get_item", **asked)
    assert (found["usable"], found["item"]) == (False, None)
    assert (found["status"], found["suggestions"]) == (status, suggestions)


def test_a_good_draft_passes(call):
    verdict = call("check_answer", answer="Use KiCad for the layout.")
    assert (verdict["passed"], verdict["items"], verdict["problems"]) == (True, ["KiCad"], [])
    assert call("check_answer", answer="Nothing in the catalogue fits.")["passed"]


@pytest.mark.parametrize(
    ("answer", "name", "kind"),
    [
        ("Use KiCad. You could also try RouteWizard Pro.", "RouteWizard Pro", "unlisted"),
        ('{"picks": [{"name": "RouteWizard"}]}', "RouteWizard", "unlisted"),
        ("Use Eagle for the layout.", "Eagle", "excluded"),
        ("Use Altium Designer for the layout.", "Altium Designer", "excluded"),
    ],
)
def test_a_bad_draft_fails_and_says_where(call, answer, name, kind):
    verdict = call("check_answer", answer=answer, where=["price=0"])
    assert (verdict["passed"], verdict["items"]) == (False, [])
    assert [(problem["kind"], name in problem["message"]) for problem in verdict["problems"]] == [
        (kind, True)
    ]
    assert [answer[each["start"] : each["end"]] for each in verdict["other_names"]] == [name]


def test_recommend_answers_or_abstains(call):
    answer = call("recommend", question="PCB layout, like Eagle", where=["price=0"])
    assert (answer["status"], names(answer)) == ("grounded", ["KiCad"])
    answer = call("recommend", question="Which sunscreen is best?")
    assert (answer["status"], answer["items"]) == ("abstained", [])


@pytest.mark.parametrize(
    ("tool", "given", "said"),
    [
        ("search_inventory", {"where": ["colour=red"]}, "The fields are: category, price."),
        ("search_inventory", {"where": ["cheap"]}, "Write FIELD=VALUE"),
        ("search_inventory", {"filter": ["price=0"]}, "It takes: query, where, limit."),
        ("search_inventory", {"limit": 0}, "limit"),
        ("recommend", {"question": " "}, "The question is empty."),
        ("recommend", {"question": "pcb " * 6000}, "Shorten it"),
        ("check_answer", {}, "answer"),
        ("delete_item", {}, "delete_item"),
    ],
)
def test_a_mistake_is_explained_and_the_server_goes_on(call, tool, given, said):
    assert said in call.error(tool, **given)
    assert call("get_item", name="KiCad")["usable"]


def test_calls_at_the_same_time_are_not_crossed(call):
    asked = ["KiCad", "LTspice", "Altium Designer"] * 5

    async def together():
        return await asyncio.gather(*(call.client.call_tool("get_item", {"name": name}) for name in asked))

    assert [each.structured_content["item"]["name"] for each in call.portal.call(together)] == asked


def test_the_servers_own_filter_and_model_hold_for_an_older_client(arguments, server):
    options = ["--where", "price=0", "--model", "openai:m", "--base-url", server.url]
    with connect([*arguments, *options], mode="legacy") as call:
        assert names(call("search_inventory", where=["price>100"])) == []
        assert not call("get_item", name="Altium Designer")["usable"]
        assert not call("check_answer", answer="Use Altium Designer.")["passed"]
        server.script(completion({"picks": [{"name": "KiCad", "reason": "It lays out boards."}]}))
        assert call("recommend", question="PCB layout")["items"][0]["reason"] == "It lays out boards."
        server.script(completion({"picks": [{"name": "RouteWizard", "reason": "It is fast."}]}))
        answer = call("recommend", question="PCB layout")
        assert answer["status"] == "rejected" and "RouteWizard" not in json.dumps(answer)
        server.script(error(401, "Bad key"))
        assert "Check the API key" in call.error("recommend", question="PCB layout")


def test_warnings_stay_off_stdout_and_the_end_of_input_ends_it(tmp_path):
    (tmp_path / "tools.txt").write_text("goast\ngo/ast\n")
    client = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    hello = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client})
    command = [sys.executable, "-m", "grounding", "mcp", "--inventory", tmp_path / "tools.txt"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        print(hello, file=process.stdin, flush=True)
        first = process.stdout.readline()
        rest, err = process.communicate(timeout=120)
    assert json.loads(first)["result"]["serverInfo"]["name"] == "closed-inventory"
    assert (rest, process.returncode) == ("", 0)
    assert "Only exact spelling" in err


def test_bad_options_fail_at_the_start(run, monkeypatch):
    ran = run("mcp", "--inventory", "example", "--where", "colour=red")
    assert (ran.status, ran.out) == (2, "") and "No item has the field" in ran.err
    monkeypatch.setitem(sys.modules, "mcp", None)
    ran = run("mcp", "--inventory", "example")
    assert ran.status == 2 and "`mcp` extra" in ran.err
