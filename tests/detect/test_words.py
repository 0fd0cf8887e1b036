import pytest

from grounding.detect.words import is_neutral, is_plain_word


@pytest.mark.parametrize("name", ["Eagle", "EAGLE", "search", "Now"])
def test_plain_words(name):
    assert is_plain_word(name)


@pytest.mark.parametrize("name", ["KiCad", "Zorbix", "C++", "Eagle Pro", "GitHub", ""])
def test_other_names_are_not_plain_words(name):
    assert not is_plain_word(name)


@pytest.mark.parametrize(
    "name", ["C++", "C++17", "python", "Python 3.12", "PDF", "ISO 9001", "Red  Hat", "GPL-3.0"]
)
def test_neutral_names(name):
    assert is_neutral(name)


@pytest.mark.parametrize("name", ["KiCad", "Microsoft Word", "Microsoft 365", "Windows Terminal", ""])
def test_tools_are_not_neutral(name):
    assert not is_neutral(name)
