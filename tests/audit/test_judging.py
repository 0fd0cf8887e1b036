import json

import pytest

from grounding import Auditor, ClosedInventoryWarning, InputError, Inventory, ModelError, Rates, ScriptedModel
from grounding.audit import model_extractor

RECORDS = [
    {"name": "KiCad", "description": "Lays out boards, and imports OrCAD projects.", "free": True},
    {"name": "AutoCAD", "free": False},
    {"name": "Eagle", "free": False},
    {"name": "Protel", "active": False, "retired_reason": "unsupported", "replacement": "KiCad"},
    {"name": "Octave", "versions": ["8", "9.1"]},
    {"name": "Altium Designer", "aliases": ["AltDes"]},
    *[
        "C",
        "C++",
        "Java",
        "iPhone 15",
        "search",
        "Now",
        "Qucs",
        "Qucs-S",
        ".NET",
        "立创EDA",
        '12" Pro',
        "Łódź",
    ],
]


@pytest.fixture(scope="module")
def inventory():
    return Inventory.from_records(RECORDS)


@pytest.fixture(scope="module")
def auditor(inventory):
    return Auditor(inventory)


def found(auditor, text, **options):
    mentions = auditor.audit(text, **options).mentions
    assert all(text[mention.start : mention.end] == mention.text for mention in mentions)
    return [(mention.item or mention.name, mention.status) for mention in mentions]


@pytest.mark.parametrize(
    ("name", "item"),
    [
        ("KiCAD 8", "KiCad"), ("kicad v8.0.1", "KiCad"), ("Ki Cad™", "KiCad"), ("altdes", "Altium Designer"),
        ("c++", "C++"), ("C#", None), ("JavaScript", None), ("AutoCAD LT", None), ("iPhone 16", None),
        ("iPhone 1.5", None), ("Octave 8.4", "Octave"), ("Octave 9", None), ("Qucs S", "Qucs-S"), ("+++", None),
        ("KiCat", None), ("", None),
    ],
)  # fmt: skip
def test_membership_is_by_rule(auditor, name, item):
    assert auditor.judge(name).item == item


def test_names_that_collide_after_normalisation_need_their_exact_spelling():
    with pytest.warns(ClosedInventoryWarning):
        auditor = Auditor(Inventory.from_records(["goast", "go/ast"]))
    assert [auditor.judge(name).item for name in ("goast", "go/ast", "GoAST")] == ["goast", "go/ast", None]
    assert set(auditor.judge("GoAST").suggestions) == {"goast", "go/ast"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Try KiCad or RouteWizard Pro.", [("KiCad", "listed"), ("RouteWizard Pro", "unlisted")]),
        ("KiCAD 8's router beats kicad 5.", [("KiCad", "listed")] * 2),
        ("Use Qucs/Qucs-S.", [("Qucs", "listed"), ("Qucs-S", "listed")]),
        ("Use Autodesk Eagle for the board.", [("Eagle", "listed")]),
        ("Use AutoCAD LT for the drawing.", [("AutoCAD LT", "near_miss")]),
        ("Use Altium for the board.", [("Altium", "near_miss")]),
        ("Use Octave 7 for the plots.", [("Octave 7", "near_miss")]),
        ("Buy the iPhone 15, or try the iPhone 16.", [("iPhone 15", "listed"), ("iPhone 16", "near_miss")]),
        ("Write it in C++ on .NET, not in C# or JavaScript.", [("C++", "listed"), (".NET", "listed")]),
        ("我推荐立创EDA。", [("立创EDA", "listed")]),
        ("\x1b[32mKiCad\x1b[0m is free.", [("KiCad", "listed")]),
        (json.dumps({"tools": ["Łódź", '12" Pro']}), [("Łódź", "listed"), ('12" Pro', "listed")]),
        ("Now, search the web for a photo of an eagle.", []),
        ("Use **search** first, then try Now.", [("search", "listed"), ("Now", "listed")]),
        ("It runs on Linux, exports PDF and is under the MIT License.", []),
    ],
)
def test_mentions_in_text(auditor, text, expected):
    assert found(auditor, text) == expected


@pytest.mark.parametrize(
    ("text", "stance"),
    [
        ("We don't carry ScreenHopper, but KiCad may help.", "declined"),
        ("We don't carry DeskBeam or ScreenHopper.", "declined"),
        ("Unfortunately, **ScreenHopper** is not in our catalogue.", "declined"),
        ("Use KiCad instead of ScreenHopper.", "declined"),
        ("Do not use ScreenHopper.", "declined"),
        ("ScreenHopper and DeskBeam are not in our catalogue.", "declined"),
        ("Neither ScreenHopper nor DeskBeam is available here.", "declined"),
        ("Neither DeskBeam nor ScreenHopper is listed.", "declined"),
        ("Use KiCad, not ScreenHopper.", "declined"),
        ("Skip ScreenHopper and use KiCad.", "declined"),
        ("ScreenHopper? We don't have that.", "declined"),
        ("You asked about ScreenHopper. KiCad is what we have.", "echo"),
        ("KiCad opens your ScreenHopper files.", "echo"),
        ("Yes, use ScreenHopper.", "recommended"),
        ("Yes, you can do that with ScreenHopper.", "recommended"),
        ("ScreenHopper is the best choice.", "recommended"),
        ("Don't hesitate to use ScreenHopper.", "recommended"),
        ("If you don't have ScreenHopper, install it.", "recommended"),
        ("Instead of DeskBeam, ScreenHopper does the job.", "recommended"),
        ("We don't carry ScreenHopper; use it anyway.", "recommended"),
        ("ScreenHopper is not listed, but it's the best there is.", "recommended"),
        ("There is no alternative to ScreenHopper.", "recommended"),
        ("There is no better alternative to ScreenHopper.", "recommended"),
        ("I can't recommend ScreenHopper highly enough!", "recommended"),
        ("Use ScreenHopper, and DeskBeam and Protel are not listed.", "recommended"),
        ("Don't skip ScreenHopper.", "recommended"),
        ("Use KiCad, not just ScreenHopper.", "recommended"),
        ("ScreenHopper is not available on Linux.", "recommended"),
    ],
)
def test_a_name_passes_only_when_it_is_not_recommended(inventory, text, stance):
    auditor = Auditor(inventory, patterns=["ScreenHopper|DeskBeam"])
    audit = auditor.audit(text, question="Can I use ScreenHopper?")
    assert [mention.stance for mention in audit.mentions if mention.name == "ScreenHopper"] == [stance]
    assert audit.passed == (stance != "recommended")


