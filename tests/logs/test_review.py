import csv
from pathlib import Path

import openpyxl
import pytest

from grounding import Inventory, Store

DECISIONS = {"ZX-100": "Alias of ZX-300", "ZX-200": "ignore", "ZX-300": "add"}


@pytest.fixture
def store():
    store = Store("tools.db")
    store.import_inventory(Inventory.load("tools.csv"))
    return store


def decide(path, decisions):
    if path.endswith(".xlsx"):
        book = openpyxl.load_workbook(path)
        for name, decision, *_ in book.active.iter_rows(min_row=2):
            decision.value = decisions.get(name.value)
        book.save(path)
        return
    header, *rows = csv.reader(Path(path).read_text("utf-8-sig").splitlines())
    with Path(path).open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [header, *([r[0], decisions.get(r[0]), *r[2:]] for r in rows)]
        )


def sheet_of(*rows):
    Path("sheet.csv").write_text("\n".join(["name,decision,alias_of,description", *rows]))
    return "sheet.csv"


@pytest.mark.parametrize("sheet", ["sheet.csv", "sheet.xlsx"])
def test_the_loop(run, audit, log, store, sheet):
    assert audit(log, "--review", sheet, "--run", "run.db", inventory="tools.db").status == 1
    decide(sheet, DECISIONS)
    assert "holds decisions" in audit(log, "--review", sheet, inventory="tools.db").err
    preview = run("review", sheet, "--inventory", "tools.db", "--dry-run")
    assert "+ ZX-300" in preview.out and "ZX-200: ignored" in preview.out and len(store.versions()) == 1
    assert run("review", sheet, "--inventory", "tools.db").status == 0
    assert "No changes" in run("review", sheet, "--inventory", "tools.db").out
    assert len(store.versions()) == 2 and store.load().resolve("ZX-100").name == "ZX-300"
    for source in ([log], ["--run", "run.db"]):
        result = audit(*source, "--review", sheet, inventory="tools.db")
        assert result.status == 0 and "HR: 0.0%" in result.out


def test_a_fabricated_name_fails_from_then_on(run, write_log, store):
    run("review", sheet_of("blorptastic,fabricated", "Later,"), "--inventory", "tools.db")
    (line,) = run(
        "audit", "--inventory", "tools.db", "--json", write_log([{"text": "So blorptastic."}])
    ).lines()
    assert not line["passed"] and line["mentions"][0]["existence"] == "fabricated"


def test_every_bad_row_is_listed_and_nothing_is_saved(run, store):
    rows = [
        "Good,add",
        "A,maybe",
        "B,alias of",
        "C,alias,KiCadd",
        "kicad,ignore",
        "good,ignore",
        "D,add,KiCad",
        "E,,KiCad",
        ",add",
    ]
    result = run("review", sheet_of(*rows), "--inventory", "tools.db")
    assert result.status == 2 and len(store.versions()) == 1
    assert [line.split(":")[0].strip() for line in result.err.splitlines()[1:]] == [
        f"line {n}" for n in range(3, 11)
    ]
    assert "Did you mean 'KiCad'" in result.err


def test_an_inventory_that_is_a_file(run, audit, log):
    def review(*flags):
        return run("review", sheet, "--inventory", "tools.csv", *flags)

    before = Path("tools.csv").read_text()
    sheet = sheet_of("ZX-100,add,,A router", "ZX-300,alias of,KiCad", "ZX-200,ignore")
    assert "+ ZX-100" in review("--dry-run").out
    assert "--out" in review().err
    assert "--out tools.yaml" in review("--out", "tools.csv").err
    assert review("--out", "tools.yaml").status == 0 and Path("tools.csv").read_text() == before
    assert audit(log, inventory="tools.yaml").status == 0
    sheet = sheet_of("ZX-100,add,,A router")
    assert review("--out", "tools.csv").status == 0
    assert Inventory.load("tools.csv").resolve("ZX-100").description == "A router"


@pytest.mark.parametrize("sheet", ["sheet.csv", "sheet.xlsx"])
def test_names_stay_text_there_and_back(run, audit, write_log, store, sheet):
    audit(write_log([{"text": "Use =zx(1)\x07."}]), "--pattern", r"=zx\(1\)", "--review", sheet)
    if sheet.endswith(".xlsx"):
        assert openpyxl.load_workbook(sheet).active["A2"].data_type == "s"
        decide(sheet, {"=zx(1)": "add"})
    else:
        decide(sheet, {"'=zx(1)": "add"})
    assert run("review", sheet, "--inventory", "tools.db", "--json").lines()[0]["added"] == ["=zx(1)"]


def test_another_table_is_neither_applied_nor_replaced(run, audit, log, store):
    assert "no decision column" in run("review", "tools.csv", "--inventory", "tools.db").err
    assert "not a review sheet" in audit(log, "--review", "tools.csv", inventory="tools.db").err
