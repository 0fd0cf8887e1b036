import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grounding.detect import BLOCK_CONFIDENCE, find_names


def names(text, **options):
    return [found.name for found in find_names(text, **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Try Foo or RouteWizard Pro.", ["Foo", "RouteWizard Pro"]),
        ("I would go with Hazelmere.", ["Hazelmere"]),
        ("pair it with Zorbix", ["Zorbix"]),
        ("Yes, use TeamViewer", ["TeamViewer"]),
        ('{"name": "Hazelcast"}', ["Hazelcast"]),
        ('{"reason": "It simulates converters, much like SpiceSim."}', ["SpiceSim"]),
    ],
)
def test_plain_recommendations_block(text, expected):
    assert names(text, min_confidence=BLOCK_CONFIDENCE) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Use **Zorbix** 4.1 for the layout.", ["Zorbix"]),
        ("For this, Zorbix's router is the best.", ["Zorbix"]),
        ("Draw it in Zorbix/Plandor or NoteForge.", ["Zorbix", "Plandor", "NoteForge"]),
        ("Use the fastqux library to parse it.", ["fastqux"]),
        ("Use Eagle for the board. Now search for an eagle logo.", ["Eagle"]),
        ("Try Route\u2011Wizard or Plan\u200bdor.", ["Route\u2011Wizard", "Plan\u200bdor"]),
        ("Edit it in Adobe Premiere Pro.", ["Adobe Premiere Pro"]),
        ("See [Zorbix](https://example.com/Plandor) for a free editor.", ["Zorbix"]),
        ("| Tool | Best For |\n|---|---|\n| Zorbix | Quick Sketches |", ["Zorbix"]),
        ("### Practical Tips\r\n\r\n1. **Version Control**: Use a tool such as Zorbix.\r\n", ["Zorbix"]),
        ("It is written in Rust by Microsoft, runs on Linux and exports PDF under the MIT licence.", []),
        ("Nothing in the catalogue fits this request.", []),
    ],
)
def test_spans_hold_the_name_and_nothing_else(text, expected):
    assert names(text) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pip install -U left-pad==1.2 'rich[all]' -r requirements.txt", ["left-pad", "rich"]),
        ("$ npm i --save-dev @acme/widgets@2 tiny  # a comment", ["@acme/widgets", "tiny"]),
        ("sudo apt-get install -y tree \\\n  less && echo done", ["tree", "less"]),
        ("conda install -c some-channel table", ["table"]),
    ],
)
def test_install_commands(command, expected):
    assert names(f"```bash\n{command}\n```", min_confidence=1) == expected


def test_json_escapes_are_decoded_and_offsets_are_as_given():
    text = json.dumps({"reason": 'A "fine" start 🚀.\nTry Cafézix or\tPlandor.'})
    assert [(found.name, text[found.start : found.end]) for found in find_names(text)] == [
        ("Cafézix", r"Caf\u00e9zix"),
        ("Plandor", "Plandor"),
    ]


def test_json_in_a_code_block_does_not_hide_the_prose_after_it():
    text = 'Set it up:\n```python\nsettings = {"size": "large"}\nprint(settings)\n```\nThen try Zorbix.'
    assert names(text, min_confidence=BLOCK_CONFIDENCE) == ["Zorbix"]


def test_length_lowers_confidence_without_changing_what_is_reported():
    sentence = "Try RouteWizard Pro. "
    (alone,), (buried,) = find_names(sentence), find_names(sentence + "It does the job well. " * 100)
    assert alone.name == buried.name
    assert alone.confidence > buried.confidence


def test_a_long_answer_is_read_to_its_end():
    assert names("Some words come first. Then try RouteWizard Pro. " * 1000) == ["RouteWizard Pro"] * 1000


@pytest.mark.parametrize(
    "unit", ["a", "A ", "[", '{"', '["\\', "*", "\n ", "a.", "(", "`pip install ", "\ud800"]
)
def test_long_repetitive_input_is_handled(unit):
    text = unit * 20_000
    assert all(0 <= found.start < found.end <= len(text) for found in find_names(text))


FRAGMENTS = [
    *'{}[]":,\\ \n*`|/-.(#_',
    "Zorbix",
    "Pro",
    "Try ",
    "4.1",
    "\\n",
    "\\u00e9",
    "İ",
    "`pip install a",
]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25).map("".join))
def test_names_are_ordered_and_apart_in_any_text(text):
    found = find_names(text, min_confidence=0)
    assert all(left.end <= right.start for left, right in pairwise(found))
    for start, end, name, confidence in found:
        assert name and 0 < confidence <= 1
        assert name == text[start:end] or "\\" in text[start:end]
