import json
from random import Random

import pytest

from grounding.checks.flags import FlagCheck

FLAWS = "It probably works, is 40% faster, has a score of 87, and wait, no, no issues found"


@pytest.mark.parametrize(
    "frame",
    [
        'They say "{}" of it.',
        "They say “{}” of it.",
        "They say '{}, isn't it' of it.",
        "They say ‘{}’ of it.",
        "They say:\n\n> {}\n\nTry it.",
        "It prints `{}` at the end.",
        "It prints ``{} ` `` at the end.",
        "Run:\n```\n{}\n```\nThat is all.",
        "Run:\n~~~text\n{}\n~~~",
        'Send `{{"note": "{}"}}` to it.',
    ],
)
def test_quotations_and_code_trigger_nothing(flagged, frame):
    assert len(flagged(FLAWS)) == 5
    assert flagged(frame.format(FLAWS)) == []
    assert flagged(json.dumps({"answer": frame.format(FLAWS)})) == []


def test_apostrophes_and_inch_marks_hide_nothing(flagged):
    assert flagged("The users' 5\" board probably isn't a 6\" one.") == [("assumption", "probably")]


@pytest.mark.parametrize("frame", ["{}", "```json\n{}\n```", "My answer: {}"])
@pytest.mark.parametrize("indent", [None, 2])
def test_json_values_are_read_and_spans_count_their_escapes(flagged, frame, indent):
    answer = {"probably": 1, "picks": [{"name": "KiCad", "reason": 'Café 😀 "x".\nI’m guessing it fits.'}]}
    assert flagged(frame.format(json.dumps(answer, indent=indent))) == [("assumption", "I\\u2019m guessing")]


def test_a_sample_of_json_among_prose_is_code(flagged):
    assert flagged('Put this in the settings file, then restart.\n```json\n{"mode": "probably"}\n```') == []


def test_a_record_may_be_quoted_but_only_for_its_own_item(flagged):
    words = "Probably the fastest solver, used by 60% of laboratories. Its rating is 4.5."
    assert flagged(f"Xyce: {words}") == []
    assert len(flagged(f"LTspice: {words}")) == 3
    assert flagged("Xyce probably reads it.") == [("assumption", "probably")]


def test_a_listed_name_is_not_a_flag(flagged):
    assert flagged("Use Presumably Pro.") == []


def test_any_jumble_gives_spans_inside_the_text_and_printable_messages(subject):
    pieces = [
        *(
            "{",
            "}",
            "[",
            "]",
            '"',
            '{"a": "',
            '", "score": 5}',
            "\\n",
            "\\u00e9",
            "\\",
            "```",
            "```json\n",
            "`",
        ),
        *(
            "\n",
            "\r\n",
            " ",
            ". ",
            ": ",
            ",",
            "> ",
            "| ",
            "- ",
            "1. ",
            "3. ",
            "# ",
            "“",
            "'",
            "\x1b",
            "\ud800",
            "İ",
        ),
        *(
            "KiCad",
            " is free",
            " is not free",
            " probably ",
            "all fİve",
            "Here are ſix tools:\n",
            "9% of",
            " the",
        ),
    ]
    random, check, seen = Random(1), FlagCheck(enable="schedule", max_length=60), set()
    for _ in range(400):
        text = "".join(random.choices(pieces, k=random.randrange(25)))
        for flag in check(subject(text)).flags:
            seen.add(flag.kind)
            assert 0 <= flag.start <= flag.end <= len(text)
            assert flag.message.isprintable()
    assert len(seen) >= 4
