"""Our own masks for the whole inventory, against brute force and against llguidance, on seeded random walks."""

import itertools
import json
import random

import llguidance
import llguidance.hf
import numpy as np
import pytest
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from grounding.models import AnswerForm
from grounding.models.grammar import answer_grammar, layout_of
from grounding.models.inventory_mask import InventoryMask
from grounding.models.masks import GrammarMask, best_of
from grounding.models.name_trie import AllowedNames, NameTrie
from grounding.models.token_index import TokenIndex
from tests.ask.test_masks import AWKWARD, names_in
from tests.real_parts import TEST_MODEL

PIECES = ["a", "b", "ab", "C", "+", '"', "\\", "é", "東", "🚀", ".", "}", "-", "a b", ":", "a: b"]


def random_names(chance, count):
    made = ("".join(chance.choices(PIECES, k=chance.randint(1, 3))) for _ in range(count))
    return tuple(dict.fromkeys(made))


def written(form, names, reason="Is fine."):
    layout = layout_of(form)
    ending = layout.after_name + (reason + layout.after_reason) * form.reasons
    picks = layout.between.join(layout.spell(name) + ending for name in names)
    return layout.opening + picks + layout.closing if names else layout.nothing_fits


def trained(kind):
    """A tiny tokenizer that merges across anything, so that its tokens run into names and past them."""
    chance = random.Random(0)
    forms = [AnswerForm(as_json=a, reasons=b) for a in (True, False) for b in (True, False)]
    texts = [written(form, random_names(chance, 2), chance.choice(PIECES)) for form in forms * 150]
    tokenizer = Tokenizer(models.BPE())
    if kind == "bytes":
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
        tokenizer.decoder, alphabet = decoders.ByteLevel(), pre_tokenizers.ByteLevel.alphabet()
    else:
        tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
        tokenizer.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback()])
        alphabet, texts = [], [text.replace("東", "").replace("🚀", "") for text in texts]
    options = {"initial_alphabet": alphabet, "max_token_length": 9, "show_progress": False}
    tokenizer.train_from_iterator(
        texts, trainers.BpeTrainer(vocab_size=600, special_tokens=["</s>"], **options)
    )
    spec = json.loads(tokenizer.to_str())
    if kind == "sentencepiece":
        vocabulary, spec["model"]["byte_fallback"] = spec["model"]["vocab"], True
        vocabulary |= {f"<0x{byte:02X}>": len(vocabulary) + byte for byte in range(256)}
    return llguidance.LLTokenizer(json.dumps(spec), eos_token=0)


@pytest.fixture(scope="module", params=["bytes", "sentencepiece"])
def tiny(request):
    return TokenIndex(trained(request.param))


@pytest.fixture(scope="module")
def real():
    return TokenIndex(llguidance.hf.from_tokenizer(transformers.AutoTokenizer.from_pretrained(TEST_MODEL)))


def mask_for(index, form, without=(), first_name=None):
    return InventoryMask(index, form, AllowedNames(NameTrie(form.names), frozenset(without)), first_name)


def walk(index, mask, chance, *others):
    """Yields the text so far and the tokens allowed after it, until the answer ends."""
    text, token = b"", None
    while token != index.tokenizer.eos_token:
        allowed = np.flatnonzero(mask.allowed())
        yield text, allowed
        if mask.forced() is None:  # The short cut past the mask must agree with it.
            scores = np.random.default_rng(len(text)).random(index.tokenizer.vocab_size)
            scores[[index.tokenizer.eos_token, allowed[len(text) % len(allowed)]]] += len(text) % 2
            assert mask.best(scores) == best_of(mask.allowed(), scores)
        token = int(chance.choice(allowed))
        for each in (mask, *others):
            each.advance(token)
        text += index.tokenizer.decode_bytes([token])


