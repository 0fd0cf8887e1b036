"""A real Dask scheduler and worker processes on loopback, started as a user would start them."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.real_parts import library

ROOT = Path(__file__).parent.parent.parent


def until(condition):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline, "The cluster did not get there."
        time.sleep(0.05)
    return found


class Dask:
    """Workers have a key that this process lacks, and a working folder with none of its files."""

    key = "sk-only-on-workers"

    def __init__(self, folder, stack):
        import distributed

        self._folder, self._stack, self.workers = folder, stack, []
        self.scheduler = self._start("scheduler", "--port=0", "--scheduler-file=scheduler.json")
        self.address = until(self._written_address)
        self.client = distributed.Client(self.address, timeout=120, set_as_default=False)
        stack.callback(self.client.close)

    def _written_address(self):
        try:
            return json.loads((self._folder / "scheduler.json").read_text())["address"]
        except (OSError, ValueError):
            return None

    def _start(self, role, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *options]
        command += ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        variables = os.environ | {"PYTHONPATH": str(ROOT), "WORKER_KEY": self.key, "OMP_NUM_THREADS": "1"}
        variables["GROUNDING_CACHE"] = str(self._folder / "cache")
        with (self._folder / "log").open("a") as log:
            process = subprocess.Popen(command, cwd=self._folder, env=variables, stdout=log, stderr=log)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def scale(self, count):
        options = self.address, "--no-nanny", "--nthreads=1", "--memory-limit=0", "--local-directory=."
        self.workers += [self._start("worker", *options) for _ in range(count - len(self.workers))]
        until(lambda: set(self.on_workers(os.getpid)) == {worker.pid for worker in self.workers})
        return self

    def on_workers(self, function):
        return list(self.client.run(function, on_error="ignore").values())

    def kill(self, worker):
        self.workers.remove(worker)
        worker.kill()
        worker.wait()

    @property
    def log(self):
        return (self._folder / "log").read_text()


def _dask(folder):
    library("distributed", "install the cluster extra")
    with ExitStack() as stack:
        yield Dask(folder, stack)


@pytest.fixture(scope="package")
def _shared_dask(tmp_path_factory):
    yield from _dask(tmp_path_factory.mktemp("dask"))


@pytest.fixture
def cluster(_shared_dask):
    """Two workers, with any that an earlier test killed replaced."""
    return _shared_dask.scale(2)


@pytest.fixture
def bare_cluster(tmp_path_factory):
    """A scheduler of the test's own, with no workers yet."""
    yield from _dask(tmp_path_factory.mktemp("dask"))


@pytest.fixture
def impatient():
    library("distributed", "install the cluster extra")
    import dask.config

    return lambda: dask.config.set({"distributed.comm.timeouts.connect": "3s"})
