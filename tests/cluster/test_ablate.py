import json
import os
import threading
import time

import pytest

from ablations import ModelSpec, ablate
from ablations.folder import RunFolder
from grounding import ClosedInventoryError, ClosedInventoryWarning, InputError, Inventory, Item, ScriptedModel
from tests.fake_server import completion, error
from tests.real_parts import TEST_MODEL

INVENTORY = Inventory.from_records(
    [
        {"name": "KiCad", "description": "Lays out circuit boards."},
        {"name": "LTspice", "description": "Simulates circuits and converters."},
    ]
)
QUESTIONS = ["What lays out circuit boards?", "What simulates converters?", "What simulates circuits?"]


def by_seed(body):
    """Like a real server, the same reply to the same request."""
    name = ["KiCad", "LTspice", "RouteWizard Pro"][(body["seed"] + len(body["messages"])) % 3]
    return completion(ScriptedModel.picks(name), usage={"prompt_tokens": 100, "completion_tokens": 20})


@pytest.fixture
def experiment(server, tmp_path):
    server.script(by_seed)

    def experiment(cluster=None, spec=None, inventory=INVENTORY, **options):
        """The stored responses, but for their times."""
        out = tmp_path / ("there" if cluster else "here")
        given = {"base_url": server.url, "key_variable": "WORKER_KEY" if cluster else ""} | (spec or {})
        model = ModelSpec(**{"model": "openai:m"} | given)
        options = {"configs": "C5", "embedder": None, "cluster": cluster and cluster.address} | options
        ablate(inventory, QUESTIONS, model, out=out, **options)
        return {each.key: timeless(each.model_dump(mode="json")) for each in RunFolder(out).responses()}

    return experiment


def timeless(value):
    if isinstance(value, dict):
        return {key: timeless(each) for key, each in value.items() if key not in ("seconds", "started", "id")}
    return list(map(timeless, value)) if isinstance(value, list) else value


def killing(cluster):
    """A reply that first kills the worker that waits for it. Only one call may be in flight."""

    def reply(body):
        busy = cluster.client.run(lambda dask_worker: dask_worker.state.executing_count and os.getpid())
        cluster.kill(next(worker for worker in cluster.workers if worker.pid in busy.values()))
        return by_seed(body)

    return reply


def test_the_responses_are_those_of_a_local_run(experiment, cluster):
    design = {"configs": "C0,C5,retrieval,full+claims", "repeats": 2, "agents": {"mine": str.upper}}
    there = experiment(cluster, **design)
    assert there == experiment(**design) and len(there) == 30


def test_a_local_model_answers_on_a_worker_as_it_does_here(experiment, cluster):
    cluster.kill(cluster.workers[0])  # One copy of the weights is enough.
    spec = {"model": f"hf:{TEST_MODEL}", "base_url": None, "key_variable": None, "concurrency": 1}
    # Too many names to list, so that the worker must be given them all.
    inventory = Inventory([*INVENTORY, *(Item(name=f"{n**5:x}") for n in range(2, 4000))])
    design = {"inventory": inventory, "scope": "inventory", "max_tokens": 14, "shortlist": 1}
    there = experiment(cluster, spec, **design)
    assert there == experiment(None, spec, **design)
    assert [each["mechanisms"]["vocabulary"] for each in there.values()] == ["token_mask"] * 3


def test_workers_call_side_by_side(experiment, cluster, server):
    both = threading.Barrier(2, timeout=60)
    server.script(lambda body: both.wait() * 0 or by_seed(body))
    assert [each["finish"] for each in experiment(cluster, repeats=2).values()] == ["stop"] * 6


def test_a_killed_workers_call_is_made_again(experiment, cluster, server):
    server.script(by_seed, killing(cluster), by_seed)
    there = experiment(cluster, {"concurrency": 1})
    assert len(server.requests) == 4 and len(cluster.workers) == 1
    assert there == experiment()


def test_a_lost_call_counts_against_the_limit_and_the_run_resumes(experiment, cluster, server):
    server.script(killing(cluster), by_seed)
    with pytest.warns(ClosedInventoryWarning, match="limit on calls"):
        assert len(experiment(cluster, {"concurrency": 1}, max_calls=3)) == 2
    assert len(server.requests) == 3
    there = experiment(cluster)
    assert len(server.requests) == 4 and there == experiment()


def test_the_budget_and_the_rate_limit_hold_over_all_workers(experiment, cluster, server):
    spec = {"input_price": 0, "output_price": 50_000, "requests_per_minute": 120}
    arrivals, began = [], time.monotonic()
    server.script(lambda body: arrivals.append(time.monotonic()) or by_seed(body))
    with pytest.warns(ClosedInventoryWarning, match="budget is spent"):
        experiment(cluster, spec, budget=4.5, max_tokens=20, repeats=3)
    assert len(arrivals) == 4 and arrivals[-1] - began >= 1.5


def test_the_workers_key_reaches_only_the_server(experiment, cluster, server, tmp_path):
    server.script(error(401, f"Incorrect API key provided: {cluster.key}"))
    with pytest.warns(ClosedInventoryWarning, match="Stopped asking m") as warned:
        experiment(cluster)
    assert {headers["Authorization"] for _, headers in server.heads} == {f"Bearer {cluster.key}"}
    files = [path.read_text() for path in (tmp_path / "there").rglob("*") if path.is_file()]
    assert cluster.key not in "".join([*files, cluster.log, *(str(each.message) for each in warned)])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"key_variable": "LOCAL_KEY"}, "On a worker: LOCAL_KEY is not set"),
        ({"key_variable": "sk-by-mistake"}, "name, in capitals"),
        ({"base_url": "http://me:sk-by-mistake@127.0.0.1:1/v1"}, "no password"),
        ({"model": "openai:m@http://me:sk-by-mistake@127.0.0.1:1/v1", "label": "m"}, "no password"),
        ({"model": ScriptedModel("Hello")}, "give scripted as text"),
        ({"base_url": None}, "OPENAI_BASE_URL is not the same"),
    ],
)
def test_this_processs_keys_and_settings_stay_here(experiment, cluster, server, monkeypatch, spec, message):
    monkeypatch.setenv("LOCAL_KEY", "sk-local")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with pytest.raises(InputError, match=message):
        experiment(cluster, spec)
    assert not server.requests


def test_losing_every_worker_stops_the_run_with_its_responses_kept(experiment, cluster, server, impatient):
    cluster.kill(cluster.workers[0])
    server.script(by_seed, killing(cluster), by_seed)
    with impatient(), pytest.raises(ClosedInventoryError, match="no workers"):
        experiment(cluster)
    assert len(experiment(cluster.scale(2))) == 3 and len(server.requests) == 4


def test_the_command(run, cluster, server, tmp_path):
    server.script(by_seed)
    sources = "--inventory", "example", "--queries", "example", "--limit", 2, "--embedder", "none"
    model = "--model", "openai:m", "--base-url", server.url, "--key-variable", "WORKER_KEY"
    done = run("ablate", *sources, *model, "--configs", "C5", "--out", tmp_path, "--cluster", cluster.address)
    assert done.status == 0, done.err
    assert json.loads((tmp_path / "summary.json").read_text())["arms"][0]["responses"] == 2
