"""A user's mistake gets a message, and never a pass."""

import json

import pytest

from grounding import InputError, ScriptedModel, Trace
from grounding.audit.auditor import MAX_ANSWER_LENGTH
from grounding.checks import Assessment
from grounding.receipts import check_log, create_keys
from tests.oversight.conftest import QUESTION, RECORDS, picks


class Fixed:
    name = "fixed"

    def __init__(self, assessment, **options):
        self.assessment, self.options = assessment, options

    def __call__(self, subject):
        return self.assessment


@pytest.fixture
def tools(tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps(RECORDS))
    return "--inventory", tmp_path / "tools.json", "--embedder", "none"


@pytest.mark.parametrize("given", [{"answer": "Use RouteWizard Pro."}, 5, None, iter(["Use KiCad."])])
def test_only_texts_are_verified(base, given):
    with pytest.raises(InputError, match="JSON text"):
        base.verify(given)


@pytest.mark.parametrize("made", [None, True, Assessment(check="fixed", score=5)])
def test_a_check_must_return_an_assessment(base, made):
    with pytest.raises(InputError, match="fixed check must return"):
        base.with_options(checks=[Fixed(made)]).verify("Use KiCad.")


def test_a_checks_options_must_fit_in_a_trace(base):
    with pytest.raises(InputError, match="JSON object"):
        base.with_options(checks=[Fixed(None, client=object())])


def test_none_turns_checks_and_the_panel_off(base):
    plain = base.with_options(checks="flags", panel=ScriptedModel("")).with_options(checks=None, panel=None)
    assert (plain.checks, plain.panel) == ((), ())


def test_samples_that_pass_with_no_trust_still_give_an_answer(ask):
    check = Fixed(Assessment(check="fixed", score=0))
    result, _ = ask(picks("KiCad"), checks=[check], vote=2, max_samples=3, flagged="downweight")
    assert (result.vote.decided, result.vote.flagged, result.stopped) == (False, 0, None)


def test_observe_reports_an_answer_that_the_panel_would_withhold(base):
    doubted = base.with_options(panel=ScriptedModel(picks("Altium Designer")), max_risk=0.5)
    result = doubted.wrap(lambda question: "Use KiCad.", policy="observe")(QUESTION)
    assert (result.status, result.action, result.items) == ("rejected", "observed", ())
    assert (result.output, result.stopped) == ("Use KiCad.", "disagreement")


def test_a_trace_can_be_stored_whatever_a_finding_quotes(base):
    result = base.wrap(lambda question: {"picks": [{"name": "Z\ud800"}]}, policy="retry")(QUESTION)
    assert Trace.model_validate_json(result.trace.model_dump_json()).final.findings


def test_an_answer_over_the_limit_does_not_end_a_batch(run, tools, tmp_path):
    texts = ["x" * (MAX_ANSWER_LENGTH + 1), "Use KiCad."]
    (tmp_path / "a.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    done = run("verify", *tools, tmp_path / "a.jsonl", "--json")
    assert (done.status, [line["decision"] for line in done.lines()]) == (2, ["proceed"])
    assert "Split it" in done.err


def test_hindsight_refuses_a_folder_that_is_no_run(run, tmp_path):
    done = run("hindsight", tmp_path)
    assert done.status == 2 and "holds no run" in done.err


def test_an_export_says_when_it_allows_nothing_or_was_given_no_schema(run, tools, tmp_path):
    assert "no item is eligible" in run("schema", *tools, "--where", "platforms=Amiga").err
    (tmp_path / "null.json").write_text("null")
    assert run("schema", *tools, "--output", tmp_path / "null.json").status == 2


def test_an_empty_head_is_not_taken_for_none(tmp_path):
    (tmp_path / "log").touch()
    with pytest.raises(InputError, match="64 hex"):
        check_log(tmp_path / "log", create_keys(tmp_path / "key"), head="")


def test_a_key_needs_its_folder(tmp_path):
    with pytest.raises(InputError, match="folder that exists"):
        create_keys(tmp_path / "missing" / "key")
