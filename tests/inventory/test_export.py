import csv
import random

import openpyxl
import pytest

from inventory import ClosedInventoryWarning, InputError, Inventory, Item

FORMATS = ["csv", "tsv", "xlsx", "json", "jsonl", "yaml"]
TEXTS = [
    "=1+1",
    "+x",
    "-y",
    "@z",
    "'=a",
    "007",
    "1.10",
    "1e3",
    "NO",
    "yes",
    "null",
    "n/a",
    "a|b",
    "a; b",
    "a, b",
]
TEXTS += ['12" Pro', '"q"', "a\\b", "Łódź", "立创EDA", "[1]", "#N/A", "1,234", "2024-01-02", "name", "Total"]
VALUES = [
    *TEXTS,
    "two\nlines",
    0,
    -5,
    1.234,
    1e-7,
    10**17,
    True,
    False,
    [],
    ["a"],
    ["a", "b"],
    [1, None],
    {"k": "1"},
]


def awkward_inventory(seed):
    pick = random.Random(seed)
    names = pick.sample(TEXTS, 12)
    keys = ["price", "title", "name", "=key", "version", "status", "tags", "Price"]
    return Inventory(
        Item(
            id=pick.choice(["", f"00{n}"]) if name != "007" else "x",
            name=name,
            aliases=[names.pop() for _ in range(pick.randrange(3))],
            category=pick.choice(["", *TEXTS]),
            description=pick.choice(["", "two\nlines", *TEXTS]),
            attributes={key: pick.choice(VALUES) for key in pick.sample(keys, 3)},
            versions=pick.choice([(), ("1.10",), ("8", "9")]),
            active=pick.random() < 0.7,
            retired_reason=pick.choice(["", *TEXTS]),
        )
        for n, name in enumerate([names.pop() for _ in range(4)])
    )


@pytest.mark.filterwarnings("ignore:Only exact spelling")
@pytest.mark.parametrize("suffix", FORMATS)
def test_export_round_trips(tmp_path, suffix):
    for seed in range(60):
        inventory = awkward_inventory(seed)
        inventory.export(tmp_path / f"out.{suffix}")
        assert Inventory.load(tmp_path / f"out.{suffix}").items == inventory.items, seed


def test_ordinary_attributes_get_their_own_columns(tools, tmp_path):
    tools.export(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()[:2] == [
        "name,description,category,aliases,active,price,free,platforms",
        'KiCad,"PCB design, with a router",PCB,KiCad EDA|Pcbnew,yes,0,yes,Windows|Linux',
    ]


def test_no_cell_can_run_as_a_formula(tmp_path):
    inventory = Inventory.from_records(
        [{"name": "=A1", "description": "\t+cmd", "aliases": ["@SUM(A1)"], "category": "-1+2", "=key": "=2"}]
    )
    inventory.export(tmp_path / "out.csv")
    inventory.export(tmp_path / "out.xlsx")
    rows = csv.reader((tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [cell for row in rows for cell in row if cell.startswith(tuple("=+-@\t"))] == []
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert {cell.data_type for row in sheet for cell in row} == {"s"}


def test_marks_survive_documents_and_other_formats_warn(tools, tmp_path):
    marked = Inventory(tools, ignored=["null", "007"], fabricated=["Route|Wizard"])
    for suffix in ("json", "yaml"):
        marked.export(tmp_path / f"out.{suffix}")
        assert Inventory.load(tmp_path / f"out.{suffix}").digest == marked.digest
    with pytest.warns(ClosedInventoryWarning, match="leaves out the ignored"):
        marked.export(tmp_path / "out.csv")


@pytest.mark.parametrize("description", ["x" * 40_000, "bell\x07"], ids=["long", "control"])
def test_an_inexact_export_leaves_the_old_file(write, description):
    path = write("out.xlsx", "precious")
    with pytest.raises(InputError, match=r"\.json"):
        Inventory([Item(name="a", description=description)]).export(path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["precious"]
