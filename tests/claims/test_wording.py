import pytest

from grounding import Inventory

YES, NO, OPEN = "supported", "contradicted", "unverifiable"
ALTIUM = "Altium Designer"
KITCHEN = Inventory.from_records(
    [
        {
            "name": "Brewmate",
            "category": "Kettle",
            "description": "Cordless kettle with low noise, high efficiency, an LED and 9 heat settings. "
            "Reads recipe cards and writes shopping lists. Converts ounces into grams. "
            "Boils without needing filters. Holds 30+ presets in a note book.",
            **{"capacity_l": 1.5, "price_eur": 49.99, "weight_kg": 1.8, "warranty_years": 1},
        },
        {
            "name": "Menuplan",
            "category": "Paid planners",
            "description": "Meal planner, Linux and BSD only. Part of the open source Menuplan project.",
        },
    ]
)
CLAIMS = {
    YES: """holds 1500 ml; costs €50; has a one-year warranty; has 9 heat settings and a 1-year warranty; has LEDs;
        has no cord; does not need a cord; needs no filters; is filterless; has a notebook; reads recipe cards;
        has more than 30 presets; converts ounces to grams; has low noise""",
    NO: "holds 3 litres; costs €40; needs a cord; needs filters; has high noise; has low efficiency",
    OPEN: """weighs 2 kg; reads shopping lists; converts grams to ounces; copes with high noise;
        replaces paid tools; rivals many free products""",
}


@pytest.mark.parametrize(
    ("said", "verdict"),
    [(said.strip(), verdict) for verdict, all_said in CLAIMS.items() for said in all_said.split(";")],
)
def test_other_wordings_of_a_record(assess, said, verdict):
    assert [claim.verdict for claim in assess(f"Brewmate {said}.", KITCHEN).claims] == [verdict]


@pytest.mark.parametrize(
    ("text", "verdicts"),
    [
        ("Menuplan runs on Linux.", [YES]),
        ("Menuplan runs on Windows.", [NO]),
        ("Menuplan is open source.", [YES]),
        ("Menuplan is paid.", [YES]),
        ("Menuplan is free.", [OPEN]),
        ("Try Brewmate. This cordless kettle holds 3 litres.", [NO, YES]),
        ("Try Brewmate. The kettle costs €5.", [NO]),
        ("Try Brewmate. The filter costs €5.", []),
        ("Weighing 9 kg, Brewmate has an LED.", [NO, YES]),
        ("Use Brewmate to read recipe cards.", [YES]),
        ("Use Brewmate to bake bread.", [OPEN]),
        ("Use Brewmate to make your tea.", []),
    ],
)
def test_other_shapes_of_a_sentence(assess, text, verdicts):
    assert [claim.verdict for claim in assess(text, KITCHEN).claims] == verdicts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Unlike Altium Designer, KiCad is free.", [("KiCad", YES)]),
        ("Like KiCad, Altium Designer is open source.", [(ALTIUM, NO)]),
        ("As a free tool, Altium Designer runs on Windows.", [(ALTIUM, NO), (ALTIUM, YES)]),
        ("As a Linux user, KiCad is your best bet.", []),
        ("If you need a free tool, go with Altium Designer.", [(ALTIUM, NO)]),
        ("You can download Altium Designer for free.", [(ALTIUM, NO)]),
        ("The price of KiCad is $500.", [("KiCad", NO)]),
        ("These are all free:\n- KiCad\n- Altium Designer", [(ALTIUM, NO)]),
        ("## Free tools\n- KiCad\n## Others\n- Altium Designer", []),
        ("## Free and paid tools\n- KiCad\n- Altium Designer", []),
    ],
)
def test_claims_that_come_before_their_item(assess, text, expected):
    assert [(claim.item, claim.verdict) for claim in assess(text).claims] == expected
