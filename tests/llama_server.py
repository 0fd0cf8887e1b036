"""A real OpenAI-compatible server: llama.cpp with the test model."""

import contextlib
import socket
import subprocess
import time
import urllib.request

import pytest

from tests.gguf_file import write_gguf
from tests.real_parts import TEST_MODEL, program


@contextlib.contextmanager
def llama_server(folder):
    executable = program("llama-server", "install llama.cpp, for instance from conda-forge")
    write_gguf(TEST_MODEL, folder / "model.gguf")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = f"-m model.gguf --host 127.0.0.1 --port {port} -c 1024 -t 1 -np 1"
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([executable, *options.split()], cwd=folder, stdout=log, stderr=log) as process,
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
