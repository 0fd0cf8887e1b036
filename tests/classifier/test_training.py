from collections import defaultdict
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score, roc_auc_score

from grounding import InputError
from grounding.checks.classifier import Example, cross_validate, evaluate, svm, train
from grounding.checks.classifier.evaluation import auroc
from grounding.checks.classifier.features import FEATURES, Vocabulary, describe
from grounding.checks.classifier.training import folds_of
from tests.classifier.answers import pairs


def cued(count, domain, chances, seed=0):
    """Answers whose one telling word sets their chance of being hallucinated."""
    random = Random(f"{domain}{seed}")
    words = [random.choice(list(chances)) for _ in range(count)]
    return [
        Example(f"It is {word}.", random.random() < chances[word], domain=domain, group=f"{domain}{number}")
        for number, word in enumerate(words)
    ]


def test_the_eleven_features():
    found = describe("Use KiCad or Gerbv with Zap 9", "Is KiCad good?", "Gerbv with layers").features
    assert len(FEATURES) == 11
    # The answer's eight words: use ki cad or gerbv with zap 9.
    counts = np.log1p([2, 1, 2])
    assert found == pytest.approx(
        [np.log(9), np.log(5), np.log(54 / 13), 4 / 8, 2 / 8, 2 / 7, 2 / 4, 0, *counts]
    )


def test_tf_idf_agrees_with_scikit_learn():
    described = [describe(example.answer, "", "") for example in pairs(10)]
    vocabulary = Vocabulary.fit(described)
    peer = TfidfVectorizer(analyzer=lambda each: each.answer_terms, vocabulary=vocabulary.terms)
    for description, expected in zip(described, peer.fit_transform(described).toarray(), strict=True):
        places, values = vocabulary.vector(description)
        assert np.bincount(places, values, len(expected)) == pytest.approx(expected)


def test_the_commonest_30000_terms_are_kept():
    described = [describe(" ".join(f"w{n}" for n in range(31_000)), "", ""), describe("w30999", "", "")]
    terms = Vocabulary.fit(described).terms
    assert (len(terms), terms[0]) == (30_000, "w30999")


def test_scoring_gives_the_margin_of_the_fitted_svm(monkeypatch):
    solved, solve = [], svm._solve

    def recording(matrix, labels):
        weights = solve(matrix, labels)
        solved.append(matrix @ weights)
        return weights

    monkeypatch.setattr(svm, "_solve", recording)
    monkeypatch.setattr(svm, "platt", lambda *_: (1.0, 0.0))
    examples = pairs(25, "a") + pairs(25, "b")
    classifier = train(examples)
    for margins, given in zip(solved, ([replace(e, domain="") for e in examples], examples), strict=False):
        assert evaluate(classifier, given).sound == pytest.approx(1 / (1 + np.exp(margins)), abs=1e-4)


def test_each_domain_has_its_own_calibration_and_others_fall_back():
    examples = cued(500, "a", {"red": 0.9, "tan": 0.3}) + cued(500, "b", {"red": 0.1, "tan": 0.5})
    classifier = train(examples + cued(10, "small", {"red": 0.5}))
    assert classifier.domains == ("a", "b")
    sound = [classifier.predict(f"It is {w}.", domain=d).sound for d in "ab" for w in ("red", "tan")]
    assert sound == pytest.approx([0.1, 0.7, 0.9, 0.5], abs=0.08)
    small, unseen, none = (classifier.predict("It is red.", domain=d) for d in ("small", "new", None))
    assert small.sound == unseen.sound == none.sound == pytest.approx(0.5, abs=0.08)
    assert (small.domain, unseen.domain) == (None, None)
    assert "never saw the domain 'new'" in unseen.warnings[0]
    assert "given no domain" in none.warnings[0]


