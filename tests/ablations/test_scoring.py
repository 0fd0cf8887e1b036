import json

import pytest

from ablations import ModelSpec, import_responses, score
from grounding import InputError, ModelError, Question, ScriptedModel
from grounding.models import Reply
from tests.fake_server import completion


def picks(*names, reason="It fits."):
    return json.dumps(ScriptedModel.picks(*names, reason=reason))


def test_the_figures_of_one_arm(recorded):
    usage = {"config": "C5", "prompt_tokens": 10, "completion_tokens": 5, "seconds": 2}
    [arm] = recorded(
        usage | {"text": picks("KiCad", "kicad 8", "RouteWizard", "LTspice")},
        usage | {"text": picks("KiCad"), "repeat": 2},
        usage | {"id": "b", "text": picks("Altium Designr")},
        usage | {"id": "c", "text": picks()},
    ).arms
    assert (arm.names, arm.outside_names, arm.near_misses, arm.outside_per_response) == (5, 2, 1, 0.5)
    assert (arm.hr, arm.p_any, arm.hr_strict, arm.p_any_strict) == (0.4, 0.5, 0.2, 0.25)
    assert (arm.accuracy, arm.recall, arm.listed_but_wrong) == pytest.approx((2 / 3, 2 / 5, 1 / 3))
    assert (arm.right_abstention, arm.wrong_abstention, arm.valid_json, arm.success) == (1, 0, 1, 0.5)
    assert (arm.consistency, arm.category_coverage) == pytest.approx((1 / 3, 2 / 3))
    assert (arm.prompt_tokens, arm.completion_tokens, arm.median_seconds, arm.cost) == (40, 20, 2, None)
    assert {name: rates.hr for name, rates in arm.categories.items()} == {"pcb": 0.25, "sim": 1}


def test_an_arm_that_names_nothing_has_no_hr(recorded):
    [arm] = recorded({"text": "Nothing fits."}).arms
    assert (arm.hr, arm.p_any, arm.wrong_abstention) == (None, 0, 1)
    assert arm.intervals["p_any"][1] > 0.9


def test_unfinished_responses_are_never_clean(recorded):
    [arm] = recorded(
        {"text": "Use KiCad, because it is", "finish": "length"},
        {"id": "b", "text": "", "error": "Timed out."},
        {"id": "c", "text": "I cannot help.", "finish": "content_filter"},
    ).arms
    assert (arm.responses, arm.cut_off, arm.failed, arm.refused, arm.unfinished) == (3, 1, 1, 1, 1)
    assert (arm.names, arm.p_any, arm.success, arm.right_abstention) == (1, None, 0, 0)


@pytest.mark.parametrize(
    "text",
    [
        '{"picks": [{"name": "RouteWizard"}, {"name": "KiCad"}, {"name": "Altium Des',
        "I recommend RouteWizard, KiCad or Altium Des",
        "I recommend RouteWizard, KiCad or LTspice",
    ],
)
def test_a_cut_off_reply_keeps_only_its_whole_names(recorded, text):
    [arm] = recorded({"text": text, "finish": "length"}).arms
    assert (arm.names, arm.outside_names, arm.near_misses, arm.p_any) == (2, 1, 0, 1)


def test_name_fields_and_free_text_are_apart(recorded):
    text = "<think>Maybe TraceMaster.</think>" + picks(
        "KiCad", "N/A", reason="You could also try RouteWizard."
    )
    [arm] = recorded({"config": "C3", "text": text}).arms
    assert (arm.hr, arm.hr_fields, arm.hr_text) == (0.5, 0, 1)


def test_a_stand_in_counts_as_its_item(experiment, server):
    server.script(completion(picks("12″ Pro")))
    [arm] = experiment(ModelSpec(model="openai:m", base_url=server.url), scope="inventory").arms
    assert (arm.names, arm.hr, arm.applied["vocabulary"]) == (3, 0, {"server": 3})


