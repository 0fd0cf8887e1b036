import json

import pytest

from grounding import InputError, ModelError, ScriptedModel
from grounding.checks import Evidence
from grounding.checks.claims import ClaimCheck, Documents

NOTES = """# KiCad
It exports STEP models. LibrePCB imports Eagle projects.
- No cloud vault

# Others
Autodesk Fusion is paid. Zorkcad is old. It reads DXF drawings.
"""


def verdicts(assessment):
    return [claim.verdict for claim in assessment.claims]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("KiCad exports STEP models.", "supported"),
        ("KiCad has a cloud vault.", "contradicted"),
        ("Autodesk Fusion is free.", "contradicted"),
        ("KiCad imports Eagle projects.", "unverifiable"),
        ("LibrePCB exports STEP models.", "unverifiable"),
        ("Autodesk Fusion reads DXF drawings.", "unverifiable"),
    ],
)
def test_a_passage_counts_only_for_its_own_item(assess, text, verdict):
    assert verdicts(assess(text, evidence=Documents(texts=NOTES))) == [verdict]


def test_a_file_named_after_an_item_is_about_it(assess, tmp_path):
    (tmp_path / "kicad.md").write_text("Exports STEP models. It is paid.", "utf-8")
    exports, free = assess("KiCad exports STEP models and is free.", evidence=tmp_path).claims
    assert (exports.verdict, exports.evidence[0].source) == ("supported", "kicad.md")
    assert free.verdict == "supported"  # The record comes first.


def test_documents_that_disagree_settle_nothing(assess):
    documents = Documents(texts=["PSpice is free.", "PSpice is paid."])
    assert verdicts(assess("PSpice is free.", evidence=documents)) == ["unverifiable"]


def test_options_change_with_the_documents():
    assert ClaimCheck(Documents(texts="a")).options != ClaimCheck(Documents(texts="b")).options


@pytest.mark.parametrize("name", ["missing.md", "paper.pdf", "."])
def test_unreadable_evidence_is_refused(tmp_path, name):
    (tmp_path / "paper.pdf").write_bytes(b"%PDF-1.7")
    with pytest.raises(InputError):
        ClaimCheck(tmp_path / name)


def test_a_source_of_your_own(assess):
    class Wiki:
        def find(self, claim, item, inventory):
            if "vault" in claim:
                raise OSError("token=secret")
            return [Evidence(text="KiCad exports STEP models.", source="wiki")]

    assessment = assess("KiCad and LTspice export STEP models. KiCad has a vault.", evidence=[Wiki()])
    assert verdicts(assessment) == ["supported", "unverifiable", "unverifiable"]
    assert assessment.escalate
    assert assessment.warnings == ("The evidence source Wiki failed: OSError.",)


def test_only_the_uncertain_rest_goes_to_the_verifier_quoted(assess):
    model = ScriptedModel("Supported.")
    claims = assess('KiCad is free. PSpice is free. KiCad draws "circuit" diagrams.', verifier=model).claims
    assert [(claim.verdict, claim.by) for claim in claims] == [
        ("supported", "rules"),
        ("unverifiable", "rules"),
        ("supported", "verifier"),
    ]
    [request] = model.requests
    _, claim = request.messages[-1].content.split("\n")
    assert json.loads(claim.removeprefix("Claim: ")) == 'KiCad draws "circuit" diagrams'


@pytest.mark.parametrize(
    "reply", ["", "Not supported", "Supported? No.", "supported or contradicted", ModelError("down")]
)
def test_a_failed_verifier_is_no_support(assess, reply):
    assessment = assess("KiCad draws diagrams.", verifier=ScriptedModel(reply))
    assert (verdicts(assessment), assessment.escalate, len(assessment.warnings)) == (
        ["unverifiable"],
        True,
        1,
    )


def test_calls_to_the_verifier_are_limited(assess):
    model = ScriptedModel("supported")
    assessment = assess(" ".join(f"KiCad draws kind{n}." for n in range(105)), verifier=model)
    assert (len(model.requests), verdicts(assessment)[-1], assessment.escalate) == (100, "unverifiable", True)


def test_an_nli_model_accepts_a_paraphrase_and_never_contradicts(assess):
    text = (
        "Xpedition lets several engineers edit the same layout simultaneously. FEMM is scriptable in Cobol."
    )
    assert verdicts(assess(text)) == ["unverifiable", "unverifiable"]
    assert verdicts(assess(text, verifier="nli:cross-encoder/nli-deberta-v3-xsmall")) == [
        "supported",
        "unverifiable",
    ]


def test_an_nli_model_that_cannot_load_escalates(assess, tmp_path):
    assessment = assess("KiCad draws diagrams.", verifier=f"nli:{tmp_path}")
    assert assessment.escalate
    assert "Cannot load" in assessment.warnings[0]
