"""Run by `.ci/install` in a project with its own `inventory`, where only the base install is present."""

import importlib.util
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

from fake_server import FakeServer, completion

import grounding
import inventory

assert inventory.OWN
assert not importlib.util.find_spec("torch")
assert all(files(package).joinpath("py.typed").is_file() for package in ("grounding", "ablations"))
assert not grounding.Grounder(grounding.example_inventory(), None).audit("Try RouteWizard Pro.").passed
QUESTION = "What can view Gerber files?"


def run(*words, status=0, piped=""):
    command = [Path(sys.executable).with_name("grounding"), *words, "--inventory", "example"]
    done = subprocess.run(command, input=piped, capture_output=True, text=True)
    assert done.returncode == status and "Traceback" not in done.stderr, done
    return done.stdout + done.stderr


assert "RouteWizard Pro" in run("audit", "-", piped="Try RouteWizard Pro.", status=1)
assert "contradicted" in run("verify", "-", piped="Altium Designer is free.", status=1)
assert "gerbv" in (found := run("inventory", "search", QUESTION)) and "Warning" not in found
assert "`local` extra" in run("ask", QUESTION, status=2)
assert "retrieval" in run(
    "ablate", "--queries", "example", "--model", "none", "--configs", "retrieval", "--out", "run"
)
with FakeServer() as server:
    server.script(completion(grounding.ScriptedModel.picks("gerbv")))
    assert "gerbv" in run("ask", "--model", "openai:any", "--base-url", server.url, QUESTION)
print(f"The base install works in {Path.cwd().name}.")
