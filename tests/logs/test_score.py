from pathlib import Path

from grounding.detect import BLOCK_CONFIDENCE, REPORT_CONFIDENCE

# Install commands are found by rule, whatever the weights.
TEXT = "Run `pip install quillmark` on Linux. It is the best of them."


def test_the_shipped_labels(run):
    lines = [line for line in run("score", "--json").lines() if line["form"] == "all"]
    assert [line["confidence"] for line in lines] == [REPORT_CONFIDENCE, BLOCK_CONFIDENCE]
    assert lines[0]["recall"] >= lines[1]["recall"] > 0


def test_own_labels_as_json_lines_or_a_table(run, write_log):
    Path("labels.csv").write_text(f'text;tools;neutral\n"{TEXT}";quillmark|them;Linux\n')
    mentions = write_log(
        [{"text": TEXT, "mentions": [{"text": "quillmark"}, {"text": "them"}]}], "mentions.jsonl"
    )
    for labels in (write_log([{"text": TEXT, "tools": ["quillmark", "them"]}]), mentions, "labels.csv"):
        line = run("score", labels, "--confidence", 0.5, "--json").lines()[0]
        assert (line["names"], line["recall"]) == (2, 0.5)
    assert "0.500" in run("score", "labels.csv").out


def test_every_bad_label_is_listed(run, write_log):
    result = run(
        "score",
        write_log([{"text": TEXT}, {"text": TEXT, "tools": []}, {"text": TEXT, "tools": ["Quillmark"]}]),
    )
    assert result.status == 2 and "2 problems" in result.err and "line 3" in result.err
    assert run("score", write_log([])).status == 2