def test_memorised_noise_gives_no_confidence():
    """Twins share their words and a random label, so any leak between folds would look like skill."""
    random, examples = Random(1), []
    for group in range(200):
        text = " ".join(f"w{random.randrange(10**6):06}" for _ in range(5))
        examples += [Example(text, random.random() < 0.5, group=str(group))] * 2
    assert cross_validate(examples).pooled.auroc < 0.62
    done = evaluate(train(examples), examples)
    assert 0.2 < min(done.sound) <= max(done.sound) < 0.8
    assert "400 of these answers were in the training data" in done.warnings[0]


def test_folds_keep_groups_whole_and_spread_a_rare_label():
    examples = [replace(e, hallucinated=e.hallucinated and n < 20) for n, e in enumerate(pairs(100))]
    folds, of_question = folds_of(examples, 3), defaultdict(set)
    for example, fold in zip(examples, folds, strict=True):
        of_question[example.question].add(fold)
    assert {len(each) for each in of_question.values()} == {1}
    assert np.bincount(folds[[e.hallucinated for e in examples]]).tolist() == [2] * 5


def test_figures_agree_with_scikit_learn():
    chances = {"red": 0.9, "green": 0.6, "blue": 0.2}
    test = cued(300, "", chances, seed=1)
    done = evaluate(train(cued(300, "", chances)), test)
    labels, sound, figures = np.array([e.hallucinated for e in test]), np.array(done.sound), done.pooled
    assert figures.auroc == pytest.approx(roc_auc_score(labels, -sound))
    assert figures.length_auroc == pytest.approx(roc_auc_score(labels, [len(e.answer) for e in test]))
    assert figures.f1 == pytest.approx(f1_score(labels, sound < 0.5))
    observed, predicted = calibration_curve(~labels, sound, n_bins=10)
    sizes = np.histogram(sound, 10, (0, 1))[0]
    assert figures.ece == pytest.approx(np.average(abs(observed - predicted), weights=sizes[sizes > 0]))
    assert auroc(labels[labels], sound[labels]) is None


def test_collapsed_scores_are_reported():
    examples = cued(100, "", {"red": 0.3})
    classifier = train(examples)
    assert classifier.collapsed == (None,)
    assert "collapsed" in classifier.predict("It is red.").warnings[0]
    assert "collapsed" in cross_validate(examples).warnings[0]


def test_input_far_from_training_is_reported():
    classifier = train(pairs(60))
    assert evaluate(classifier, pairs(30, seed=1)).warnings == ()
    foreign = [replace(e, answer="Das Programm zeichnet Schaltpläne sehr gut") for e in pairs(10, seed=1)]
    assert "far from the training data (many unknown words" in evaluate(classifier, foreign).warnings[-1]
    assert "high answer length" in classifier.predict("KiCad routes boards. " * 50).unusual


def test_what_training_never_had_is_ignored():
    classifier = train(replace(example, context="") for example in pairs(20))
    asked = {"answer": "KiCad won 12 awards.", "question": "Which tool suits job 7?"}
    assert classifier.predict(**asked, context="KiCad won 12 awards.") == classifier.predict(**asked)


@pytest.mark.parametrize("answer", ["", " ", "?!", "\ud800", "字" * 10_000, "9 " * 100_000], ids=len)
def test_any_text_gets_a_chance(classifier, answer):
    assert 0 <= classifier.predict(answer).sound <= 1


def test_training_repeats_exactly():
    assert train(pairs(10)).digest == train(pairs(10)).digest != train(pairs(11)).digest


@pytest.mark.parametrize(
    "examples", [[], pairs(9), pairs(30)[::2], [replace(e, question="Same?") for e in pairs(30)]], ids=len
)
def test_too_few_groups_are_refused(examples):
    with pytest.raises(InputError, match="at least 10 groups"):
        train(examples)


def test_the_fewest_groups_allowed_can_be_cross_validated():
    singles = [replace(example, group=str(number)) for number, example in enumerate(pairs(10))]
    assert cross_validate(singles).pooled.answers == 20
