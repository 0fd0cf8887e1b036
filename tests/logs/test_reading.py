import codecs
import gzip
import io
import json
import sys
from pathlib import Path

import pytest

from grounding import ClosedInventoryWarning, InputError
from grounding.logs import Answer, Skipped, read_answers, records, streams

RECORDS = [{"id": "007", "text": 'Café, try KiCad;\r\n"really"'}, {"id": "b", "text": " LTspice"}]
EXPECTED = [(record["id"], record["text"]) for record in RECORDS]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
CSV = 'id,text\r\n007,"Café, try KiCad;\r\n""really"""\r\nb, LTspice\r\n'
SEMICOLONS = 'ID;Answer\n007;"Café, try KiCad;\r\n""really"""\n;\nID;Answer\nb; LTspice\n'
ASKED = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Q"}]
COMPLETION = {"id": "c1", "choices": [{"message": {"role": "assistant", "content": "A"}}]}
RESPONSE = {
    "id": "r1",
    "error": None,
    "text": {"format": {"type": "text"}},
    "output": [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hmm"}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "A"}]},
    ],
}


def read(name, data, **options):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return list(read_answers(name, **options))


def outline(entries):
    return [entry.text if isinstance(entry, Answer) else entry.line for entry in entries]


SAVED = {
    "a.jsonl": LINES.encode(),
    "bom.jsonl": codecs.BOM_UTF8 + LINES.replace("}\n", "}\r\n\r\n").encode(),
    "joined.jsonl": b"".join(codecs.BOM_UTF8 + line for line in LINES.encode().splitlines(keepends=True)),
    "utf16.jsonl": LINES.encode("utf-16"),
    "utf16-unmarked.txt": LINES.encode("utf-16-le"),
    "windows.jsonl": LINES.encode("cp1252"),
    "a.jsonl.2.gz": gzip.compress(LINES.encode("utf-16")),
    "array.json": json.dumps(RECORDS).encode(),
    "pretty.json": json.dumps(RECORDS, indent=2).encode(),
    "pasted.json": f"```json\n// March\n{json.dumps(RECORDS, indent=2)}\n```\n".encode(),
    "pasted.csv": f"```csv\n{CSV}```\n".encode(),
    "jq.jsonl": "\n".join(json.dumps(record, indent=2) for record in RECORDS).encode(),
    "page.json": json.dumps({"object": "list", "data": RECORDS}).encode(),
    "a.csv": CSV.encode("utf-8-sig"),
    "titled.csv": f"sep=;\nSupport answers, March\n\n{SEMICOLONS}".encode("cp1252"),
    "excel.txt": CSV.replace("id,", "id\t").replace("7,", "7\t").replace("b,", "b\t").encode("utf-16"),
    "a.csv.gz": gzip.compress(CSV.encode()),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_read_the_same_however_they_were_saved(name):
    assert [(answer.id, answer.text) for answer in read(name, SAVED[name])] == EXPECTED


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.2.gz", "pretty.json", "a.csv"])
def test_standard_input_needs_no_format(name, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED[name])))
    assert [(answer.id, answer.text) for answer in read_answers("-")] == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "# Tools\r\n\r\nTry KiCad.\r\n",
        '{"picks": [{"name": "KiCad"}]}',
        '```json\n{"text": "KiCad"}\n```\n',
        "| Tool | Answer |\n|---|---|\n| KiCad | yes |\n",
        "Answer, in short: use KiCad for that board.\n",
    ],
)
def test_a_text_file_is_one_answer_with_its_line_ends(text):
    assert [(answer.id, answer.text) for answer in read("a.txt", text)] == [("a.txt", text)]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"id": 0, "prompt": "Q", "response": "A"}, [(0, "A", "Q")]),
        ({"id": ["x", 1], "text": ""}, [(["x", 1], "", "")]),
        ({"Question": "Q", "Answer": "A"}, [("log.jsonl:1", "A", "Q")]),
        (COMPLETION, [("c1", "A", "")]),
        ({"id": 1, "choices": [{"text": "A"}, {"text": "B"}]}, [(1, "A", ""), (1, "B", "")]),
        ({"id": 1, "choices": [{"message": {"content": None, "refusal": "No"}}]}, [(1, "No", "")]),
        ({"request": {"messages": ASKED}, "response": COMPLETION}, [("c1", "A", "Q")]),
        (
            {"id": "b", "custom_id": "mine", "response": {"body": COMPLETION}, "error": None},
            [("mine", "A", "")],
        ),
        ({"custom_id": "mine", "response": {"body": RESPONSE}}, [("mine", "A", "")]),
        (RESPONSE | {"input": "Q"}, [("r1", "A", "Q")]),
        (
            {
                "id": 1,
                "messages": [
                    *ASKED,
                    {"role": "assistant", "content": "A"},
                    {"role": "user", "content": [{"type": "text", "text": "Q2"}]},
                    {"role": "assistant", "content": None, "tool_calls": [{}]},
                    {"role": "tool", "content": "T"},
                    {"role": "assistant", "content": "B"},
                ],
            },
            [(1, "A", "Q"), (1, "B", "Q2")],
        ),
    ],
)
def test_record_shapes(record, expected, write_log):
    assert [(a.id, a.text, a.question) for a in read_answers(write_log([record]))] == expected


