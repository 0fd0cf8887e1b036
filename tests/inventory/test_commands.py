import shlex

import pytest

from grounding.cli.inventory import command


@pytest.fixture
def on_store(run, store, db):
    return lambda *args: run("inventory", args[0], "--inventory", db, *args[1:])


@pytest.mark.parametrize("name", command.commands)
def test_help_has_an_example_and_json(run, name):
    result = run("inventory", name, "--help")
    assert (
        result.status == 0
        and "--json" in result.out
        and f"grounding inventory {name}" in result.out.split("Example")[1]
    )


def test_import_then_list(run, tools_csv, db):
    imported = run("inventory", "import", tools_csv, "--db", f"sqlite:///{db}")
    assert imported.status == 0 and "+ KiCad" in imported.out and "3 added" in imported.out
    listed = run("inventory", "list", "--inventory", db, "--json").lines()
    assert listed == run("inventory", "list", "--inventory", tools_csv, "--json").lines()
    assert listed[0]["aliases"] == ["KiCad EDA", "Pcbnew"] and listed[0]["category"] == "PCB"


def test_a_bad_file_imports_nothing(run, write, db):
    result = run("inventory", "import", write("a.csv", "name,price\na,1\n,2\na,3\n"), "--db", db)
    assert (result.status, result.out, db.exists()) == (2, "", False)
    assert "line 3" in result.err and "line 4" in result.err


def test_removal_asks_for_a_flag(on_store, write):
    shorter = write("a.txt", "KiCad\n")
    preview = on_store("import", shorter, "--dry-run")
    assert "- Café CAD" in preview.out and "nothing was saved" in preview.out and "--missing" in preview.err
    assert on_store("import", shorter).status == 2
    (done,) = on_store("import", shorter, "--missing", "remove", "--json").lines()
    assert (done["removed"], done["version"]) == (["Café CAD", "Acme, Inc. Sim"], 2)


def test_the_life_of_an_item(on_store, store):
    for line in (
        "add Qucs --description Sim --alias Q --set free=yes --set price=1.5 --set os=a|b --set code=007",
        "edit Qucs --name Qucs-S --set price= --version 24",
        "alias Qucs-S 'Qucs Spice'",
        "unalias Qucs-S Q",
        "retire Qucs --reason Unmaintained --replacement KiCad",
        "mark RouteWizard fabricated",
    ):
        assert on_store(*shlex.split(line)).status == 0
    (item,) = on_store("show", "qucs spice", "--json").lines()
    assert (item["id"], item["name"], item["aliases"]) == ("Qucs", "Qucs-S", ["Qucs", "Qucs Spice"])
    assert (item["attributes"], item["versions"]) == ({"free": True, "os": ["a", "b"], "code": "007"}, ["24"])
    assert "Qucs-S (retired)" in on_store("list").out
    assert "restored" in on_store("restore", "Qucs").out
    assert [each["number"] for each in on_store("versions", "--json").lines()] == list(range(1, 9))
    assert "retire Qucs" in on_store("versions").out
    assert 'name "Qucs" -> "Qucs-S"' in on_store("diff", "2", "3").out
    assert len(on_store("list", "--at", "1", "--json").lines()) == 3
    assert store.load().fabricated == {"RouteWizard"}


def test_editing_a_plain_file_says_to_import_it(run, tools_csv):
    before = tools_csv.read_bytes()
    result = run("inventory", "add", "Qucs", "--inventory", tools_csv)
    assert result.status == 2 and "grounding inventory import" in result.err
    assert tools_csv.read_bytes() == before


def test_export_overwrites_only_when_asked(on_store, tools_csv, tools):
    assert on_store("export", tools_csv).status == 2
    assert on_store("export", tools_csv, "--overwrite", "--json").lines()[0]["digest"] == tools.digest


def test_the_fixes_that_check_prints_work(run, write, db, monkeypatch):
    monkeypatch.setenv("GROUNDING_INVENTORY", str(db))
    names = ["Apache Spark", '12" Pro', "goast", "go/ast", "-fast\\path"]
    run("inventory", "import", write("a.tsv", "name\tdescription\n" + "".join(f"{n}\tx\n" for n in names)))
    found = run("inventory", "check", "--json")
    assert found.status == 1 and len(found.lines()) == 4
    assert "Likely aliases (1)" in run("inventory", "check").out
    assert len(run("inventory", "versions", "--json").lines()) == 1
    for problem in found.lines():
        assert run(*shlex.split(problem["fix"].partition("grounding ")[2])).status == 0
    assert [each["kind"] for each in run("inventory", "check", "--json").lines()] == ["plain_word"]


def test_reading_options_and_the_example(run, write):
    path = write("a.csv", "label,cost\n[bold]\x1b[31mRed,1\n")
    assert (
        "[bold]\\u001b[31mRed" in run("inventory", "list", "--inventory", path, "--column", "name=label").out
    )
    assert run("inventory", "list", "--inventory", path, "--column", "label").status == 2
    assert "name: KiCad" in run("inventory", "show", "kicad", "--inventory", "example").out
