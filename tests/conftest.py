import json
from types import SimpleNamespace

import pytest

from grounding.cli import main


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