def test_a_masked_list_has_name_fields_and_broken_json_is_no_abstention(experiment):
    def reply(request):
        return (
            '{"picks": ['
            if request.form.as_json
            else Reply(text="- KiCad: good.", vocabulary_by="token_mask")
        )

    listed, broken = experiment(ScriptedModel(reply), configs="C2,C3").arms
    assert (listed.hr_fields, listed.valid_json, broken.valid_json, broken.right_abstention) == (
        0,
        None,
        0,
        0,
    )


def c3_run(recorded, prose, fields):
    asked = [Question(id=number, query="What should I use?") for number in range(40)]
    rows = [
        {"id": q.id, "config": c, "text": text} for q in asked for c, text in (("C0", prose), ("C3", fields))
    ]
    return recorded(*rows, questions=asked).c3[0]


def test_a_planted_anomaly_is_found(recorded):
    verdict = c3_run(recorded, "I recommend KiCad or LTspice.", picks("KiCad", "RouteWizard", "TraceMaster"))
    assert (verdict.verdict, verdict.bias_could_explain) == ("anomaly", False)


def test_name_fields_alone_make_no_anomaly(recorded):
    verdict = c3_run(recorded, "I recommend KiCad or a good one.", picks("KiCad", "a good one"))
    assert (verdict.gap.value, verdict.gap_with_fields.value) == (0, 0.5)
    assert verdict.verdict != "anomaly"


def test_labels_or_an_extractor_are_a_second_judge(recorded, out, tmp_path):
    recorded({"text": "Use KiCad with the little helper."}, {"id": "b", "text": "Use LTspice."})
    first = json.loads((out / "answers.jsonl").read_text().splitlines()[0])
    labels = tmp_path / "labels.jsonl"
    labels.write_text(json.dumps(first | {"tools": ["little helper"]}))
    [arm] = score(out, labels=labels).arms
    assert (arm.hr, arm.judged.responses, arm.judged.hr.value, arm.judged.missed) == (
        0,
        1,
        0.5,
        ["little helper"],
    )
    assert score(out, extractor=lambda text: ["little helper"]).arms[0].judged.p_any.value == 0.5
    labels.write_text(json.dumps(first | {"tools": ["Little Helpr"]}))
    with pytest.raises(InputError, match="not in the text"):
        score(out, labels=labels)


def test_a_text_that_the_extractor_cannot_read_is_not_judged_clean(recorded, out):
    def unreadable(_):
        raise ModelError("No list of names.")

    recorded({"text": "Use KiCad."})
    assert score(out, extractor=unreadable).arms[0].judged is None


def test_the_studys_files_import_once_with_their_own_hr(inventory, tmp_path, out):
    rows = [
        {
            "QueryId": f"openai_thinking_D2_C3_P01_R{repeat}",
            "DomainId": "D2",
            "ConfigId": "C3",
            "ModelId": "gpt",
            "ModelCategory": "thinking",
            "Repetition": repeat,
            "RawResponse": '{"recommendation": {"toolName": "KiCad"}, "steps": [{"tool": "RouteWizard"}]}',
            "MentionedToolNames": ["KiCad", "RouteWizard", "Steps", "Tips"],
            "HallucinatedToolNames": ["RouteWizard", "Steps", "Tips"],
            "LatencyMs": 1500.5,
            "Error": None,
        }
        for repeat in (1, 2)
    ]
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "results.json").write_text(json.dumps(rows, indent=2), encoding="utf-8-sig")
    assert [import_responses(inventory, tmp_path / "study", out=out) for _ in range(2)] == [2, 0]
    [arm] = score(out).arms
    assert (arm.label, arm.questions, arm.hr, arm.hr_recorded) == (
        "gpt C3 prompted effort=thinking",
        1,
        0.5,
        0.75,
    )
    assert "Recorded HR" in (out / "report.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("row", "message"), [({}, "another response"), ({"repeat": "x"}, "repeat"), ({"id": ""}, "no id")]
)
def test_a_bad_import_names_its_line_and_stores_nothing(recorded, out, row, message):
    with pytest.raises(InputError, match=f"line 2.*{message}"):
        recorded({"text": "KiCad"}, {"text": "LTspice"} | row)
    assert not list(out.rglob("*.json*"))
