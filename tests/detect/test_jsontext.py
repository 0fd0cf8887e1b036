import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grounding.detect import readable


@pytest.mark.parametrize(
    "text",
    ["", r"Save it in C:\new\tools.", r'Type "a\nb" and press Enter.', r"[1] See \u00e9 {braces}"],
)
def test_prose_is_left_alone(text):
    view = readable(text)
    assert view.text == text
    assert view.span(0, len(text)) == (0, len(text))


@pytest.mark.parametrize(
    ("given_text", "expected"),
    [
        (r'{"a": "x\ny"}', '{"a": "x\ny"}'),
        (r'["Caf\u00e9", "\ud83d\ude80"]', '["Café", "🚀"]'),
        ('```json\n{"a": "\\"b\\""}\n```', '```json\n{"a": ""b""}\n```'),
        (r'In C:\new {"a": "b\/c"} and "D:\new"', r'In C:\new {"a": "b/c"} and "D:\new"'),
        (r'{"a": [1.5e3, null, {"b": "\u004bi', '{"a": [1.5e3, null, {"b": "Ki'),
        (r'{"a": "\u004b\u00', r'{"a": "K\u00'),
        ('{"a": "\\u004b\\', '{"a": "K\\'),
        (r'{"a": "\\n \q \ud83d"}', '{"a": "\\n \\q \ufffd"}'),
        ('{"a": 1, // note\n "b": "\\u004b"}', '{"a": 1, // note\n "b": "K"}'),
        (r'{"a": NaN, "b": "\u004b"}', '{"a": NaN, "b": "K"}'),
        (r'[1, "\u004b"]', '[1, "K"]'),
    ],
)
def test_escapes_are_decoded_only_inside_json(given_text, expected):
    assert readable(given_text).text == expected


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.text(max_size=12), min_size=1, max_size=4))
def test_every_string_maps_back_to_its_source(values):
    text = f"Here you go: {json.dumps(values)} Enjoy."
    view = readable(text)
    assert [view.text[start:end] for start, end, _ in view.strings] == values
    sources = [text[slice(*view.span(start, end))] for start, end, _ in view.strings]
    assert sources == [json.dumps(value)[1:-1] for value in values]
