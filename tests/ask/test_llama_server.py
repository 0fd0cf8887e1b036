import asyncio
import contextlib
import socket
import subprocess
import time
import urllib.request

import pytest

from grounding import Grounder, Inventory
from tests.ask.gguf_file import write_gguf
from tests.real_parts import TEST_MODEL, program


@pytest.fixture(scope="module")
def llama_url(tmp_path_factory):
    executable = program("llama-server", "install llama.cpp, for instance from conda-forge")
    folder = tmp_path_factory.mktemp("llama")
    write_gguf(TEST_MODEL, folder / "model.gguf")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [
        executable,
        "-m",
        "model.gguf",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "-c",
        "1024",
        "-t",
        "1",
        "-np",
        "1",
    ]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            _wait_for(f"http://127.0.0.1:{port}/health", process, folder / "log")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _wait_for(url, process, log):
    deadline = time.monotonic() + 180
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), urllib.request.urlopen(url, timeout=5):
            return
        time.sleep(0.2)
    pytest.fail(f"llama-server did not start:\n{log.read_text()[-2000:]}")


def test_the_server_enforces_the_enum(tools, llama_url):
    grounder = Grounder(tools, "openai:smol", base_url=llama_url, max_picks=1, max_tokens=80)
    result = grounder.ask("I need to look at Gerber files")
    assert result.status == "grounded"
    assert tools.resolve(result.items[0].name).active
    assert result.mechanisms == {"context": "prompt", "vocabulary": "server", "schema": "server"}


def test_awkward_names_come_back_exactly_over_the_async_client(llama_url):
    names = ['12" Pro', "a\\b", "立创EDA"]
    grounder = Grounder(Inventory.from_records(names), "openai:smol", base_url=llama_url, reasons="record")
    result = asyncio.run(grounder.aask("Recommend the 12 inch one."))
    assert result.status == "grounded"
    assert {item.name for item in result.items} <= set(names)


def test_a_prompt_over_the_window_is_reported_not_downgraded(tools, llama_url):
    result = Grounder(tools, "openai:smol", base_url=llama_url).ask("circuit boards " * 1000)
    assert (result.status, result.error.kind) == ("error", "too_long")
