import json
import socket
import sys
from itertools import count

import pytest

from grounding import ClosedInventoryError, InputError, Inventory, Item, ScriptedModel, Store
from grounding.cluster import connect, worker
from grounding.logs import Answer, Skipped, audit_logs, workers

TEXTS = ["Use KiCad or RouteWizard Pro.", "Try KiCda, then Größe.", "I would go with LTspice.", "No idea."]
SMALL = Inventory.from_records(["KiCad", "Größe"])


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(workers, "_BATCH_WORK", 1000)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Too large to travel with each task, and mapped from a store's index files, which the workers lack."""
    parts = (Item(name=f"part-{n}", description=f"{n**7:x}\u2028") for n in range(10_100))
    store = Store(tmp_path_factory.mktemp("store") / "parts.db")
    store.import_inventory(Inventory([*SMALL, *parts], fabricated=["RouteWizard Pro"]))
    return store.load()


def answers(total=40):
    yield Skipped("Not JSON.", file="log", line=1)
    yield from (Answer(n, TEXTS[n % len(TEXTS)], record={"model": n % 3}) for n in range(total))


def audited(inventory, log=None, each=None, **options):
    entries = []

    def keep(entry):
        entries.append(entry)
        if each:
            each(len(entries))

    summary = audit_logs(log or answers(), inventory, by=["model"], on_entry=keep, **options)
    return entries, summary.rates


def test_the_command_prints_what_it_prints_locally(run, cluster, tmp_path):
    SMALL.export(tmp_path / "tools.csv")
    Inventory.from_records(["LTspice"]).export(tmp_path / "wider.csv")
    (tmp_path / "log.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS * 5))
    command = "audit", "--inventory", tmp_path / "tools.csv", tmp_path / "log.jsonl", "--json"
    command += "--reference", tmp_path / "wider.csv", "--pattern", "No idea"
    here, there = run(*command), run(*command, "--cluster", cluster.address)
    assert (there.status, there.out, there.err) == (here.status, here.out, here.err)
    assert there.status == 1 and len(there.lines()) == 20


def test_every_worker_helps_and_keeps_nothing(cluster, large):
    def done():
        return cluster.client.run(lambda dask_worker: dask_worker.state.executed_count)

    before = done()
    assert audited(large, cluster=cluster.address) == audited(large)
    assert all(after > before[address] + 1 for address, after in done().items())
    assert cluster.on_workers(lambda: len(sys.modules["grounding.cluster.worker"]._built)) == [0, 0]


def test_killing_both_workers_and_adding_another_changes_nothing(cluster, large):
    def kill(done):
        if done in (5, 15):
            cluster.kill(cluster.workers[0])
        if done == 15:
            cluster.scale(1)

    assert audited(large, each=kill, cluster=cluster.address) == audited(large)


def test_only_a_few_answers_are_read_ahead(cluster):
    read, ahead = count(1), []
    log = (answer for answer in answers(80) if ahead.append(next(read)) is None)
    lags = []
    audited(SMALL, log, lambda done: lags.append(ahead[-1] - done), cluster=cluster.address)
    assert len(lags) == 81 and 0 < max(lags) <= 14


def test_a_run_that_loses_its_cluster_resumes(bare_cluster, cluster, impatient, tmp_path):
    def kill(victim):
        return lambda done: done == 3 and victim()

    options = {"run": tmp_path / "run.db", "cluster": bare_cluster.address}
    with impatient():
        with pytest.raises(ClosedInventoryError, match=r"no workers for 3 s.*dask worker"):
            audited(SMALL, **options)
        bare_cluster.scale(1)
        with pytest.raises(ClosedInventoryError, match=r"scheduler at .* was lost"):
            audited(SMALL, each=kill(bare_cluster.scheduler.kill), **options)
    assert audited(SMALL, **options | {"cluster": cluster.address})[1] == audited(SMALL)[1]


def test_an_unreachable_scheduler(impatient):
    with socket.socket() as unheard, impatient():
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(ClosedInventoryError, match=r"Cannot reach a Dask scheduler at 127.0.0.1"):
            audited(SMALL, cluster=f"127.0.0.1:{unheard.getsockname()[1]}")


def test_workers_need_the_same_release(cluster, monkeypatch):
    monkeypatch.setattr(worker, "release", lambda: "99.0")
    with pytest.raises(InputError, match=r"Install 99.0 there too"):
        audited(SMALL, cluster=cluster.address)
    monkeypatch.setattr(worker, "DISTRIBUTION", "not-installed")
    with pytest.raises(InputError, match=r"not installed at tcp://127.0.0.1"), connect(cluster.address):
        pass


@pytest.mark.parametrize("address", ["", "scheduler", "http://127.0.0.1:1", "tcp://127.0.0.1:x", 8786])
def test_what_is_not_an_address(address):
    with pytest.raises(InputError, match="address of a Dask scheduler"):
        audited(SMALL, cluster=address)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r'pip install "\.\[cluster\]"'):
        audited(SMALL, cluster="127.0.0.1:1")


def test_an_extractor_is_refused():
    with pytest.raises(InputError, match="extractor cannot run on a cluster"):
        audited(SMALL, cluster="127.0.0.1:1", extractor=ScriptedModel("{}"))