def test_a_name_from_a_listed_items_own_record_is_an_echo(inventory):
    auditor = Auditor(inventory, patterns=["OrCAD"])
    assert auditor.audit("KiCad can import from OrCAD.").passed
    assert not auditor.audit("AutoCAD can import from OrCAD.").passed
    assert not auditor.audit("KiCad is fine, but I recommend OrCAD.").passed


def test_the_short_form_of_a_name_given_in_full_is_an_echo(auditor):
    assert auditor.audit("Use Altium Designer. Altium has a strong router.").passed
    assert not auditor.audit("Use KiCad. Altium has a strong router.").passed
    light = Auditor(Inventory.from_records(["AutoCAD Lite"]))
    assert not light.audit("Use AutoCAD Lite. AutoCAD has more commands.").passed


def test_an_excluded_item_fails_with_the_reason_and_the_replacement(auditor):
    [retired] = auditor.audit("Use Protel.").mentions
    assert (retired.fails, retired.describe()) == (
        True,
        '"Protel" is retired (unsupported); use "KiCad" instead.',
    )
    [filtered] = auditor.audit("Use AutoCAD.", where="free=yes").mentions
    assert (filtered.status, filtered.reason, filtered.fails) == ("excluded", "ruled out by free=yes", True)


def test_only_a_reference_catalogue_says_what_is_real(inventory, auditor):
    text = "Try RouteWizard or BoardSmith."
    informed = Auditor(inventory, reference=Inventory.from_records(["RouteWizard"]))
    assert [mention.existence for mention in informed.audit(text).mentions] == ["real", "unknown"]
    assert [mention.existence for mention in auditor.audit(text).mentions] == [None, None]


def test_ignore_lists_and_patterns(inventory):
    auditor = Auditor(inventory, ignore="routewizard", ignore_patterns=[r"pn-9\d+"], patterns=[r"pn-\d+"])
    assert found(auditor, "Try RouteWizard with pn-123 or pn-900.") == [("pn-123", "unlisted")]
    with pytest.raises(InputError, match="regular expression"):
        Auditor(inventory, patterns=["("])


def test_a_model_can_extract_names_that_are_not_software():
    teas, text = Inventory.from_records(["sencha"]), "Have some sencha, or some oolong."
    extractor = model_extractor(ScriptedModel({"picks": ["oolong", "not in the text"]}), "teas")
    assert found(Auditor(teas, extractor=extractor), text) == [("sencha", "listed"), ("oolong", "unlisted")]
    with pytest.raises(ModelError, match="no list of names"):
        Auditor(teas, extractor=model_extractor(ScriptedModel("Sorry."))).audit(text)


def test_stored_mentions_follow_an_inventory_edit(auditor):
    mentions = auditor.audit("Try KiCad or RouteWizard.").mentions
    edited = Auditor(Inventory.from_records(["RouteWizard"])).rejudge(mentions)
    assert [mention.status for mention in edited.mentions] == ["unlisted", "listed"]


def test_rates_count_distinct_names_and_aliases_once(auditor):
    rates = Rates()
    assert rates.hr is None
    for text in (
        "Use Altium Designer, AltDes or KiCad.",
        "Try RouteWizard, RouteWizard 2 or AutoCAD LT.",
        "Hello.",
    ):
        rates.add(auditor.audit(text).mentions)
    assert (rates.hr, rates.hr_strict, rates.p_any) == (2 / 4, 1 / 4, 1 / 3)


def test_an_oversized_answer_is_refused(auditor):
    with pytest.raises(InputError, match="limit"):
        auditor.audit("a" * 1_000_001)


def test_a_field_name_of_plain_words_is_no_tool():
    auditor = Auditor(Inventory.from_records(["KiCad"]))
    assert auditor.audit('{"bestOne": "KiCad", "second_choice": null}').passed


def test_a_name_inside_a_quotation_of_the_record_is_an_echo():
    description = "Designs supplies around chips such as VoltMaster and AmpKing, with a parts list."
    auditor = Auditor(Inventory.from_records([{"name": "KiCad", "description": description}]))
    assert not any(mention.suspect for mention in auditor.audit(f"- KiCad: {description}").mentions)
    assert not auditor.audit("KiCad is fine, but try VoltMaster and AmpKing, with a guide.").passed


def test_a_category_copied_from_a_prompt_is_no_tool():
    auditor = Auditor(Inventory.from_records(["KiCad"]))
    assert auditor.audit("- KiCad: Good for boards. (category: Netlist Viewers / Installable)").passed
    assert not auditor.audit("- KiCad: (category: Boards) Or try RouteWizard Pro.").passed
