"""The scripts in examples/ run as they are, with the real frameworks, against a server on loopback."""

import json
import runpy
import sys
from pathlib import Path

import pytest

from tests.fake_server import completion

EXAMPLES = Path(__file__).parents[2] / "examples"
GOOD = "Use KiCad for the layout."
BAD = f"{GOOD} You could also try RouteWizard Pro."


def calling(name, arguments):
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return completion(None, "tool_calls", tool_calls=[call])


@pytest.fixture
def example(server, monkeypatch, capsys):
    def run(name, *replies):
        # Pydantic AI validates the whole completion.
        server.script(*((status, {**body, "created": 1}) for status, body in replies))
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        monkeypatch.setattr(sys, "argv", [name, "What can lay out a PCB?"])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return run


def test_openai(example, server):
    assert example("openai_agent.py", completion(BAD)) == ["grounded ['KiCad']", GOOD]
    assert '"KiCad"' in server.requests[0]["messages"][0]["content"]


def test_pydantic_ai(example, server):
    advice = [{"tool": "KiCad", "why": "It is free."}, {"tool": "routewizard", "why": "It is fast."}]
    printed = example("pydantic_ai_agent.py", calling("final_result", {"response": advice}))
    assert printed == ["grounded ['KiCad']", "[Advice(tool='KiCad', why='It is free.')]"]
    assert '"KiCad"' in server.requests[0]["messages"][0]["content"]


def test_pydantic_ai_with_nothing_left(example):
    advice = [{"tool": "RouteWizard", "why": "It is fast."}]
    status, text = example("pydantic_ai_agent.py", calling("final_result", {"response": advice}))
    assert status == "rejected []" and "RouteWizard" not in text


def test_langchain(example, server):
    search = calling("search_catalogue", {"need": "PCB layout"})
    printed = example("langchain_agent.py", search, completion(BAD), completion(GOOD))
    assert printed == ["grounded ['KiCad']", GOOD]
    found, asked_again = (body["messages"][-1]["content"] for body in server.requests[1:])
    assert "KiCad:" in found and '"RouteWizard Pro" is not in the inventory' in asked_again
