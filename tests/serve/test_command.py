import os
import re
import signal
import socket
import subprocess
import sys

import openai
import pytest

from tests.fake_server import completion
from tests.serve.conftest import ASKED, BAD, GOOD


@pytest.fixture
def serve(run, server):
    return lambda *more: run("serve", "--inventory", "example", "--upstream", server.url, *more)


def test_the_command_serves_reloads_and_stops(server, tmp_path):
    server.script(completion(BAD))
    (path := tmp_path / "tools.csv").write_text("Label\nKiCad\nGerbv\n")
    options = f"--upstream {server.url} --port 0 --column name=Label --policy remove --reload-every 0.05"
    with subprocess.Popen(
        [sys.executable, "-m", "grounding", "serve", "--inventory", path, *options.split()],
        env=os.environ | {"GROUNDING_EMBEDDER": "none", "GROUNDING_API_KEY": "proxy-secret"},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            started = process.stderr.readline()
            client = openai.OpenAI(
                base_url=re.search(r"http://127.0.0.1\S+", started)[0], api_key="proxy-secret"
            )
            assert (
                client.chat.completions.create(model="m", messages=ASKED).choices[0].message.content == GOOD
            )
            with path.open("a") as file:
                file.write("RouteWizard Pro\n")
            assert "Active items: 3" in process.stderr.readline()
            assert client.chat.completions.create(model="m", messages=ASKED).choices[0].message.content == BAD
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1].strip() == "" and "secret" not in started
        finally:
            process.kill()


def test_a_port_in_use(serve):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = serve("--port", taken.getsockname()[1])
    assert result.status == 2 and "is in use" in result.err


def test_any_address_but_loopback_needs_a_key(serve):
    result = serve("--host", "0.0.0.0", "--port", 0)
    assert result.status == 2 and "GROUNDING_API_KEY" in result.err


def test_a_missing_extra_is_named(serve, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    result = serve("--port", 0)
    assert result.status == 2 and "`serve` extra (missing: fastapi)" in result.err


def test_an_empty_inventory_is_refused(serve, tmp_path):
    (tmp_path / "tools.csv").write_text("name\n")
    result = serve("--port", 0, "--inventory", tmp_path / "tools.csv")
    assert result.status == 2 and "empty" in result.err
