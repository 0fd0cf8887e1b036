import pytest

from inventory import Inventory, Item, check_inventory

pytestmark = pytest.mark.filterwarnings("ignore:Only exact spelling")


def problems(kind, *records):
    return [each for each in check_inventory(Inventory.from_records(records)) if each.kind == kind]


def test_a_sound_inventory_has_no_problems():
    assert check_inventory(Inventory([Item(name="KiCad", description="PCB design")])) == []


@pytest.mark.parametrize(
    ("kind", "records", "expected"),
    [
        ("empty", [Item(name="a", active=False)], [()]),
        (
            "missing_description",
            ["a", Item(name="b", description="B."), Item(name="c", active=False)],
            [("a",), ("b",)],
        ),
        ("collision", ["goast", "go/ast", "C", "C++"], [("goast", "go/ast")]),
        (
            "near_collision",
            ["Monocle", "Monokle", "Falco", "Falcon"],
            [("Falco", "Falcon"), ("Monocle", "Monokle")],
        ),
        (
            "near_collision",
            ["Grafana", "Grafnaa", "Model 100", "Model 200", "Go", "Io"],
            [("Grafana", "Grafnaa")],
        ),
        (
            "plain_word",
            ["Black", "Ngspice", "GitHub", Item(name="Qucs", aliases=["flow"])],
            [("Black",), ("Qucs",)],
        ),
        ("enum_refused", ['12" Pro', "a\\b", "Łódź", "C++"], [('12" Pro',), ("a\\b",)]),
        ("bad_replacement", [Item(name="a", active=False, replacement="gone")], [("a",)]),
        ("likely_duplicate", ["Apache Spark", "Spark"], [("Spark", "Apache Spark")]),
        ("likely_duplicate", ["WEBENCH (TI)", "TI WEBENCH"], [("TI WEBENCH", "WEBENCH (TI)")]),
    ],
)
def test_each_kind_of_problem(kind, records, expected):
    assert [each.names for each in problems(kind, *records)] == expected


@pytest.mark.parametrize(
    ("records", "aliases"),
    [
        (["Apache Spark"], ["Spark"]),
        (["WEBENCH (TI)"], ["WEBENCH", "TI WEBENCH"]),
        (["Acme Field Solver (FS)"], ["Acme Field Solver", "FS"]),
        (["Fusion (formerly EAGLE)"], ["Fusion", "EAGLE"]),
        (["Ngspice (Beta)"], ["Ngspice"]),
        (["Google Maps", "Microsoft Visio"], ["Visio"]),
        ([Item(name="Apache Spark", aliases=["spark"])], []),
        (["Apache Ant", "GNU Ant"], []),
    ],
)
def test_proposed_aliases(records, aliases):
    assert [each.alias for each in problems("likely_alias", *records)] == aliases
