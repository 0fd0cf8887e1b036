import json

import pytest

from grounding import InputError
from grounding.checks import Assessment, Check, Claim, Finding
from grounding.checks.claims import ClaimCheck
from grounding.checks.classifier import ClassifierCheck, evaluate, read_examples
from tests.classifier.answers import INVENTORY, subject

SOUND = "KiCad draws schematics and routes boards. Good luck."
INVENTED = "KiCad orders parts overnight. Good luck."


class Doubter:
    name = "doubter"

    def __init__(self):
        self.options, self.asked = {"strict": True}, []

    def __call__(self, subject):
        self.asked.append(subject.text)
        claim = Claim(text=subject.text, start=0, end=5, item="KiCad", verdict="contradicted", score=0.1)
        finding = Finding(kind="claim", message="No.")
        return Assessment(check=self.name, score=0.1, claims=[claim], findings=[finding], escalate=True)


def test_clear_cases_need_no_second_opinion(classifier):
    check = ClassifierCheck(classifier, unsure=(second := Doubter()))
    passed, failed = check(subject(SOUND)), check(subject(INVENTED))
    assert isinstance(check, Check)
    assert (passed.findings, passed.warnings) == ((), ())
    assert [finding.kind for finding in failed.findings] == ["likely_hallucination"]
    assert failed.score < 0.3 < 0.7 < passed.score
    assert second.asked == []


def test_low_confidence_passes_on_the_second_opinion(classifier):
    done = ClassifierCheck(classifier, confident=1, unsure=Doubter())(subject(SOUND))
    assert (done.check, done.score, done.escalate) == ("classifier", 0.1, True)
    assert (done.claims[0].verdict, done.findings[0].kind) == ("contradicted", "claim")


def test_the_second_opinion_is_claim_verification_by_default(classifier):
    answer = subject("KiCad is under the MIT licence.")
    done, claims = ClassifierCheck(classifier, threshold=0, confident=1)(answer), ClaimCheck()(answer)
    assert (done.score, done.claims, done.findings) == (claims.score, claims.claims, claims.findings)


def test_low_confidence_can_go_straight_to_a_retry(classifier):
    done = ClassifierCheck(classifier, confident=1, unsure="retry")(subject(SOUND))
    assert [finding.kind for finding in done.findings] == ["low_confidence"]


def test_a_good_score_does_not_clear_an_answer_far_from_training(classifier):
    check = ClassifierCheck(classifier, threshold=0, confident=0, unsure=(second := Doubter()))
    assert "far from" in check(subject(SOUND * 30)).warnings[0]
    assert second.asked == [SOUND * 30]


def test_the_check_sees_what_training_saw(classifier, labelled):
    examples = read_examples(labelled, INVENTORY)[:10]
    assert all(example.context for example in examples)
    check = ClassifierCheck(classifier, unsure="retry")
    assert (
        tuple(check(subject(e.answer, e.question)).score for e in examples)
        == evaluate(classifier, examples).sound
    )


def test_options_identify_the_weights_and_the_second_opinion(classifier, tmp_path):
    classifier.save(tmp_path / "c.json")
    assert json.loads(json.dumps(ClassifierCheck(tmp_path / "c.json", "pcb", unsure=Doubter()).options)) == {
        "classifier": classifier.digest,
        "domain": "pcb",
        "threshold": 0.3,
        "confident": 0.7,
        "unsure": {"name": "doubter", "strict": True},
    }


@pytest.mark.parametrize("option", [{"threshold": 30}, {"confident": float("nan")}, {"unsure": "ask"}])
def test_bad_options_are_refused(classifier, option):
    with pytest.raises(InputError, match=next(iter(option))):
        ClassifierCheck(classifier, **option)
