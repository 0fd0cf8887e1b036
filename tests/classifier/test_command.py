import csv
import json
import sys
from dataclasses import asdict
from xml.etree import ElementTree

import pytest
from openpyxl import Workbook

from grounding.checks.classifier import Classifier, Example, read_examples
from tests.classifier.answers import INVENTORY, pairs


def written(path, examples):
    path.write_text("\n".join(json.dumps(asdict(example)) for example in examples))
    return path


def test_train_then_evaluate_on_new_answers(run, labelled, classifier, tmp_path):
    INVENTORY.export(tools := tmp_path / "tools.csv")
    done = run(
        "classifier", "train", labelled, "--inventory", tools, "--out", out := tmp_path / "c.json", "--json"
    )
    assert done.lines() == [{"domain": "", "answers": 80, "hallucinated": 40, "calibration": "global"}]
    assert Classifier.load(out).digest == classifier.digest
    new = written(tmp_path / "new.jsonl", pairs(20, seed=1))
    (pooled,) = run("classifier", "evaluate", new, "--classifier", out, "--json").lines()
    assert (pooled["domain"], pooled["answers"]) == (None, 40)
    assert pooled["auroc"] > 0.95 > pooled["length_auroc"]


def test_cross_validation_shows_each_domain_as_text(run, tmp_path):
    files = (
        written(tmp_path / "a.jsonl", pairs(35, "pcb")),
        written(tmp_path / "b.jsonl", pairs(5, "<b>&\x1b[2J")),
    )
    done = run("classifier", "evaluate", *files, "--diagram", tmp_path / "d.svg")
    assert done.status == 0
    assert all(part in done.out for part in ("Length alone", "pcb", "All answers", "Were sound", "###"))
    assert "\x1b" not in done.out + done.err
    assert done.err.count("global calibration stood in") == 1
    svg = ElementTree.parse(tmp_path / "d.svg")
    assert {"pcb", "<b>&\ufffd[2J", "All answers"} <= {text.text for text in svg.findall(".//{*}text")}
    assert len(svg.findall(".//{*}circle")) == done.out.count("|")


def test_spreadsheets_and_other_headers(tmp_path):
    table = [["Prompt", "Response", "Wrong", "Pair"], ["Why?", "So, yes.", True, 1], ["Why?", "No.", "no", 1]]
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(table)
    book = Workbook()
    for row in table:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    expected = [
        Example(text, label, question="Why?", group="1")
        for text, label in [("So, yes.", True), ("No.", False)]
    ]
    for name in ("a.csv", "a.xlsx"):
        assert read_examples(tmp_path / name, columns={"hallucinated": "Wrong"}) == expected


def test_a_given_context_wins_over_the_inventory(tmp_path):
    given = [
        {"text": "Try SwitcherCAD.", "hallucinated": 0, "context": each}
        for each in ("Mine", ["A; B", "C"], None)
    ]
    (tmp_path / "a.json").write_text(json.dumps(given))
    contexts = [example.context for example in read_examples(tmp_path / "a.json", INVENTORY)]
    assert contexts == ["Mine", "A; B\nC", "LTspice, SwitcherCAD: Simulates analogue circuits quickly."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("answer,label\nHi,1\n", "--column hallucinated=HEADER"),
        ("answer,hallucinated\nHi,true\nHo,maybe\n", "line 3: 'hallucinated' is 'maybe'"),
        ("answer,hallucinated\n,true\n", "the answer is empty"),
        ("answer,hallucinated\n", "holds no answers"),
        ("answer,hallucinated\nHi,true\nHo,false\n", "at least 10 groups"),
    ],
)
def test_bad_answers_are_refused(run, tmp_path, content, message):
    (tmp_path / "a.csv").write_text(content)
    done = run("classifier", "train", tmp_path / "a.csv", "--out", tmp_path / "c.json")
    assert (done.status, message in done.err, (tmp_path / "c.json").exists()) == (2, True, False)


def test_another_kind_of_file_is_not_overwritten(run, labelled, tmp_path):
    (tmp_path / "tools.json").write_text('["KiCad"]')
    done = run("classifier", "train", labelled, "--out", tmp_path / "tools.json")
    assert (done.status, (tmp_path / "tools.json").read_text()) == (2, '["KiCad"]')


def test_a_missing_extra_is_named(run, labelled, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    done = run("classifier", "train", labelled, "--out", tmp_path / "c.json")
    assert (done.status, "`classifier` extra" in done.err) == (2, True)
