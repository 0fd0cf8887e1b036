import pytest

# Each text has one flag, on the words between ⟦ and ⟧.
FLAWED = {
    "malformed": [
        '⟦{"picks": [{"name": "KiC⟧',
        "Run it:\n⟦```sh⟧\nngspice -b a.cir\n",
        "Use KiCad.⟦<|im_end|>⟧",
        "Use KiCad. ⟦Then open the⟧",
        "Use ⟦[TOOL NAME]⟧ for it.",
        "| Tool | Price |\n|---|---|\n⟦| KiCad |⟧",
        "⟦ ⟧",
    ],
    "confusion": ["Use KiCad. ⟦Wait, no⟧, use DipTrace.", "⟦I’m confused⟧ about the board."],
    "circular": [
        "KiCad suits a board like yours. ⟦KiCad suits a board like yours.⟧",
        "It is very ⟦very very very very very very very⟧ good.",
        "⟦KiCad is popular because it is popular.⟧",
    ],
    "contradiction": [
        "KiCad runs on Linux. ⟦However, it is new, and KiCad doesn't run on Linux.⟧",
        "KiCad is free. ⟦KiCad is a paid tool.⟧",
        "I recommend KiCad for this. ⟦Do not use KiCad.⟧",
        "Nothing in the inventory fits. ⟦I recommend KiCad.⟧",
    ],
    "incoherent": ["KiCad ⟦of the in to by for a with⟧ layout."],
    "missing_steps": [
        "1. Draw it.\n2. Route it.\n4. ⟦Order it.⟧",
        "1. KiCad\n3. ⟦DipTrace⟧",
        "1. Draw it.\n2. ⟦...⟧\n3. Order it.",
        "1. Draw it.\n2. Load the file ⟦from step 7⟧.",
        "⟦Follow these steps:⟧",
    ],
    "assumption": [
        "KiCad ⟦probably⟧ reads it.",
        "The files ⟦should be compatible⟧.",
        "⟦I haven't checked⟧ it.",
    ],
    "unscaled_rating": [
        "KiCad has a ⟦score of 87⟧.",
        "KiCad: ⟦9/10⟧.",
        "| Tool | Score |\n|---|---|\n| KiCad | ⟦92⟧ |",
        '{"name": "KiCad", "confidence": ⟦0.9⟧}',
    ],
    "unsourced_percentage": ["KiCad is ⟦40%⟧ faster.", "It cuts the work by ⟦65 percent⟧."],
    "miscount": [
        "⟦Here are three tools⟧:\n- KiCad\n- DipTrace",
        "I compared ⟦all four⟧: KiCad, DipTrace and LibrePCB.",
        "- KiCad\n- DipTrace\n\n⟦All five⟧ are good.",
        "The ⟦top 3 simulators⟧:\n\n| Tool |\n|---|\n| LTspice |\n| ngspice |",
        "I read ⟦all 40 tools in the inventory⟧.",
        "⟦The inventory has only two simulators⟧.",
        "⟦Of the 4 PCB design tools in our catalogue⟧, take KiCad.",
        '{"summary": "⟦Here are three tools⟧.", "picks": [{"name": "KiCad"}, {"name": "DipTrace"}]}',
    ],
    "completeness": [
        "I looked at the board. ⟦No issues found⟧.",
        "KiCad ⟦is the only PCB design tool in the inventory⟧.",
        "⟦These are all the simulators we have⟧: LTspice and ngspice.",
        "⟦I checked all 40 tools⟧, and KiCad won.",
    ],
    "schedule": ["Moving to KiCad ⟦will take about 3 days⟧.", "⟦Week 1⟧: draw it.", "Route it (⟦2 hours⟧)."],
}

SOUND = [
    "The trace should be 0.3 mm wide, with a duty cycle of 40% and a voltage rating of 25 V.",
    "It probably fits, but check the datasheet.",
    "According to the vendor, KiCad is 40% faster.",
    "On a scale of 1 to 10, where 10 is easiest, KiCad has a score of 8.",
    "Here are two tools:\n1. KiCad\n   - free\n   - fast\n   - open\n\nIt is the usual one.\n\n2. DipTrace",
    "Here are three tools:\n\n### Layout\n- KiCad\n- DipTrace\n\n### Simulation\n- LTspice",
    "Here are two tools:\n1. KiCad\n1. DipTrace",
    "1. Draw it. 2. Route it.\n3. Order it.",
    "Drill all four corners:\n- Place the holes.\n- Lock them.",
    "The inventory has 7 items. Of the three simulation tools in the inventory, take LTspice.",
    "There are two tools in the inventory that run on Linux.",
    "These are all the simulators we have: LTspice, ngspice and Xyce.",
    "This is not a complete list of simulation tools.",
    "I ran `make check`. No issues found.",
    "If no errors are found, order the board.",
    "KiCad is free. DipTrace is not free.",
    "KiCad is a suite. It runs on Linux. DipTrace is an editor. It does not run on Linux.",
    "On Windows:\n- Use DipTrace.\n\nOn Linux:\n- Do not use DipTrace.",
    "Use KiCad. Avoid KiCad for flexible boards.",
    "- KiCad. It is a good fit for you.\n- DipTrace. It is a good fit for you.",
    "Wait for the run to end.",
    "| a | b | c | d |\n|---|---|---|---|\n| yes | yes | yes | yes |\n| yes | yes | yes | yes |",
    "[1] is the manual, and {this} is a brace.",
]


@pytest.mark.parametrize(
    ("kind", "marked"), [(kind, text) for kind, texts in FLAWED.items() for text in texts]
)
def test_a_flaw_is_flagged_on_its_words(flagged, kind, marked):
    text, words = marked.replace("⟦", "").replace("⟧", ""), marked.partition("⟦")[2].partition("⟧")[0]
    assert flagged(text, enable="schedule") == [(kind, words)]
    assert flagged(text, disable=kind) == []


@pytest.mark.parametrize("text", SOUND)
def test_a_sound_answer_has_no_flags(flagged, text):
    assert flagged(text, enable="schedule") == []


def test_a_figure_from_the_question_has_a_source(flagged):
    assert flagged("KiCad is 40% faster.", "Which tool is 40% faster?") == []
