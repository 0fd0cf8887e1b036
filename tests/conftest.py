import json
import os
from types import SimpleNamespace

import pytest

from grounding import LocalModel
from grounding.cli import main
from tests.fake_server import FakeServer
from tests.llama_server import llama_server
from tests.postgres_server import postgres_server
from tests.real_parts import TEST_MODEL


@pytest.fixture
def run(capsys):
    """Run the command line in this process: `run("ask", ...)` has `status`, `out`, `err` and `lines()`."""

    def run(*args):
        status = main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        return SimpleNamespace(
            status=status, out=out, err=err, lines=lambda: [json.loads(line) for line in out.splitlines()]
        )

    return run


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    """Keep the user's keys, settings and embedding cache out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("OPENAI_", "GROUNDING_")):
                patch.delenv(name)
        patch.setenv("GROUNDING_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def server():
    with FakeServer() as fake:
        yield fake


@pytest.fixture(scope="session")
def local_model():
    return LocalModel(TEST_MODEL)


@pytest.fixture(scope="session")
def llama_url(tmp_path_factory):
    with llama_server(tmp_path_factory.mktemp("llama")) as url:
        yield url


@pytest.fixture(scope="session")
def empty_postgres():
    with postgres_server() as emptied:
        yield emptied
