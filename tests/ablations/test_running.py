import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from ablations import ModelSpec, estimate, score
from ablations.folder import RunFolder
from grounding import (
    ClosedInventoryWarning,
    InputError,
    Inventory,
    ModelError,
    Question,
    ScriptedModel,
    prompts,
)
from grounding.models import Reply
from tests.fake_server import completion, error

KICAD = ScriptedModel.picks("KiCad")


def test_arms_differ_only_by_their_mechanisms(experiment, questions):
    model = ScriptedModel(KICAD)
    summary = experiment(
        model, questions=questions[:1], configs="C0,C1,C2,C3,C5", request_template="Q: {question}"
    )
    assert [arm.config for arm in summary.arms] == ["C0", "C1", "C2", "C3", "C5"]
    c0, c1, c2, c3, c5 = ([message.content for message in request.messages] for request in model.requests)
    assert c0[1] == c3[1] == 'Q: "What lays out circuit boards?"'
    assert (c0[0], c3[0]) == (c1[0], c5[0])
    assert c5[1] == c1[1].removesuffix(c0[1]) + c2[1]
    assert len({request.seed for request in model.requests}) == 1


def test_factors_multiply_only_the_arms_that_they_bear_on(experiment, questions):
    model = ScriptedModel(KICAD)
    factors = {"enforcement": "enforced,prompted", "slots": "optional,filled"}
    summary = experiment(model, questions=questions[:1], configs="C0,C3,full,retrieval", **factors)
    assert [arm.arm.variant for arm in summary.arms] == [
        *("C0", "C0 filled", "C3", "C3 filled", "C3 prompted", "C3 prompted filled", "full", "retrieval")
    ]
    forms = [(request.form.enforced, request.form.fill_slots) for request in model.requests[2:6]]
    assert forms == [(True, False), (True, True), (False, False), (False, True)]
    assert {"C3 filled − C3", "C3 prompted − C3", "full − retrieval"} <= {t.name for t in summary.comparisons}
    assert [verdict.baseline for verdict in summary.c3[:2]] == ["scripted C0", "scripted C0 filled"]


def test_an_arm_that_a_backend_cannot_express_is_marked(experiment):
    refusing = ScriptedModel(InputError("The enum is over the limit."))
    summary = experiment(["none", ModelSpec(model=refusing, efforts="default,high")])
    assert [(arm.responses, arm.missing) for arm in summary.arms] == [(0, 0)] * 3
    assert all(arm.unsupported for arm in summary.arms)
    assert any("The enum is over the limit." in note for note in summary.notes)


def test_a_later_call_adds_arms_models_questions_and_repeats(experiment, questions):
    model, other = ScriptedModel(KICAD), ScriptedModel(KICAD)
    experiment(model, questions=questions[:2])
    experiment(model, configs="C0,C5", repeats=2)
    summary = experiment(ModelSpec(model=other, label="other"), questions=questions[:1])
    assert [(arm.label, arm.responses) for arm in summary.arms] == [
        ("scripted C0", 6),
        ("scripted C5", 6),
        ("other C5", 1),
    ]
    assert (len(model.requests), len({request.seed for request in model.requests})) == (12, 6)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"temperature": 0.5}, "temperature"),
        ({"inventory": Inventory.from_records(["KiCad", "Altium Designer", "LTspice"])}, "the inventory"),
        ({"questions": [Question(id="a", query="Something else?")]}, "question a"),
        ({"models": ModelSpec(model="hf:other", label="scripted")}, "the model scripted"),
    ],
)
def test_changed_inputs_are_refused(experiment, out, change, named):
    experiment(ScriptedModel(KICAD))
    before = (out / "run.json").read_bytes()
    with pytest.raises(InputError, match=named):
        experiment(**{"models": ScriptedModel(KICAD)} | change)
    assert (out / "run.json").read_bytes() == before


def test_new_prompts_are_refused_but_the_run_still_scores(experiment, out, monkeypatch):
    experiment(ScriptedModel(KICAD))
    monkeypatch.setattr(prompts, "_task", lambda form: "Be brief.")
    with pytest.raises(InputError, match="wording of the prompts"):
        experiment(ScriptedModel(KICAD), configs="C0")
    assert score(out).arms[0].responses == 3


def test_corrected_labels_need_no_new_calls(experiment, questions):
    model = ScriptedModel(KICAD)
    assert experiment(model).arms[0].accuracy == 0.5
    relabelled = [question.model_copy(update={"expected": ("KiCad",)}) for question in questions]
    assert (experiment(model, questions=relabelled).arms[0].accuracy, len(model.requests)) == (1, 3)


def test_only_failed_calls_are_made_again(experiment):
    model = ScriptedModel(KICAD, ModelError("Busy."), KICAD)
    first = experiment(model).arms[0]
    assert (first.failed, first.p_any) == (1, 0)
    assert (experiment(model).arms[0].failed, len(model.requests)) == (0, 4)


