import json

import pytest

from ablations import ablate
from grounding import AnswerRejected, InputError, Question, ReceiptLog, ScriptedModel
from grounding.receipts import check_log, create_keys, digest_of, policy_digest
from tests.oversight.conftest import QUESTION, RECORDS, picks


@pytest.fixture
def verify(run, tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps(RECORDS))

    def verify(texts, *options):
        lines = (json.dumps({"id": at, "text": text}) for at, text in enumerate(texts))
        (tmp_path / "answers.jsonl").write_text("\n".join(lines))
        return run(
            "verify",
            "--inventory",
            tmp_path / "tools.json",
            "--embedder",
            "none",
            tmp_path / "answers.jsonl",
            *options,
        )

    return verify


def test_the_command_gives_a_decision_for_each_answer(verify):
    texts = [
        "KiCad is free and runs on Linux.",
        "Altium Designer is free.",
        "Try RouteWizard Pro.",
        "KiCad won an Oscar.",
    ]
    done = verify(texts, "--json")
    good, false, unlisted, silent = done.lines()
    assert (good["decision"], [claim["verdict"] for claim in good["claims"]]) == (
        "proceed",
        ["supported"] * 2,
    )
    assert (false["decision"], false["claims"][0]["verdict"], "paid" in false["feedback"]) == (
        "retry",
        "contradicted",
        True,
    )
    assert (unlisted["decision"], unlisted["trust"]) == ("retry", 0)
    assert (silent["decision"], silent["claims"][0]["verdict"]) == ("retry", "unverifiable")
    assert good["trust"] > silent["trust"] > false["trust"]
    assert (done.status, verify(texts[:1]).status) == (1, 0)
    assert verify(texts[1:2], "--attempt", 3, "--json").lines()[0]["decision"] == "escalate"
    assert verify(texts[3:], "--unverifiable", "allow").status == 0


def test_flags_have_offsets_and_evidence_comes_from_documents(verify, tmp_path):
    (tmp_path / "notes.md").write_text("# KiCad\n\nKiCad exports STEP models.\n")
    text = "KiCad exports STEP models. It should probably work."
    [line] = verify([text], "--evidence", tmp_path / "notes.md", "--json").lines()
    assert line["claims"][0]["verdict"] == "supported"
    assert any("probably" in text[flag["start"] : flag["end"]] for flag in line["flags"])


def test_people_see_the_claim_its_evidence_and_no_escapes(verify):
    out = verify(["Altium Designer is free.\x1b[2J"]).out
    assert "[0] retry" in out and "contradicted" in out and "paid" in out and "\x1b" not in out


def test_bad_usage_is_refused(verify):
    assert "go together" in verify(["Hi"], "--receipts", "log").err
    assert "--classifier" in verify(["Hi"], "--domain", "qa").err
    assert verify([]).status == 2


def test_the_command_signs_and_escalates(verify, tmp_path):
    public = create_keys(tmp_path / "key")
    signing = "--receipts", tmp_path / "log", "--signing-key", tmp_path / "key"
    verify(["KiCad is free.", "KiCad is paid."], *signing, "--attempt", 3, "--escalations", tmp_path / "up")
    assert check_log(tmp_path / "log", public).receipts == 2
    assert json.loads((tmp_path / "up").read_text())["stopped"] == "attempts"


def test_every_way_in_leaves_one_receipt(base, tmp_path):
    public = create_keys(tmp_path / "key")
    grounder = base.with_options(receipts=ReceiptLog(tmp_path / "log", tmp_path / "key"), checks="claims")
    asked = grounder.with_options(model=ScriptedModel(picks("KiCad", reason="It is free."))).ask(QUESTION)
    with pytest.raises(AnswerRejected) as raised:
        grounder.wrap(lambda question: "KiCad is paid.", policy="raise")(QUESTION)
    verified = grounder.verify("KiCad is paid.")
    receipt = asked.receipt
    assert (receipt.question, receipt.answer) == (digest_of(QUESTION), digest_of(asked.text))
    assert (receipt.inventory, receipt.policy) == (base.inventory.digest, policy_digest(asked.trace))
    assert (receipt.decision, receipt.claims) == ("proceed", ("supported",))
    assert (raised.value.result.receipt.decision, verified.receipt.decision) == ("escalate", "retry")
    checked = check_log(tmp_path / "log", public)
    assert (checked.intact, checked.receipts) == (True, 3)
    assert "KiCad is" not in (tmp_path / "log").read_text()


def test_the_policy_digest_changes_with_anything_that_changes_verdicts(base):
    traces = [
        base.ask(QUESTION).trace,
        base.ask(QUESTION, where="price=free").trace,
        base.with_options(checks="flags").ask(QUESTION).trace,
        base.wrap(lambda question: "Hi")(QUESTION).trace,
        base.wrap(lambda question: "Hi", policy="observe")(QUESTION).trace,
    ]
    assert len(set(map(policy_digest, traces))) == len(traces)
    assert policy_digest(base.ask("Another?").trace) == policy_digest(traces[0])


def test_signals_are_ablation_arms_with_repair_metrics(base, tmp_path):
    def reply(request):
        return picks("KiCad", reason="It is free." if len(request.messages) > 2 else "It is paid.")

    def run(configs, **options):
        questions = [Question(id=1, query=QUESTION, expected=["KiCad"])]
        return ablate(
            base.inventory,
            questions,
            ScriptedModel(reply),
            out=tmp_path,
            configs=configs,
            embedder=None,
            **options,
        )

    panel = ScriptedModel(picks("LTspice"))
    arms = {
        arm.config: arm for arm in run("full,full+claims,full+vote+flags,full+consensus", panel=panel).arms
    }
    repaired = arms["full+claims"]
    assert (repaired.passed_first_try, repaired.passed_after_repair, repaired.attempts) == (0, 1, 2)
    assert (arms["full"].attempts, arms["full+flags+vote"].attempts) == (1, 2)
    assert arms["full+consensus"].stopped == {"disagreement": 1}
    assert "Passed at first try" in (tmp_path / "report.html").read_text()
    with pytest.raises(InputError, match=r"options of full\+consensus"):
        run("full+consensus", panel=[panel, panel])
    with pytest.raises(InputError, match="--classifier"):
        run("full+classifier")
