import csv
import io
import json
import subprocess
import sys
import unicodedata

import openpyxl
import pytest

from inventory import ClosedInventoryWarning, InputError, Inventory, Item, read_questions, read_rows

pytestmark = pytest.mark.filterwarnings("error::inventory.ClosedInventoryWarning")


def delimited(text, delimiter, pad=""):
    out = io.StringIO()
    rows = ([f"{pad}{cell}{pad}" for cell in row] for row in csv.reader(io.StringIO(text)))
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def names(inventory):
    return [item.name for item in inventory]


def test_a_clean_file(tools):
    assert tools.items[0] == Item(
        name="KiCad",
        description="PCB design, with a router",
        category="PCB",
        aliases=("KiCad EDA", "Pcbnew"),
        attributes={"price": 0, "free": True, "platforms": ["Windows", "Linux"]},
    )
    assert names(tools) == ["KiCad", "Café CAD", "Acme, Inc. Sim"]


RESAVED = {
    "semicolons": lambda text: delimited(text, ";"),
    "tabs": lambda text: delimited(text, "\t"),
    "separator hint": lambda text: "sep=;\n" + delimited(text, ";"),
    "title": lambda text: "Tools\nExported,2024\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,,,,,,\n\n"),
    "stray spaces": lambda text: delimited(text, ",", pad=" \xa0"),
    "Tool Name": lambda text: text.replace("name,description", "Tool Name,DESCRIPTION"),
    "PRODUCT": lambda text: text.replace("name,", "PRODUCT,").replace("aliases", "Also known as"),
    "semicolons in lists": lambda text: text.replace("|", "; "),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "trailing commas": lambda text: text.replace("\n", ",,\n"),
    "repeated header": lambda text: text + text.split("\n")[0],
    "code fence": lambda text: f"```csv\n{text}```\n",
    "German": lambda text: (
        delimited(text, ";")
        .replace("1299.5", "1.299,50")
        .replace(".99", ",99")
        .replace(";yes", ";Ja")
        .replace(";no", ";Nein")
    ),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("way", RESAVED)
def test_a_resaved_file_reads_like_the_clean_one(tools, tools_csv, write, way, encoding):
    text = RESAVED[way](tools_csv.read_text(encoding="utf-8"))
    if encoding == "cp1252":
        text = unicodedata.normalize("NFC", text)
    assert Inventory.load(write("again.csv", text, encoding)).items == tools.items


AWKWARD = ["NA", "None", "007", "1.10", "NO", "null", "true", "1e3", "Acme, Inc.", '12" Pro']


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.txt", "\n".join(AWKWARD)),
        ("a.txt", "# Approved\n" + "\n\n".join(f"- {name}" for name in AWKWARD)),
        ("a.csv", "Name\n" + "\n".join(AWKWARD)),
        ("a.csv", "Name;\n" + "".join(f"{name};\n" for name in AWKWARD)),
        ("a.tsv", "name\tprice\n" + "".join(f"{name}\t1\n" for name in AWKWARD)),
        ("a.yaml", "".join(f"- name: {name}\n" for name in AWKWARD)),
        ("a.yaml", "".join(f"{name}:\n" for name in AWKWARD)),
        ("a.json", json.dumps(AWKWARD).replace('"1.10"', "1.10")),
        ("a.jsonl", "\n".join(json.dumps({"name": name}) for name in AWKWARD)),
        ("a.jsonl", "\n".join(map(json.dumps, AWKWARD))),
        ("a.json", "\n".join(json.dumps({"name": name}) for name in AWKWARD)),
        ("a.jsonl", json.dumps({"tools": [{"title": name} for name in AWKWARD]}, indent=1)),
    ],
)
def test_names_stay_as_typed(write, file, text):
    assert names(Inventory.load(write(file, text))) == AWKWARD


def test_a_workbook_reads_like_the_csv(tools, tools_csv, tmp_path):
    rows = list(csv.reader(io.StringIO(tools_csv.read_text(encoding="utf-8"))))
    rows[1][4:6], rows[2][4] = [0, True], 1299.5
    placed = [["Our tools"], [], *([None, *row] for row in rows)]
    path = workbook(tmp_path / "a.xlsx", Notes=[["Ask IT", "first"]], Tools=placed, Empty=[])
    assert Inventory.load(path).items == tools.items


