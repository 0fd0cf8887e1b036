import json
import sys

import pytest

from ablations import ModelSpec
from grounding import Question, ScriptedModel
from tests.fake_server import FakeServer, completion, error

KICAD = completion(ScriptedModel.picks("KiCad"), usage={"prompt_tokens": 100, "completion_tokens": 10})


@pytest.fixture
def remote(arguments, server):
    server.script(KICAD)
    return [*arguments, "--model", "openai:m", "--base-url", server.url, "--configs", "C0,C3,C5"]


def test_the_fixed_interface(run, remote, out):
    done = run(*remote)
    arms = json.loads((out / "summary.json").read_text())["arms"]
    assert [[arm[key] for key in ("config", "responses", "hr", "p_any")] for arm in arms] == [
        [config, 3, 0, 0] for config in ("C0", "C3", "C5")
    ]
    assert (done.status, (out / "report.html").is_file()) == (0, True)
    assert "too few questions to tell" in done.out
    assert "m: 9 calls, about" in done.err


def test_a_model_may_name_its_own_server(run, arguments, server):
    server.script(KICAD)
    done = run(*arguments, "--model", f"openai:m@{server.url}", "--configs", "C5", "--json")
    assert [(arm["model"], arm["responses"], arm["failed"]) for arm in done.lines()] == [("m", 3, 0)]
    assert {request["model"] for request in server.requests} == {"m"}


def test_a_dry_run_and_a_declined_prompt_call_nothing(run, remote, server, out, monkeypatch):
    assert "costing about" in run(*remote, "--dry-run", "--input-price", 1, "--output-price", 2).out
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("click.termui.visible_prompt_func", lambda _: "n")
    assert (run(*remote).status, server.requests, out.exists()) == (130, [], False)


def test_a_design_file_spans_providers(run, arguments, server, tmp_path, out, monkeypatch):
    monkeypatch.setenv("SECOND_KEY", "sk-very-secret")
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_agent.py").write_text("def answer(question):\n    return 'Use KiCad.'\n")
    with FakeServer() as second:
        server.script(KICAD)
        second.script(KICAD)
        (tmp_path / "design.toml").write_text(f"""
            inventory = "tools.csv"
            queries = "questions.jsonl"
            out = "run"
            embedder = "none"
            configs = ["C2", "C5"]
            repeats = 5
            agents = {{ mine = "own_agent:answer" }}
            [[models]]
            model = "openai:first"
            base_url = "{server.url}"
            input_price = 1000
            output_price = 10000
            [[models]]
            model = "openai:second"
            base_url = "{second.url}"
            key_variable = "SECOND_KEY"
            efforts = ["low", "high"]
        """)
        done = run("ablate", "--design", tmp_path / "design.toml", "--repeats", 1, "--json")
    arms = {arm["label"]: arm for arm in done.lines()}
    assert (len(arms), arms["first C5"]["cost"], arms["mine agent"]["responses"]) == (7, 0.6, 3)
    assert sorted(request["reasoning_effort"] for request in second.requests) == ["high"] * 6 + ["low"] * 6
    assert "only prompted, not enforced, in C2" in done.err
    assert not any(b"sk-very-secret" in path.read_bytes() for path in out.rglob("*") if path.is_file())


def test_each_server_gets_only_its_own_key(experiment, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-default")
    monkeypatch.setenv("SECOND_KEY", "sk-second")
    seen = set()

    class Listening(server.RequestHandlerClass):
        def do_POST(self):
            seen.add((self.path.split("/")[2], self.headers["Authorization"]))
            super().do_POST()

    server.RequestHandlerClass = Listening
    server.script(KICAD)
    first = ModelSpec(model="openai:a", base_url=f"{server.url}/first")
    experiment(
        [first, ModelSpec(model="openai:b", base_url=f"{server.url}/second", key_variable="SECOND_KEY")]
    )
    assert seen == {("first", "Bearer not-needed"), ("second", "Bearer sk-second")}


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (["--configs", "C9"], "unknown arm 'C9'"),
        (["--repeats", 0], "repeats"),
        (["--slots", "full"], "'optional' or 'filled'"),
        (["--budget", 1], "needs the prices"),
        (["--key-variable", "NO_SUCH_KEY"], "is not set"),
        (["--model", "openai:m"], "Two models"),
        (["--agent", "no_such_module:f"], "Cannot import"),
        (["--require", "hr<5"], "is a fraction"),
        (["--require", "speed<5"], "Unknown figure"),
        (["--design", __file__], "not TOML"),
    ],
)
def test_bad_input_is_refused_before_any_call(run, remote, server, extra, message):
    done = run(*remote, *extra)
    assert (done.status, server.requests) == (2, [])
    assert message in done.err


def test_failed_calls_give_status_3(run, remote, server):
    server.script(error(401, "Bad key."))
    done = run(*remote)
    assert (done.status, done.out.splitlines()[0]) == (3, "No response can be scored.")


@pytest.mark.parametrize(
    ("condition", "status"),
    [("hr<=0", 0), ("c5:accuracy>=50%", 0), ("C5:accuracy>0.5", 1), ("full:hr<=1", 1), ("consistency>=0", 1)],
)
def test_thresholds(run, recorded, out, condition, status):
    recorded(*({"id": id, "config": "C5", "text": "Use KiCad."} for id in "ab"))
    assert run("runs", "score", out, "--require", condition).status == status


def test_comparing_runs(run, recorded, tmp_path):
    asked = [Question(id=number, query="What should I use?", expected=("KiCad",)) for number in range(20)]
    for name, bad, size in (("good", 0, 20), ("slip", 2, 20), ("bad", 12, 20), ("short", 0, 15)):
        texts = (json.dumps({"name": "RouteWizard" if number < bad else "KiCad"}) for number in range(size))
        recorded(
            *({"id": id, "model": name, "text": text} for id, text in enumerate(texts)),
            name=name,
            questions=asked,
        )

    def compare(old, new, *extra):
        return run("runs", "compare", tmp_path / old, tmp_path / new, *extra)

    assert [compare("good", new).status for new in ("good", "slip", "bad", "short", "absent")] == [
        0,
        0,
        1,
        1,
        2,
    ]
    assert (compare("bad", "good").status, compare("good", "slip", "--tolerance", 0.05).status) == (0, 1)
    assert "hr is worse by 60.0 points" in compare("good", "bad").err


def test_importing_a_spreadsheet(run, tmp_path, out):
    (tmp_path / "answers.csv").write_text("Question ID,Arm,Answer\nq01,C0,Use LTspice.\n")
    sources = ["--inventory", "example", "--queries", "example"]
    [arm] = run("runs", "import", tmp_path / "answers.csv", *sources, "--out", out, "--json").lines()
    assert (arm["label"], arm["accuracy"]) == ("imported C0", 1)