def test_a_lasting_failure_stops_that_model_alone(experiment, server):
    server.script(error(401, "Bad key."))
    broken = ModelSpec(model="openai:m", base_url=server.url + "/typo", concurrency=1)
    with pytest.warns(ClosedInventoryWarning, match="Stopped asking m"):
        summary = experiment([broken, ScriptedModel(KICAD)], configs="C0,C5")
    assert [(arm.failed, arm.missing) for arm in summary.arms] == [(1, 2), (0, 3), (0, 0), (0, 0)]
    server.script(completion(KICAD))
    mended = experiment(ModelSpec(model="openai:m", base_url=server.url))
    assert [(arm.responses, arm.failed) for arm in mended.arms if arm.model == "m"] == [(3, 0)]


def test_a_full_disk_loses_only_the_call_in_flight(experiment, out, monkeypatch):
    model, append = ScriptedModel(KICAD), RunFolder.append

    def until_full(folder, response):
        append(folder, response)
        if len(model.requests) == 2:
            [path] = (out / "responses").iterdir()
            os.truncate(path, path.stat().st_size - 40)
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(RunFolder, "append", until_full)
        experiment(ModelSpec(model=model, concurrency=1))
    assert (experiment(model).arms[0].responses, len(model.requests)) == (3, 4)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "repeated"), [("SIGKILL", 1), ("SIGINT", 0)])
def test_a_stopped_command_resumes(run, arguments, server, name, repeated):
    def stop(_):
        process.send_signal(getattr(signal, name))
        any(b"Stopping" in line for line in process.stderr)  # Waits for these words, or for its end.
        return completion(KICAD)

    server.script(completion(KICAD), stop, completion(KICAD))
    command = [
        *arguments,
        "--model",
        "openai:m",
        "--base-url",
        server.url,
        "--configs",
        "C5",
        "--concurrency",
        1,
    ]
    # A shell starts background jobs, and so their children, with Ctrl-C ignored.
    start = "import runpy, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    start += "runpy.run_module('grounding', run_name='__main__')"
    argv = [sys.executable, "-c", start, *map(str, command)]
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, bufsize=0) as process:
        assert process.wait(120) == (-9 if repeated else 130)
    assert run(*command, "--json").lines()[0]["responses"] == 3
    assert len(server.requests) == 3 + repeated


def test_a_second_writer_is_refused(experiment, out):
    with RunFolder(out).locked(), pytest.raises(InputError, match="Another command"):
        experiment(ScriptedModel(KICAD))


def test_concurrency_is_reached_and_bounded(experiment):
    barrier, threads = threading.Barrier(3, timeout=30), set()

    def together(_):
        threads.add(threading.get_ident())
        barrier.wait()
        return KICAD

    experiment(ModelSpec(model=ScriptedModel(together), concurrency=3), repeats=3)
    assert len(threads) == 3


def test_the_rate_limit_spaces_calls(experiment):
    times = []
    model = ScriptedModel(lambda _: times.append(time.monotonic()) or KICAD)
    experiment(ModelSpec(model=model, requests_per_minute=120))
    assert max(times) - min(times) > 0.5


def test_the_budget_holds_across_commands(experiment, inventory, questions, out):
    model = ScriptedModel(Reply(text=json.dumps(KICAD), prompt_tokens=10, completion_tokens=100))
    spec = ModelSpec(model=model, input_price=0, output_price=10_000)
    [planned] = estimate(inventory, questions, spec, out=out, configs="C5", embedder=None, max_tokens=100)
    assert (planned.calls, planned.cost, out.exists()) == (3, 3, False)
    for _ in range(2):
        with pytest.warns(ClosedInventoryWarning, match="budget is spent"):
            arm = experiment(spec, budget=2.5, max_tokens=100).arms[0]
        assert (arm.cost, arm.missing, len(model.requests)) == (2, 1, 2)
    assert experiment(spec, budget=3, max_tokens=100).arms[0].missing == 0


def test_max_calls_counts_repairs(experiment):
    model = ScriptedModel(ScriptedModel.picks("RouteWizard"))
    with pytest.warns(ClosedInventoryWarning, match="limit on calls"):
        summary = experiment(ModelSpec(model=model, concurrency=1), configs="full", max_calls=4)
    assert (len(model.requests), summary.arms[0].rejected, summary.arms[0].p_any) == (4, 1, None)


def test_an_agent_is_an_arm(experiment, out):
    def agent(question):
        if "podcasts" in question:
            raise RuntimeError("key sk-secret")
        return "Use KiCad."

    [arm] = experiment(agents={"mine": agent}).arms
    assert (arm.label, arm.accuracy, arm.failed) == ("mine agent", 0.5, 1)
    assert not any(b"sk-secret" in path.read_bytes() for path in out.rglob("*") if path.is_file())


def test_a_run_of_format_1_opens_and_a_newer_one_is_refused(out):
    shutil.copytree(Path(__file__).with_name("run-1"), out)
    assert [(arm.config, arm.hr_fields) for arm in score(out).arms] == [("C3", 0.5), ("retrieval", 0)]
    (out / "run.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="newer release"):
        score(out)