def test_a_workbook_gives_names_as_it_shows_them(tmp_path):
    book = openpyxl.Workbook()
    for row in (["name"], [7], [1.1], [555]):
        book.active.append(row)
    book.active["A2"].number_format, book.active["A3"].number_format = "000", "0.00"
    book.save(tmp_path / "a.xlsx")
    assert names(Inventory.load(tmp_path / "a.xlsx")) == ["007", "1.10", "555"]


def test_a_failed_formula_is_no_name(tmp_path):
    with pytest.raises(InputError, match="row 2: the name is empty"):
        Inventory.load(workbook(tmp_path / "a.xlsx", Tools=[["name", "price"], ["#REF!", 1]]))


def test_several_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Old=[["name"], ["EAGLE"]], New=[["name"], ["KiCad"]])
    with pytest.raises(InputError, match=r"'Old', 'New'.*--sheet"):
        Inventory.load(path)
    with pytest.raises(InputError, match="no sheet 'Newer'"):
        Inventory.load(path, sheet="Newer")
    assert names(Inventory.load(path, sheet="new")) == ["KiCad"]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("a.csv", "label,cost\nKiCad,0\n", "line 1 has no name column among 'label', 'cost'.*--column name="),
        ("a.csv", "KiCad,PCB\nLTspice,Tool\nQucs,Sim\n", "no name column"),
        ("a.csv", "Tool,Product\na,b\n", "could both be the name.*--column"),
        ("a.csv", "Tool name,Product name\na,b\n", "could both be the name"),
        ("a.csv", "name,x,x\na,b,c\n", "two columns are called 'x'"),
        ("a.csv", 'name,description\na,"open\nb,c\nd,"e"\n', "line 2: a quote opens"),
        ("a.csv", 'name,description\na,"open\nb,c\n', "line 2: a quote opens"),
        ("a.csv", "name,description\na," + "x" * 200_000, "line 2: a cell is over"),
        ("a.csv", "name\n" + "x" * 301, "line 2: .*300"),
        ("a.csv", "name;size\na;1.234\n", r"line 2: '1\.234' under 'size' could be.*--decimal"),
        ("a.csv", "name\nПрограмма\n".encode("cp1251"), "line 2.*--encoding"),
        ("a.csv", "name\nŁódź\n".encode("cp1250"), "--encoding"),
        ("a.csv", "name\nCafé\n".encode() + b"Caf\xe9s\n", "line 3.*--encoding"),
        ("a.csv", b"name\na\0b\n", "line 2: a NUL"),
        ("a.csv", "<!DOCTYPE html><p>Sign in", "web page"),
        ("a.xls", b"\xd0\xcf\x11\xe0....", "old or password-protected"),
        ("a.xlsx", b"PK\x03\x04....", "damaged"),
        ("a.json", '[{"name": "a"},\n{]', "not valid JSON.*line 2"),
        ("a.json", '[{"name": "a", "name": "b"}]', "'name' is given twice"),
        ("a.json", '[{"name": ["a"]}]', "record 1: expected text"),
        ("a.json", '[{"name": "a", "description": "\\ud800"}]', "record 1"),
        ("a.json", '{"a": [{"name": "x"}], "b": [{"name": "y"}]}', "several lists: a, b.*--sheet"),
        ("a.json", '{"format_version": 2, "items": []}', "newer release"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.jsonl", '{"name": "a"}\n{"name"\n', "line 2: not valid JSON"),
        ("a.yaml", "- name: a\n b: [", "not valid YAML.*line 2"),
        ("a.yaml", "[" * 100_000, "nest"),
        (
            "a.yaml",
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "expand",
        ),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_gets_its_cause_named(write, file, content, message):
    with pytest.raises(InputError, match=message):
        Inventory.load(write(file, content))


def test_options_settle_what_is_ambiguous(write):
    path = write("a.csv", "Report\nlabel;name;size\nŁódź;z;1.234\n", "cp1250")
    (item,) = Inventory.load(path, columns={"name": "LABEL"}, encoding="cp1250", decimal=",")
    assert (item.name, item.attributes) == ("Łódź", {"name": "z", "size": 1234})
    with pytest.raises(InputError, match="no field 'title'"):
        Inventory.load(path, columns={"title": "label"})


def test_every_bad_row_is_listed_in_one_pass(write):
    text = 'name,aliases,active\nKiCad,"K\nKC",yes\n,x,yes\nKiCad,,\nEAGLE,K,\nQucs,,maybe\nA, Inc,b,yes\n'
    with pytest.raises(InputError) as raised:
        Inventory.load(write("a.csv", text))
    summary, *lines = str(raised.value).splitlines()
    assert "5 problems" in summary
    assert [line.split(":")[0].strip() for line in lines] == [f"line {n}" for n in range(4, 9)]
    assert "twice (line 2)" in lines[1] and "'KiCad' (line 2)" in lines[2]


@pytest.mark.parametrize(
    ("text", "warning", "expected"),
    [
        ("KiCad\nQucs\n", "no known header", ["KiCad", "Qucs"]),
        ("name,price\nKiCad,1\nQucs,2\nTotal,3\n", "line 4 looks like a total", ["KiCad", "Qucs"]),
        ('name,price\nKiCad,"1,299"\n', "read as 1299", ["KiCad"]),
        ("", "no items", []),
    ],
)
def test_a_guess_is_never_silent(write, text, warning, expected):
    with pytest.warns(ClosedInventoryWarning, match=warning):
        assert names(Inventory.load(write("a.csv", text))) == expected


def column(write, header, cells):
    text = f"name\t{header}\n" + "".join(f"item {n}\t{cell}\n" for n, cell in enumerate(cells))
    return [item.attributes.get(header) for item in Inventory.load(write("a.tsv", text))]


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        ("price", ["1,299.50", "3", "n/a", ""], [1299.5, 3, None, None]),
        ("price", ["1.299,50", "1.234", "−2,5"], [1299.5, 1234, -2.5]),
        ("price", ["1\u202f299,50 €", "5 €"], [1299.5, 5]),
        ("price", ["1'299.50", "1,00,000", "２５"], [1299.5, 100000, 25]),
        ("price", ["$5", "5 €"], ["$5", "5 €"]),
        ("lines of code count", ["0.125", "1e3"], [0.125, 1000]),
        ("model", ["007", "12", "13", "14"], ["007", "12", "13", "14"]),
        ("Latest version", ["1.10", "2"], ["1.10", "2"]),
        ("free", ["Oui", "NON", "✓", "-"], [True, False, True, None]),
        ("region", ["NA", "EU"], ["NA", "EU"]),
        ("runs on", ["Linux; macOS", "Windows"], [["Linux", "macOS"], ["Windows"]]),
        ("platforms", ["Linux, macOS", "Web"], [["Linux", "macOS"], ["Web"]]),
        ("vendor", ["Acme, Inc.", "Acme"], ["Acme, Inc.", "Acme"]),
        (
            "notes",
            ["Slow to start on old machines; fine after"],
            ["Slow to start on old machines; fine after"],
        ),
    ],
)
def test_unknown_columns_become_typed_attributes(write, header, cells, values):
    assert repr(column(write, header, cells)) == repr(values)