@pytest.mark.parametrize(
    ("record", "broken"),
    [
        ({"custom_id": "1", "response": None, "error": {"code": "expired"}}, False),
        ({"custom_id": "1", "response": {"status_code": 400, "body": {"error": {"message": "Bad"}}}}, False),
        ({"choices": [{"message": {"role": "assistant", "content": None, "tool_calls": [{}]}}]}, False),
        ({"output": [{"type": "function_call", "arguments": "{}"}]}, False),
        ({"role": "user", "content": "Is TeamViewer good?"}, False),
        ({"choices": [{"delta": {"content": "Ki"}}]}, True),
        ({"messages": ASKED, "generation": "A"}, True),
        ({"content": None, "error": None, "generation": "A"}, False),
        ({"answer": {"picks": ["KiCad"]}}, True),
        ({"text": 5}, True),
        (None, True),
    ],
)
def test_records_without_an_answer(record, broken, write_log):
    (entry,) = read_answers(write_log([record]))
    assert (entry.line, entry.broken) == (1, broken)


def test_a_chosen_field(write_log):
    log = write_log(
        [{"text": "no", "out": [{"say": "A"}]}, {"out": [{"say": {"pick": "é"}}]}, {"text": "no"}]
    )
    entries = list(read_answers(log, field="out.0.say"))
    assert outline(entries) == ["A", '{"pick": "é"}', 3]
    assert "'out.0.say'" in entries[2].reason


def test_broken_json_lines_cost_only_themselves(monkeypatch):
    monkeypatch.setattr(streams, "MAX_RECORD_LENGTH", 5000)
    monkeypatch.setattr(records, "MAX_RECORD_LENGTH", 5000)
    lines = [b'{"text": "cut', b'{"text": "A"}', b"", b'{"text": "\x81"}', b"[" * 4000, b"x" * 12_000]
    entries = read("a.jsonl", b"\n".join([*lines, b'{"text": "B"}', b"\0\0"]))
    assert outline(entries) == [1, "A", 4, 5, 6, "B", 8]


def test_broken_csv_rows_cost_only_themselves():
    rows = 'id,text\n1,"open\n2,A\n3,"B\nC"\n4,one,two\n5\n6,"' + "x" * 200_000 + '"\n7,"open\n8,D\n'
    assert outline(read("a.csv", rows)) == [2, "A", "B\nC", 6, 7, "x" * 200_000, 9, "D"]


def test_an_array_streams_up_to_its_fault():
    text = json.dumps([{"text": "A" * 100}] * 2000, indent=1)
    entries = read("a.json", text[:-20])
    assert outline(entries) == ["A" * 100] * 1999 + [2 + 3 * 1999]


@pytest.mark.parametrize(
    ("name", "data", "advice"),
    [
        ("cut.jsonl.gz", gzip.compress(LINES.encode() * 500)[:-30], "cannot be read"),
        ("a.csv", b"PK\x03\x04...", "save it as CSV"),
        ("a.csv", b"id,said\n1,A\n", "--field"),
        ("a.csv", b"text,text\nA,B\n", "Rename"),
        ("a.md", "Используйте KiCad".encode("cp1251"), "--log-encoding"),
        ("a.md", b"word " * 300_000, "one answer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_says_why(name, data, advice):
    last = read(name, data)[-1]
    assert isinstance(last, Skipped) and last.broken and advice in last.reason


def test_a_named_encoding():
    assert outline(read("a.md", "Используйте".encode("cp1251"), encoding="cp1251")) == ["Используйте"]
    with pytest.raises(InputError, match="no encoding"):
        read_answers("a.md", encoding="klingon")


def test_folders_are_read_in_order_without_hidden_or_other_files():
    for name in ("logs/b.md", "logs/a.txt", "logs/old/c.log.1", "logs/.git/x.md", "logs/cat.png"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(Path(name).name)
    with pytest.warns(ClosedInventoryWarning, match=r"cat\.png"):
        assert outline(read_answers("logs")) == ["a.txt", "b.md", "c.log.1"]
