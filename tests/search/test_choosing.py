import json
import math
from pathlib import Path

import pytest

from grounding import (
    ClosedInventoryWarning,
    Grounder,
    InputError,
    Inventory,
    Item,
    Profile,
    Question,
    ScriptedModel,
    example_inventory,
    example_questions,
)
from grounding.calibration import calibrate, read_labelled
from grounding.models import NameScores, Reply, Traits

GERBER = "Which software can view Gerber files?"
QUESTIONS = example_questions()
EXPECTED = {question.query: question.expected for question in QUESTIONS}


@pytest.fixture(scope="module")
def alone():
    return Grounder(example_inventory(), None)


@pytest.fixture(scope="module")
def calibrated(alone):
    return calibrate(alone, QUESTIONS)


def last_offered(request):
    return ScriptedModel.picks(request.form.names[-1])


def knowing(request):
    query = json.loads(request.messages[1].content.rpartition("Request: ")[2])
    return ScriptedModel.picks(*[name for name in request.form.names if name in EXPECTED[query]][:1])


def test_search_alone_picks_with_a_confidence_or_says_why_not(alone):
    [pick, *_] = alone.ask(GERBER).items
    assert "Gerber" in pick.reason
    assert 0.5 < pick.confidence < 1
    nothing = alone.ask("Which sunscreen is best for toddlers?")
    assert (nothing.status, nothing.why, nothing.items, len(nothing.closest)) == (
        "abstained",
        "no_match",
        (),
        3,
    )


def test_an_uncalibrated_hosted_model_keeps_its_pick(alone):
    result = alone.with_options(model=ScriptedModel(last_offered)).ask(GERBER)
    assert (result.items[0].name, result.overrode_model) == (result.trace.shortlist[-1].name, False)
    assert result.items[0].confidence < alone.ask(GERBER).items[0].confidence


def test_a_small_model_cannot_spoil_a_clear_ranking(alone):
    def contrary(request):
        scores = {
            name: math.log(0.9 if name == request.form.names[-1] else 0.01) for name in request.form.names
        }
        return Reply(text=json.dumps(last_offered(request)), scores=NameScores(names=scores, nothing_fits=-5))

    model = ScriptedModel(contrary)
    model.traits = Traits(small=True)
    result = alone.with_options(model=model).ask(GERBER)
    assert result.items[0].name == alone.ask(GERBER).items[0].name
    assert (result.overrode_model, result.model_pick) == (True, result.trace.shortlist[-1].name)


def test_calibration_hands_the_choice_to_a_model_that_knows(alone):
    model = ScriptedModel(knowing)
    profile = calibrate(alone.with_options(model=model), QUESTIONS[:40]).profile
    grounder = Grounder(alone.inventory, model, profile=profile, embedder=alone.search.embedder)
    for question in QUESTIONS[40:]:
        result = grounder.ask(question.query)
        within_reach = any(candidate.name in question.expected for candidate in result.trace.shortlist)
        assert [item.name in question.expected for item in result.items[:1]] == [True] * within_reach


def test_calibration_overrules_a_model_that_does_not_and_keeps_no_idle_rule(alone):
    done = calibrate(alone.with_options(model=ScriptedModel(last_offered)), QUESTIONS)
    assert done.held_out["scripted"].first_pick_right >= done.held_out["none"].first_pick_right - 0.05
    assert (done.rules_tried > 0, done.profile.models["scripted"].rules) == (True, ())


def test_a_rule_that_helps_is_kept_and_reaches_the_prompt(alone):
    def eager(request):
        reply = knowing(request)
        told = "say that nothing fits" in request.messages[1].content
        return reply if reply["picks"] or told else ScriptedModel.picks(request.form.names[0])

    model = ScriptedModel(eager)
    profile = calibrate(alone.with_options(model=model), QUESTIONS, max_refused=0).profile
    [rule] = profile.models["scripted"].rules
    Grounder(alone.inventory, model, profile=profile, embedder=alone.search.embedder).ask(QUESTIONS[0].query)
    assert rule.text in model.requests[-1].messages[1].content


def test_held_out_figures_do_not_come_from_the_examples_themselves(alone):
    names = [item.name for item in alone.inventory]
    arbitrary = [Question(id=n, query=f"code word {n * 7919}", expected=(names[n],)) for n in range(30)]
    assert calibrate(alone, arbitrary).held_out["none"].first_pick_right < 0.2


def test_a_chosen_error_rate_trades_coverage_for_accuracy(alone, calibrated):
    usual, strict = calibrated.held_out["none"], calibrate(alone, QUESTIONS, max_error=0.1).held_out["none"]
    assert strict.error_rate < usual.error_rate
    assert strict.wrongly_abstained > usual.wrongly_abstained


def test_a_profile_outlives_added_and_removed_items(alone, calibrated):
    new = Item(name="HiveWatch", description="Monitors the weight and temperature of beehives.")
    edited = Inventory([*alone.inventory.items[20:], new])
    grounder = Grounder(edited, None, profile=calibrated.profile, embedder=alone.search.embedder)
    assert grounder.ask("How can I keep an eye on my bees' hives?").items[0].name == "HiveWatch"


def test_thresholds_are_not_used_with_another_embedder(alone, calibrated):
    with pytest.warns(ClosedInventoryWarning, match="another embedder"):
        assert Grounder(alone.inventory, None, profile=calibrated.profile, embedder=None).ask(GERBER).items


def test_reviewed_answers_are_labels(tmp_path):
    lines = [
        {"query": "a", "status": "grounded", "items": [{"name": "KiCad"}], "text": "x", "correct": True},
        {"query": "b", "status": "abstained", "items": [], "text": "x", "correct": True},
        {"query": "c", "status": "grounded", "items": [{"name": "KiCad"}], "text": "x", "expected": ["Qucs"]},
        {"query": "d", "status": "grounded", "items": [{"name": "KiCad"}], "text": "x", "correct": False},
    ]
    (tmp_path / "r.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert [q.expected for q in read_labelled(tmp_path / "r.jsonl")] == [("KiCad",), (), ("Qucs",), None]


@pytest.mark.parametrize(
    ("questions", "message"),
    [(QUESTIONS[:5], "at least 20"), ([Question(id=9, query="x", expected=("Nope",))], "'Nope'")],
)
def test_unusable_labels_are_refused(alone, questions, message):
    with pytest.raises(InputError, match=message):
        calibrate(alone, questions)


def test_the_first_profile_format_opens_and_a_newer_one_is_refused(tmp_path):
    profile = Profile.load(Path(__file__).with_name("profile-1.json"))
    assert (profile.models["openai:m"].rules[0].item, profile.models["none"].policy.min_score) == (
        "KiCad",
        0.2,
    )
    (tmp_path / "p.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="newer"):
        Profile.load(tmp_path / "p.json")


def test_the_command_writes_a_profile_that_ask_reads_and_spares_other_files(run, tmp_path):
    source, out = ("--inventory", "example", "--embedder", "none"), tmp_path / "profile.json"
    assert "Coverage" in run("calibrate", *source, "--queries", "example", "--out", out).out
    [line] = run("ask", *source, "--model", "none", "--profile", out, "--json", QUESTIONS[4].query).lines()
    assert line["items"][0]["name"] in QUESTIONS[4].expected
    out.write_text("my notes")
    assert (run("calibrate", *source, "--queries", "example", "--out", out).status, out.read_text()) == (
        2,
        "my notes",
    )