def test_one_odd_cell_does_not_untype_its_column(write):
    with pytest.warns(ClosedInventoryWarning, match="line 5: 'Ask us' under 'price' stays text"):
        assert column(write, "price", ["1", "2", "3", "Ask us"]) == [1, 2, 3, "Ask us"]


@pytest.mark.parametrize("cells", ["active,yes,no", "Active,1,0", "Retired,,x", "Status,Approved,Retired"])
def test_ways_to_say_inactive(write, cells):
    header, on, off = cells.split(",")
    inventory = Inventory.load(write("a.csv", f"name,{header}\na,{on}\nb,{off}\n"))
    assert [item.active for item in inventory] == [True, False]


def test_yaml_anchors_and_names_as_keys(write):
    path = write("a.yml", "KiCad: &base\n  free: yes\n  country: NO\nQucs:\n  <<: *base\n  price: 1.5\n")
    assert Inventory.load(path).get("Qucs").attributes == {"free": True, "country": "NO", "price": 1.5}


def test_records_may_be_dicts_items_or_names():
    records = ["a", {"Tool Name": "b", "description": float("nan"), "size": "5"}, Item(name="c", id="3")]
    assert Inventory.from_records(records).items == (
        Item(name="a"),
        Item(name="b", attributes={"size": "5"}),
        Item(name="c", id="3"),
    )
    assert len(Inventory.from_records([])) == 0


