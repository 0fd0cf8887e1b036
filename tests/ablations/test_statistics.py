import numpy as np
import pytest
from scipy import stats

from ablations.contrasts import effect_weights
from ablations.stats import contrast, holm, paired_sum, rate
from benchmarks import simulations
from grounding import CONFIGS, ScriptedModel


def yes_or_no(events, total):
    return np.array([(number < events, 1) for number in range(total)], dtype=float)


@pytest.mark.parametrize("events", [0, 1, 17, 60])
def test_one_response_a_question_gives_the_exact_binomial_interval(events):
    interval = rate(yes_or_no(events, 60))
    assert (interval.low, interval.high) == pytest.approx(tuple(stats.binomtest(events, 60).proportion_ci()))


@pytest.mark.parametrize("events", [0, 17])
def test_identical_repeats_add_no_certainty(events):
    assert rate(yes_or_no(events, 60) * 10).high == pytest.approx(rate(yes_or_no(events, 60)).high, abs=0.01)


@pytest.mark.parametrize("events", [0, 30])
def test_arms_that_always_agreed_may_still_differ(events):
    gap = paired_sum([yes_or_no(events, 60)] * 2, [1, -1])
    assert gap.low < -0.04 < 0.04 < gap.high


def test_the_paired_test_is_mcnemars_for_yes_or_no():
    assert contrast([yes_or_no(20, 60), yes_or_no(14, 60)], [1, -1]).p == pytest.approx(2 * 0.5**6)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_effects_use_only_complete_blocks():
    study = [CONFIGS[f"C{number}"] for number in range(6)]
    weights = {config.name: weight for config, weight in effect_weights(["schema"], study).items()}
    assert weights == {"C3": 0.5, "C0": -0.5, "C5": 0.5, "C4": -0.5}
    assert not effect_weights(["context", "schema"], study)


def test_a_run_shows_the_mechanism_that_matters(experiment):
    model = ScriptedModel(
        lambda request: ScriptedModel.picks("KiCad" if request.form.names else "RouteWizard")
    )
    summary = experiment(
        model, questions=[f"Which tool does job {n}?" for n in range(10)], configs=list(CONFIGS)
    )
    effects = {test.name: test for test in summary.effects if test.metric == "hr"}
    assert len(effects) == 7
    assert {name: t.difference.value for name, t in effects.items() if t.p_holm < 0.05} == {"vocabulary": -1}
    assert effects["vocabulary"].p_holm == pytest.approx(7 * effects["vocabulary"].p)
    assert "C2 (vocabulary) scores best" in summary.conclusion[0]


@pytest.mark.parametrize(("true", "questions"), [(0.01, 60), (0.5, 15)])
def test_rates_are_covered_where_a_naive_interval_fails(true, questions):
    ours, naive = simulations.rate_coverage(true, questions, 0.5, trials=200)
    assert naive < 0.85 < 0.94 <= ours


def test_contrasts_are_covered_and_false_alarms_are_rare():
    assert simulations.contrast_coverage([0.02, 0.01], [1, -1], 60, trials=150) >= 0.94
    assert simulations.rejections([0.5, 0.5], [1, -1], 30, trials=100) <= 0.08


def test_a_planted_anomaly_is_found_and_its_absence_shown():
    assert simulations.verdicts((0.6, 0.8), (0.85, 0.85), 60, trials=40)["anomaly"] >= 0.9
    assert simulations.verdicts((0.6, 0.5), (0.85, 0.85), 200, trials=20)["no anomaly"] >= 0.9


def test_an_anomaly_of_detector_bias_is_not_confirmed():
    shares = simulations.verdicts((0.6, 0.6), (0.5, 0.9), 300, trials=60)
    assert shares["anomaly"] <= 0.05 < 0.9 <= shares["raw gap"]