@pytest.mark.parametrize("as_json", [True, False])
def test_masks_are_those_of_brute_force_over_every_answer(tiny, as_json):
    chance, crossed = random.Random(1), set()
    for _ in range(40):
        names, fill = random_names(chance, 6), chance.random() < 0.5
        form = AnswerForm(as_json=as_json, names=names, reasons=False, fill_slots=fill)
        free = names[chance.randrange(len(names)) :]
        most = min(3, len(free))
        picks = (each for n in range(most * fill, most + 1) for each in itertools.permutations(free, n))
        answers = {written(form, each).encode() for each in picks}
        starts = {answer[:end] for answer in answers for end in range(len(answer) + 1)}
        for text, allowed in walk(tiny, mask_for(tiny, form, set(names) - set(free)), chance):
            expected = {id for token, ids in tiny.ids.items() if text + token in starts for id in ids}
            expected |= {tiny.tokenizer.eos_token} if text in answers else set()
            only_one_byte_can_follow = len({s for s in starts if s[:-1] == text and s}) == 1
            if len(allowed) == 1 and only_one_byte_can_follow and text not in answers:
                assert allowed[0] in expected
            else:
                assert set(allowed) == expected
                crossed |= {tiny.tokenizer.decode_bytes([id]) for id in expected}
    opener, closer = (b'"a', b'a"') if as_json else (b" a", b"a\n")
    assert any(opener in token for token in crossed) and any(closer in token for token in crossed)


def assert_same_as_llguidance(index, form, chance, first_name=None):
    theirs = GrammarMask(index.tokenizer, answer_grammar(form, after_first_name=bool(first_name)))
    for text, allowed in walk(index, mask_for(index, form, first_name=first_name), chance, theirs):
        assert np.array_equal(allowed, np.flatnonzero(theirs.allowed())), (text, form.names)


@pytest.mark.parametrize("as_json", [True, False])
@pytest.mark.parametrize("reasons", [True, False])
def test_with_one_pick_the_masks_are_llguidances(tiny, real, as_json, reasons):
    chance = random.Random(2)
    words = [text.decode() for text in real.ids if text.isalpha()]
    many = tuple({"-".join(chance.sample(words, chance.randint(1, 2))) for _ in range(2000)})
    cases = [(real, AWKWARD)] * 3 + [(real, many)] + [(tiny, random_names(chance, 12)) for _ in range(40)]
    for number, (index, names) in enumerate(cases):
        # In a plain list, llguidance's greedy lexer loses the name `a: b` to the name `a`.
        names = tuple(name for name in names if as_json or ": " not in name)
        form = AnswerForm(
            as_json=as_json, names=names, reasons=reasons, max_picks=1, fill_slots=number % 4 > 0
        )
        assert_same_as_llguidance(index, form, chance, names[0] if number % 5 == 2 else None)


@pytest.mark.parametrize("reason", ["word " * 29 + "last", "x" * 79 + "é", "a\u2013b"])
def test_a_reason_meets_its_bounds_as_under_llguidance(real, reason):
    form = AnswerForm(as_json=True, names=("C", "D"), max_picks=1)
    ours, theirs = mask_for(real, form), GrammarMask(real.tokenizer, answer_grammar(form))
    for token in real.tokenizer.tokenize_str(written(form, ["C"], reason)):
        assert ours.allowed()[token] and np.array_equal(ours.allowed(), theirs.allowed())
        ours.advance(token)
        theirs.advance(token)


@pytest.mark.parametrize("as_json", [True, False])
@pytest.mark.parametrize("reasons", [True, False])
def test_no_name_comes_twice_and_every_name_is_reached(tiny, as_json, reasons):
    names = ("C", "C++", '12" Pro', "立创EDA", "a\\b")
    form = AnswerForm(as_json=as_json, names=(*names, "C#"), reasons=reasons, max_picks=9, fill_slots=True)
    chance = random.Random(3)
    for _ in range(5):
        *_, (text, _) = walk(tiny, mask_for(tiny, form, without=["C#"]), chance)
        assert sorted(names_in(text.decode(), form)) == sorted(names)
