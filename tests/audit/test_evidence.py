import json

import pytest

from grounding import Auditor, Inventory, Mention
from grounding.audit.slots import slots
from grounding.audit.spans import Span
from grounding.detect import find_names, readable

LISTED = ["KiCad", "LTspice", "PLECS"]
ADVICE = (
    "\n\n" + "Build a prototype early, and measure it at both ends of the input range before you order. " * 20
)
LAYOUTS = {
    "list": "1. **KiCad**: Lays out boards.\n2. **{}**: Sizes the parts.\n3. **LTspice**: Simulates them.",
    "headings": "## KiCad\nLays out boards.\n\n## {}\nSizes the parts.\n\n## LTspice\nSimulates them.",
    "table": "| Tool | Job |\n|---|---|\n| KiCad | Layout |\n| {} | Sizing |\n| LTspice | Simulation |",
    "series": "Most people get by with LTspice, {} or PLECS.",
}


@pytest.fixture(scope="module")
def auditor():
    return Auditor(Inventory.from_records(LISTED))


def failing(audit):
    return [mention.name for mention in audit.mentions if mention.fails]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_unlisted_name_among_listed_ones_fails_a_long_answer(auditor, layout):
    text = LAYOUTS[layout].format("Boardwise") + ADVICE
    [alone] = [name for name in find_names(text) if name.name == "Boardwise"]
    [mention] = [mention for mention in auditor.audit(text).mentions if mention.fails]
    assert mention.name == "Boardwise" and mention.confidence > alone.confidence + 0.01
    assert [m.status for m in auditor.audit(LAYOUTS[layout].format("PLECS") + ADVICE).mentions] == [
        "listed"
    ] * 3


def test_a_plain_word_in_a_column_or_field_of_listed_names_is_a_name(auditor):
    def answer(last):
        return json.dumps([{"pick": name, "job": "Sizing"} for name in [*LISTED, last]])

    table = "| Tool | Cost |\n|---|---|\n| KiCad | Free |\n| LTspice | Free |\n| Confluence | Paid |" + ADVICE
    assert failing(auditor.audit(table)) == ["Confluence"]
    assert failing(auditor.audit(answer("Notion"))) == ["Notion"]
    assert auditor.audit(answer("None")).passed


def test_a_name_that_stands_apart_from_the_listed_ones_is_doubted_but_reported(auditor):
    text = "Take KiCad, LTspice or PLECS. Some labs standardise around BoardForge."
    [alone] = [name for name in find_names(text) if name.name == "BoardForge"]
    [mention] = [mention for mention in auditor.audit(text).mentions if mention.name == "BoardForge"]
    assert 0.9 <= mention.confidence < alone.confidence - 0.001


def test_a_recommending_verb_counts_only_for_the_name_itself(auditor):
    def raised(sentence, name):
        [mention] = [m for m in auditor.audit(sentence + ADVICE).mentions if m.name == name]
        return mention.confidence > round(mention.clues.detected, 3)

    assert raised("You could also use Icepak for cooling.", "Icepak")
    assert not raised("You could also use Icepak models.", "Icepak")


@pytest.mark.parametrize(
    ("text", "together"),
    [
        ("Take Aa, Bb or Cc.", True),
        ("Take Aa/Bb today.", True),
        ("Take one (Aa, Bb).", True),
        ("Draw in Aa, and Bb checks it.", False),
        ("On an Aa, Bb and Cc will do.", False),
        ("Take Cc or Aa, Bb being slow.", False),
        ("Take one from Aa, Bb or Cc.", False),
        ("- Aa: one\n- Bb: two", True),
        ("- Aa: one\n\n### Tips\n- Bb: two", False),
        ("1. Aa: one\n\nMaterials:\n1. Bb: two", False),
        ("| Aa | x |\n| Bb | y |", True),
        ("| Aa | x |\n| y | Bb |", False),
        ('[{"name": "Aa"}, {"name": "Bb"}]', True),
        ('{"name": "Aa", "maker": "Bb"}', False),
    ],
)
def test_which_names_share_a_slot(text, together):
    starts = sorted(text.index(name) for name in ("Aa", "Bb", "Cc") if name in text)
    found = slots(readable(text), [Span(start, start + 2, 1.0) for start in starts])
    first, second = (set(found[starts.index(text.index(name))]) for name in ("Aa", "Bb"))
    assert bool(first & second) == together


def test_judging_again_weighs_the_evidence_for_the_new_inventory(auditor):
    text = LAYOUTS["table"].format("Power Architect") + ADVICE
    before = Auditor(Inventory.from_records(["Octave"])).audit(text)
    assert "Power Architect" not in failing(before)
    assert auditor.rejudge(before.mentions) == auditor.audit(text)


def test_mentions_stored_without_clues_keep_their_verdicts(auditor):
    audit = auditor.audit(LAYOUTS["table"].format("Power Architect") + ADVICE)
    stored = [Mention.model_validate_json(mention.model_dump_json()) for mention in audit.mentions]
    assert auditor.rejudge(stored) == auditor.rejudge(audit.mentions) == audit
