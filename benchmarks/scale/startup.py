"""Starting up, beside `import openai` alone."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .common import Row, cpu_seconds

RUNS = 9
PEER = "import openai"
COMMANDS = {
    PEER: ["-c", PEER],
    "import grounding": ["-c", "import grounding"],
    "grounding --help": ["-m", "grounding", "--help"],
}


def run(sizes: list[int], source: Path | None) -> Iterator[Row]:
    times: dict[str, list[float]] = {what: [] for what in COMMANDS}
    with tempfile.TemporaryDirectory() as folder:
        # Both sides get compiled bytecode, as after `pip install`. The first round writes it.
        variables = os.environ | {"PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
        for _ in range(1 + RUNS):
            for what, arguments in COMMANDS.items():
                start = cpu_seconds()
                subprocess.run(
                    [sys.executable, *arguments], env=variables, stdout=subprocess.DEVNULL, check=True
                )
                times[what].append(1000 * (cpu_seconds() - start))
    medians = {what: statistics.median(each[1:]) for what, each in times.items()}
    peer = medians.pop(PEER)
    for what, ours in medians.items():
        yield Row(what, None, ours, peer, PEER, "ms", "ratio < 1")
