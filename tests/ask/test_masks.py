"""Seeded random walks through the real token masks of the test model's tokenizer."""

import json

import llguidance.hf
import numpy as np
import pytest
import transformers

from grounding.models import AnswerForm
from grounding.models.grammar import answer_grammar
from grounding.models.masks import GrammarMask
from tests.real_parts import TEST_MODEL

AWKWARD = (
    "C",
    "C++",
    "C#",
    '12" Pro',
    "a\\b",
    "Łódź",
    "立创EDA",
    "Qucs",
    "Qucs-S",
    "Rocket 🚀",
    "(beta) x|y",
    "a/b",
)


@pytest.fixture(scope="module")
def tokenizer():
    return llguidance.hf.from_tokenizer(transformers.AutoTokenizer.from_pretrained(TEST_MODEL))


def walk(tokenizer, form, random):
    mask, tokens = GrammarMask(tokenizer, answer_grammar(form)), []
    while (token := int(random.choice(np.flatnonzero(mask.allowed())))) != tokenizer.eos_token:
        mask.advance(token)
        tokens.append(token)
    return tokenizer.decode_bytes(tokens).decode()


def names_in(text, form):
    if form.as_json:
        return [pick["name"] for pick in json.loads(text)["picks"]]
    lines = [] if text == "Nothing fits." else text.removesuffix("\n").split("\n")
    return [line.removeprefix("- ").partition(": ")[0] for line in lines]


@pytest.mark.parametrize("as_json", [True, False])
@pytest.mark.parametrize(("reasons", "walks"), [(False, 900), (True, 25)])
def test_walks_reach_every_name_and_never_leave_the_inventory(tokenizer, as_json, reasons, walks):
    form, random = AnswerForm(as_json=as_json, names=AWKWARD, reasons=reasons), np.random.default_rng(0)
    answers = [names_in(walk(tokenizer, form, random), form) for _ in range(walks)]
    reached = {name for answer in answers for name in answer}
    assert reached - set(AWKWARD) == set()
    # Walks through reasons are slow, so there are too few of those to reach every name or length.
    assert reasons or set(AWKWARD) - reached == set()
    lengths = {len(answer) for answer in answers}
    assert {0, 3} <= lengths <= {0, 1, 2, 3}
    assert reasons or len(lengths) == 4


def test_slots_that_must_be_filled_leave_no_way_to_abstain(tokenizer):
    form = AnswerForm(as_json=True, names=AWKWARD, reasons=False, max_picks=2, fill_slots=True)
    random = np.random.default_rng(0)
    assert {len(names_in(walk(tokenizer, form, random), form)) for _ in range(30)} == {2}


def test_a_vocabulary_past_the_engines_default_limits_works(tokenizer):
    random = np.random.default_rng(0)
    names = tuple({random.bytes(6).hex() for _ in range(50_000)})
    form = AnswerForm(as_json=True, names=names, reasons=False, fill_slots=True)
    assert set(names_in(walk(tokenizer, form, random), form)) <= set(names)
