import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from grounding import InputError, Inventory
from grounding.logs import Answer, audit_logs, workers

FIXTURE = Path(__file__).parent / "fixtures" / "run-1.sql"
KILLED = """
import os, signal
from grounding import Inventory
from grounding.logs import audit_logs, read_answers, runs
runs._SECONDS_BETWEEN_SAVES = 0
def die(entry):
    if entry.id == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    runs._SECONDS_BETWEEN_SAVES = 99 if entry.id == "two" else 0
inventory = Inventory.load("tools.csv")
audit_logs(read_answers("log.jsonl"), inventory, run="run.db", patterns=r"(?i)\\bZX-\\d+", on_entry=die)
"""


@pytest.fixture
def searched(monkeypatch):
    """The ids of the answers that the detector reads."""
    ids, find = [], workers.Finder.__call__
    monkeypatch.setattr(
        workers.Finder, "__call__", lambda self, each: ids.append(each.id) or find(self, each)
    )
    return ids


def add_tool(name):
    with Path("tools.csv").open("a") as file:
        file.write(f"{name},,,,yes\n")


def execute(script):
    with closing(sqlite3.connect("run.db")) as database:
        database.executescript(script)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_audit_resumes(audit, log, searched):
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -9
    assert "unfinished" in audit("--run", "run.db").err
    resumed = audit(log, "--run", "run.db", "--json")
    assert searched == [3, 4]
    fresh = audit(log, "--json")
    assert (resumed.out, resumed.err, resumed.status) == (fresh.out, fresh.err, 1)


def test_a_log_that_grew_is_read_from_where_it_ended(audit, write_log, answers, searched):
    audit(write_log(answers[:3]), "--run", "run.db")
    assert len(audit(write_log(answers), "--run", "run.db", "--json").lines()) == 4
    assert searched == [1, "two", 3, 4]


def test_names_are_judged_again_without_the_logs(audit, log, searched):
    assert audit(log, "--run", "run.db", "--ignore", "ZX-300").status == 1
    add_tool("ZX-100")
    fresh = audit(log, "--json", "--by", "model")
    searched.clear()
    assert "only judged again" in audit(log, "--run", "run.db").err
    Path(log).unlink()
    again = audit("--run", "run.db", "--json", "--by", "model")
    assert (again.out, again.err) == (fresh.out, fresh.err) and "ZX-300" in again.out
    assert audit("--run", "run.db", "--ignore", "ZX-300").status == 0
    assert not searched


def test_broken_lines_are_remembered(audit, write_log, answers):
    audit(write_log([answers[0], "{oops"]), "--run", "run.db")
    again = audit("--run", "run.db")
    assert again.status == 2 and "line 2" in again.err


def test_changes_are_never_mixed_in(audit, log, write_log, answers):
    def refusal(*args):
        result = audit("--run", "run.db", "--json", *args)
        assert (result.status, result.out, Path("run.db").read_bytes()) == (2, "", stored)
        return result.err

    audit(log, "--run", "run.db")
    stored = Path("run.db").read_bytes()
    assert "patterns" in refusal(log, "--pattern", "x")
    assert "report confidence" in refusal("--report-confidence", 0.123)
    assert "not 'team'" in refusal("--by", "team")
    assert "end sooner" in refusal(write_log(answers[:2]))
    assert "line 2" in refusal(write_log([answers[0], answers[1] | {"text": "Use LTspice."}, *answers[2:]]))
    add_tool("ZX-100")
    assert "inventory has changed" in refusal(write_log([*answers, answers[0]]))


def test_a_run_keeps_no_field_unasked(audit, write_log):
    audit(
        write_log([{"text": "Use KiCad.", "key": "sk-secret", "team": "blue"}]),
        "--run",
        "run.db",
        "--by",
        "team",
    )
    assert b"sk-secret" not in Path("run.db").read_bytes()
    assert "blue" in audit("--run", "run.db", "--by", "team").out


def test_two_audits_cannot_share_a_run():
    def audit(**options):
        audit_logs([Answer(1, "Use KiCad.")], Inventory.load("tools.csv"), run="run.db", **options)

    with pytest.raises(InputError, match="Another audit"):
        audit(on_entry=lambda _: audit())


def test_other_files_are_not_taken_for_a_run(audit, log):
    execute("CREATE TABLE mine (x)")
    for name in ("run.db", "tools.csv"):
        before = Path(name).read_bytes()
        assert audit(log, "--run", name).status == 2 and Path(name).read_bytes() == before


def test_a_run_of_format_1_opens(audit):
    execute(FIXTURE.read_text("utf-8"))
    result = audit("--run", "run.db", "--json", "--by", "model", "--report", "r.html")
    assert [(line["id"], line["passed"]) for line in result.lines()] == [(1, True), ("two", False), (3, True)]
    assert "line 4" in result.err and "Use <mark>ZX-100</mark> or KiCad" in Path("r.html").read_text("utf-8")
    execute("UPDATE audit_run SET format_version = 2")
    assert "later release" in audit("--run", "run.db").err