def test_a_title_never_stands_in_for_a_missing_name():
    with pytest.raises(InputError, match="record 2: the name is empty"):
        Inventory.from_records([{"name": "a", "title": "A"}, {"title": "B"}])


@pytest.mark.parametrize(
    "other", [Item(name="a", id="2"), Item(name="b", aliases=["a"]), Item(name="b", id="a")]
)
def test_the_constructor_refuses_duplicates(other):
    with pytest.raises(InputError, match="'a' is"):
        Inventory([Item(name="a"), other])


def test_names_that_collide_after_normalisation_stay_apart():
    with pytest.warns(ClosedInventoryWarning, match="'goast' and 'go/ast'"):
        inventory = Inventory.from_records(["goast", "go/ast"])
    assert inventory.resolve("go/ast").name == "go/ast"


def test_the_digest_follows_content_only():
    one = Inventory.from_records([{"name": "a", "aliases": "x|y", "p": 5.0, "q": None}, "b"])
    same = [Item(name="b", id="b", active=True), Item(name="a", aliases=["y", "x"], attributes={"p": 5})]
    assert one.digest == Inventory(same).digest
    assert (
        len(
            {each.digest for each in (one, Inventory(same, ignored=["z"]), Inventory(same, fabricated=["z"]))}
        )
        == 3
    )


def test_a_file_can_be_held_to_a_digest(tools, tools_csv):
    assert Inventory.load(tools_csv, version=tools.digest[:8]).digest == tools.digest
    with pytest.raises(InputError, match="has the digest"):
        Inventory.load(tools_csv, version="0" * 12)
    with pytest.raises(InputError, match="only a store"):
        Inventory.load(tools_csv, version=1)


def test_rows_know_their_place(write):
    path = write("review.csv", "Review\n\nMention;Verdict;Count\nKicad;alias|add;3\n")
    (row,) = read_rows(path, {"name": ["mention"], "decision": ["verdict"], "target": []})
    assert (row.place, row.text("name"), row.text("target")) == ("line 4", "Kicad", "")
    assert (row.texts("decision"), row.extra) == (("alias", "add"), {"Count": "3"})


def test_questions_in_json_lines(write):
    lines = [
        {"id": 7, "query": "a", "expected": ["X, Y"], "split": "dev"},
        {"id": "007", "query": "b", "expected": []},
        {"query": "c"},
    ]
    questions = read_questions(write("q.jsonl", "\n".join(map(json.dumps, lines))))
    assert [(q.id, q.query, q.expected) for q in questions] == [
        (7, "a", ("X, Y",)),
        ("007", "b", ()),
        (3, "c", None),
    ]


def test_questions_in_a_spreadsheet_or_list(write):
    questions = read_questions(write("q.csv", "Question;Expected;Topic\nWhich, then?;A|B;PCB\nLunch?;;\n"))
    assert [(q.id, q.expected, q.category) for q in questions] == [(1, ("A", "B"), "PCB"), (2, (), "")]
    questions = read_questions(write("q.txt", "Which, then?\nLunch, now?\n"))
    assert [(q.query, q.expected) for q in questions] == [("Which, then?", None), ("Lunch, now?", None)]


def test_bad_questions_are_listed_together(write):
    with pytest.raises(InputError, match=r"(?s)line 3: the query is empty.*line 4: the id '1' is taken"):
        read_questions(write("q.csv", "id,query\n1,a\n2,\n1,b\n"))


def test_reading_a_csv_loads_no_heavy_library(tools_csv):
    code = "import sys, inventory; inventory.Inventory.load(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tools_csv], text=True).split()
    assert not {"sqlalchemy", "openpyxl", "yaml", "wordfreq"}.intersection(loaded)
