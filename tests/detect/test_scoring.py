import pytest

from grounding.detect.scoring import score


def spans_of(*names):
    return lambda text: [(text.index(n), text.index(n) + len(n)) for n in names if n in text]


def test_figures_of_a_worked_example():
    record = {
        "text": "Tips: Alder and Birch Studio run on Linux or Unix. Alder beats Cedar, not Alderney.",
        "tools": ["Alder", "Birch Studio", "Cedar", "Absent"],
        "neutral": ["Linux", "Unix"],
    }
    scores = score([record], spans_of("Tips", "Alder", "Studio", "Linux"))["all"]
    assert scores.names == 3
    assert scores.precision == scores.recall == pytest.approx(2 / 3)
    assert scores.occurrence_recall == scores.neutral_flagged == 0.5
    assert scores.false_alarms == 1


def test_less_than_half_a_name_covers_it_without_finding_it():
    scores = score([{"text": "Use Birch Studio.", "mentions": [{"text": "Birch Studio"}]}], spans_of("Birch"))
    assert (scores["all"].precision, scores["all"].recall, scores["all"].occurrence_recall) == (0, 0, 1)


def test_prose_and_json_are_scored_apart():
    records = [
        {"text": "Use Alder.", "tools": ["Alder"]},
        {"text": '```json\n{"name": "Cedar"}\n```', "tools": ["Cedar"]},
    ]
    scores = score(records, spans_of("Alder"))
    assert {group: figures.recall for group, figures in scores.items()} == {"all": 0.5, "prose": 1, "json": 0}
    assert scores["all"].false_alarms == 0


@pytest.mark.parametrize(
    "record", [{"text": "a"}, {"tools": []}, {"text": "a", "tools": "a"}, {"text": "a", "tools": [""]}, ["a"]]
)
def test_a_malformed_record_is_named(record):
    with pytest.raises(ValueError, match="record 2"):
        score([{"text": "", "tools": []}, record], spans_of())
