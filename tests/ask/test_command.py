import json
import subprocess
import sys

import pytest

from grounding import ScriptedModel, Trace, example_inventory, example_questions
from tests.fake_server import completion, error


@pytest.fixture
def ask(run, server, tmp_path):
    inventory = tmp_path / "tools.csv"
    inventory.write_text("name,description\nRedis,A cache \x1b[31m[bold]\nKafka,A log\n")
    model = ("--model", "openai:m", "--base-url", server.url, "--embedder", "none")
    return lambda *args: run("ask", "--inventory", inventory, *model, *args)


@pytest.fixture
def queries(tmp_path):
    path = tmp_path / "queries.jsonl"
    path.write_text('{"id": "a", "query": "a cache"}\n{"id": 7, "query": "a log"}\n')
    return path


def test_json_lines_and_traces(ask, server, queries, tmp_path):
    server.script(completion(ScriptedModel.picks("Redis")), completion(ScriptedModel.picks()))
    done = ask("--queries", queries, "--json", "--trace", tmp_path / "traces.jsonl")
    first, second = done.lines()
    assert (done.status, first["id"], first["items"][0]["name"]) == (0, "a", "Redis")
    assert (second["id"], second["status"], second["items"]) == (7, "abstained", [])
    assert second["closest"][0]["name"] == "Kafka"
    traces = (tmp_path / "traces.jsonl").read_text().splitlines()
    assert [Trace.model_validate_json(line).question for line in traces] == ["a cache", "a log"]


def test_a_rejection_exits_1_and_shows_no_draft(ask, server):
    server.script(completion(ScriptedModel.picks("Hazelcast")))
    done = ask("a cache")
    assert done.status == 1
    assert "Hazelcast" not in done.out + done.err


def test_a_lasting_failure_stops_the_batch_and_exits_3(ask, server, queries):
    server.script(error(401, "No."))
    done = ask("--queries", queries, "--json")
    assert (done.status, len(server.requests), done.lines()[0]["status"]) == (3, 1, "error")
    assert "Stopped after 1 of 2" in done.err


def test_a_concurrency_out_of_range_is_refused(ask, queries):
    done = ask("--queries", queries, "--concurrency", "0")
    assert (done.status, "from 1 to 256" in done.err) == (2, True)


def test_terminal_escapes_in_a_record_stay_text(ask, server):
    server.script(completion(ScriptedModel.picks("Redis")))
    assert "A cache \\u001b[31m[bold]" in ask("a cache", "--reasons", "record").out


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((), "--queries"),
        (("x", "--config", "C3"), "--allow-c3"),
        (("x", "--where", "cost=1"), "category"),
        ((" ",), "empty"),
    ],
)
def test_bad_usage_exits_2_with_the_fix(ask, args, message):
    done = ask(*args)
    assert (done.status, done.out) == (2, "")
    assert message in done.err


def test_the_example_is_consistent():
    inventory, questions = example_inventory(), example_questions()
    assert (len(questions), sum(not question.expected for question in questions)) == (60, 12)
    assert all(inventory.resolve(name).name == name for question in questions for name in question.expected)


@pytest.mark.parametrize("own", ["inventory.py", "inventory/__init__.py"])
def test_it_works_beside_a_users_own_inventory_module_and_loads_nothing_heavy(tmp_path, own):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).write_text("MINE = True\n")
    script = """
import json, sys, grounding, inventory
heavy = {"torch", "openai", "sqlalchemy", "onnxruntime", "scipy"} & set(sys.modules)
result = grounding.Grounder(grounding.example_inventory(), "none", embedder=None).ask("Gerber viewer")
print(json.dumps([inventory.MINE, result.status, sorted(heavy)]))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert json.loads(done.stdout) == [True, "grounded", []]
