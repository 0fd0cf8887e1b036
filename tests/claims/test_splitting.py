import json
import random

import pytest

from grounding import Inventory
from grounding.rendering import answer_lines, record_reason

YES, NO, OPEN = "supported", "contradicted", "unverifiable"
ALTIUM = "Altium Designer"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("KiCad is paid and runs on Linux.", [("KiCad", NO), ("KiCad", YES)]),
        ("KiCad 8 runs on Windows and Linux.", [("KiCad", YES)]),
        ("Use KiCad instead of Altium Designer. It is free.", [("KiCad", YES)]),
        ("Try KiCad. Its licence is proprietary.", [("KiCad", NO)]),
        ("Try KiCad or Altium Designer. It is free.", [(None, OPEN)]),
        (
            "Try KiCad or Altium Designer. The former is free, and the latter is free.",
            [("KiCad", YES), (ALTIUM, NO)],
        ),
        ("KiCad and Altium Designer are both free.", [("KiCad", YES), (ALTIUM, NO)]),
        ("Neither KiCad nor Altium Designer is free.", [("KiCad", NO), (ALTIUM, YES)]),
        ("KiCad is free, while Altium Designer is paid.", [("KiCad", YES), (ALTIUM, YES)]),
        ("I recommend Altium Designer, which is free.", [(ALTIUM, NO)]),
        ("The free Altium Designer runs on Windows.", [(ALTIUM, NO), (ALTIUM, YES)]),
        (
            "- KiCad: free, runs on Linux\n- Altium Designer (free)",
            [("KiCad", YES), ("KiCad", YES), (ALTIUM, NO)],
        ),
        ("1. **[KiCad](https://example.org)** - Free\n   - **Price:** Paid", [("KiCad", YES), ("KiCad", NO)]),
        ("- KiCad: free\n- RouteWizard Pro: paid. It is slow.\n  - Proprietary", [("KiCad", YES)]),
        (
            "## LTspice\nFree.\n\n**Features:**\n- Runs on Linux\n## Next\n- Paid",
            [("LTspice", YES), ("LTspice", NO)],
        ),
        ("| Tool | Free | Price |\n|-|-|-|\n| KiCad | ❌ | n/a |\n| Zorkcad | ✅ | paid |", [("KiCad", NO)]),
        ("| | KiCad | Altium Designer |\n|-|-|-|\n| Linux | Yes | Yes |", [("KiCad", YES), (ALTIUM, NO)]),
        (
            '{"price": "paid", "name": "KiCad", "score": 3, "more": {"free": true}}',
            [("KiCad", NO), ("KiCad", YES)],
        ),
        (
            '```json\n{"KiCad": {"platforms": ["Linux"]}, "answer": "LTspice is paid',
            [("KiCad", YES), ("LTspice", NO)],
        ),
        ('[{"name": "Zorkcad", "price": "paid"}]', []),
    ],
)
def test_each_claim_is_tied_to_its_item(assess, text, expected):
    assert [(claim.item, claim.verdict) for claim in assess(text).claims] == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Hello! I recommend KiCad. Hope this helps.",
        "KiCad is a great choice for your project. It is important to check your design.",
        "Is KiCad paid?",
        "If KiCad is paid, skip it.",
        "I don't think KiCad is paid.",
        "Plugins for KiCad are paid.",
        "Try KiCad. The Gerber format is old. It is proprietary.",
        "- KiCad: It fits the request.\n- LTspice",
        "```\nKiCad is paid\n```",
    ],
)
def test_these_are_not_claims(assess, text):
    assessment = assess(text)
    assert (assessment.claims, assessment.score) == ((), 1)


def test_it_can_mean_the_item_of_the_question(assess):
    [claim] = assess("Yes, it is free.", question="Is Altium Designer free?").claims
    assert (claim.text, claim.verdict) == ("Altium Designer is free", NO)


def test_offsets_refer_to_json_as_given(assess):
    text = json.dumps({"name": "KiCad", "reason": 'Très "bon".\nIt is paid.'})
    [finding] = assess(text, unverifiable="allow").findings
    assert text[finding.start : finding.end] == "It is paid"


def test_a_reason_from_the_record_is_always_supported(assess, example):
    awkward = [
        {
            "name": "Oak: Pro",
            "description": 'Is it free? Elm is paid. | {"name": "Elm"} *not*',
            "price": "paid",
        },
        {"name": "Elm", "description": "Long words go on. " * 60, "price": "free", "sizes": {"a": [1, 2]}},
        {"name": "ash"},
    ]
    for inventory in (example, Inventory.from_records(awkward)):
        picks = [(item.name, record_reason(item)) for item in inventory]
        as_json = json.dumps([{"name": name, "reason": reason} for name, reason in picks])
        for text in ("\n".join(answer_lines(picks)), as_json):
            assert [claim.verdict for claim in assess(text, inventory).claims] == [YES] * len(inventory)


def test_a_detail_added_to_the_record_does_not_pass(assess, example):
    text = f"- KiCad: {record_reason(example.resolve('KiCad'))} It runs on Android."
    assert NO in [claim.verdict for claim in assess(text).claims]


def test_any_text_gives_spans_inside_it(assess):
    pieces = [
        *'\n,.:()[]{}"\\|*_#-\0\ue000\ud800İ',
        "KiCad",
        "LTspice",
        "is",
        "not",
        "it",
        "and",
        "free",
        "$5",
        "9" * 400,
    ]
    pieces += ['{"name":"KiCad","a":', "neither", "its", "only", "Linux", "the latter", "```"]
    generator = random.Random(8)
    for _ in range(300):
        text = "- KiCad: " + " ".join(generator.choices(pieces, k=12))
        assessment = assess(text)
        assert 0 <= json.loads(assessment.model_dump_json())["score"] <= 1
        assert all(0 <= claim.start < claim.end <= len(text) for claim in assessment.claims)
