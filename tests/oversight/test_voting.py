import pytest

from grounding import Grounder, ModelError, Question, ScriptedModel
from grounding.calibration import calibrate
from tests.oversight.conftest import QUESTION, Hedges, picks

KICAD, ALTIUM, NOTHING = picks("KiCad"), picks("Altium Designer"), picks()
HEDGED = picks("Altium Designer", reason="perhaps, perhaps")


def test_it_samples_until_one_item_leads(ask):
    result, requests = ask(ALTIUM, KICAD, picks("kicad"), KICAD, ALTIUM, vote=2, seed=7)
    assert ([pick.name for pick in result.items], result.vote.decided) == (["KiCad"], True)
    assert list(result.vote.tally.values()) == [3, 1]
    assert [request.seed for request in requests] == [8, 9, 10, 11]
    assert all(request.temperature > 0 for request in requests)


def test_abstention_is_a_candidate(ask):
    result, _ = ask(KICAD, NOTHING, vote=2)
    assert (result.status, result.vote.abstentions) == ("abstained", 3)


def test_the_cap_ends_an_open_vote_with_a_warning(ask):
    result, _ = ask(KICAD, ALTIUM, KICAD, ALTIUM, vote=3, max_samples=3)
    assert (result.items[0].name, result.vote.decided, result.vote.samples) == ("KiCad", False, 3)
    assert "No answer led by 3" in result.warnings[0]


@pytest.mark.parametrize(
    ("flagged", "tally", "samples"), [("drop", [2], 3), ("downweight", [3, 0.25], 4), ("regenerate", [2], 2)]
)
def test_what_becomes_of_a_flagged_sample(ask, flagged, tally, samples):
    result, _ = ask(HEDGED, KICAD, vote=2, flagged=flagged, checks=Hedges())
    assert (result.items[0].name, list(result.vote.tally.values()), result.vote.samples) == (
        "KiCad",
        tally,
        samples,
    )


@pytest.mark.parametrize("flagged", ["drop", "downweight", "regenerate"])
def test_if_every_sample_is_flagged_it_escalates(ask, flagged):
    handed = []
    result, _ = ask(HEDGED, vote=1, flagged=flagged, checks=Hedges(), on_escalate=handed.append)
    assert (result.status, result.stopped, len(handed)) == ("rejected", "all_flagged", 1)
    assert "not independent" in result.warnings[0]


def test_a_failure_in_mid_vote_keeps_the_clean_samples(ask):
    result, _ = ask(KICAD, ModelError("down"), vote=3)
    assert (result.status, result.findings, "down" in result.warnings[0]) == ("grounded", (), True)
    assert ask(ModelError("down"), vote=3)[0].status == "error"


def test_a_wrapped_agent_and_stored_samples_can_be_voted_on(base):
    texts = [
        "Use Altium Designer.",
        "Try RouteWizard Pro.",
        "Use KiCad.",
        "I would use KiCad.",
        "Go with KiCad.",
    ]
    answers = iter(texts)
    result = base.with_options(vote=2).wrap(lambda question: next(answers))(QUESTION)
    assert (result.text, result.vote.flagged) == ("Use KiCad.", 1)
    assert base.verify(texts).text == "Use KiCad."
    mending = base.with_options(vote=2).wrap(lambda q: "Use KiCad. Or try RouteWizard Pro.", policy="remove")
    assert mending(QUESTION).stopped == "all_flagged"


def named(name, *replies):
    model = ScriptedModel(*replies)
    model.name = name
    return model


def test_consensus_rates_the_answer_and_may_withhold_it(ask, base):
    panel = [named("a", KICAD), named("b", ALTIUM), named("c", NOTHING), named("d", ModelError("down"))]
    result, _ = ask(KICAD, panel=panel)
    assert (result.status, result.consensus.answer.agreement, result.consensus.answer.risk) == (
        "grounded",
        0.333,
        0.667,
    )
    assert "d is left out" in result.warnings[0]
    strict = base.with_options(panel=panel, max_risk=0.5)
    for withheld in (ask(KICAD, panel=panel, max_risk=0.5)[0], strict.wrap(lambda q: "Use KiCad.")(QUESTION)):
        assert (withheld.status, withheld.stopped, withheld.items) == ("rejected", "disagreement", ())
    assert strict.verify("Use KiCad.", question=QUESTION).decision == "escalate"
    assert strict.wrap(lambda q: "Use KiCad.", policy="observe")(QUESTION).text == "Use KiCad."
    assert ask(KICAD, panel=panel[3:], max_risk=0.5)[0].stopped == "unchecked"


def test_calibrate_fits_each_models_noise(base):
    questions = [
        Question(
            id=n,
            query=f"What lays out {n} circuit boards?",
            expected=["KiCad" if n % 4 else "Altium Designer"],
        )
        for n in range(40)
    ]
    model = named("mine", KICAD)
    profile = calibrate(base.with_options(model=model), questions, rules=False).profile
    assert profile.models["mine"].noise == pytest.approx(0.25, abs=0.02)
    grounder = Grounder(base.inventory, model, embedder=None, profile=profile, panel=[named("other", ALTIUM)])
    assert grounder.ask(QUESTION).consensus.answer.risk == profile.models["mine"].noise


def test_a_local_model_votes_repeatably(base, local_model):
    grounder = base.with_options(model=local_model, vote=2, max_samples=3, seed=1)
    first, again = grounder.ask(QUESTION), grounder.ask(QUESTION)
    assert first.vote == again.vote
    assert sum(first.vote.tally.values()) + first.vote.abstentions == first.vote.samples >= 2
