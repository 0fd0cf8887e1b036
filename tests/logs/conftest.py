import json
from pathlib import Path

import pytest

TOOLS = """name,aliases,description,licence,active
KiCad,KiCad EDA,PCB design suite,open-source,yes
LTspice,,Circuit simulator,freeware,yes
Protel,,Old PCB editor,proprietary,no
"""
# Unlisted names are found by pattern, so that these tests do not depend on the detector's training.
ANSWERS = [
    {"id": 1, "model": "a", "text": "Use KiCad."},
    {"id": "two", "model": "a", "text": "Use ZX-100 or KiCad. I recommend zx-100."},
    {"id": 3, "model": "b", "text": "We don't carry ZX-200."},
    {"id": 4, "model": "b", "text": "Use ZX-100 or ZX-300."},
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tools.csv").write_text(TOOLS)


@pytest.fixture
def write_log():
    def write(records, name="log.jsonl"):
        lines = (record if isinstance(record, str) else json.dumps(record) for record in records)
        Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return name

    return write


@pytest.fixture
def answers():
    return list(ANSWERS)


@pytest.fixture
def log(write_log, answers):
    return write_log(answers)


@pytest.fixture
def audit(run):
    def audit(*args, inventory="tools.csv"):
        return run("audit", "--inventory", inventory, "--pattern", r"(?i)\bZX-\d+", *args)

    return audit
