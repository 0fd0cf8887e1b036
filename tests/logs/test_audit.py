import csv
import json
import threading
from html.parser import HTMLParser
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from grounding import Inventory
from grounding.logs import Answer, audit_logs, workers, write_report


def statuses(result):
    return [[(mention["name"], mention["status"]) for mention in line["mentions"]] for line in result.lines()]


def reported(audit, *args):
    audit(*args, "--report", "out.json")
    return json.loads(Path("out.json").read_text("utf-8"))


def test_json_output_is_one_line_for_each_answer(audit, log, answers):
    result = audit(log, "--json")
    assert result.status == 1
    assert [(line["id"], line["passed"]) for line in result.lines()] == [
        (1, True),
        ("two", False),
        (3, True),
        (4, False),
    ]
    for line, answer in zip(result.lines(), answers, strict=True):
        assert line["mentions"]
        assert all(answer["text"][m["start"] : m["end"]] == m["text"] for m in line["mentions"])
    assert "2 of 4 answers fail" in result.err


def test_offsets_count_line_ends_and_half_emoji(audit, write_log):
    Path("a.md").write_bytes(b"\xef\xbb\xbfHi.\r\n\r\nUse KiCad.")
    log = write_log([{"id": "\ud83d", "text": "\ud83d Use ZX-100."}])
    result = audit("a.md", log, "--json", "--report", "r.html", "--report", "r.json", "--run", "run.db")
    assert [(line["id"], line["mentions"][0]["start"]) for line in result.lines()] == [
        ("a.md", 11),
        ("\ud83d", 6),
    ]


def test_the_output_of_ask_passes(run, audit):
    asked = run(
        "ask", "--inventory", "tools.csv", "--model", "none", "--embedder", "none", "--json", "PCB design"
    )
    Path("asked.jsonl").write_text(asked.out)
    result = audit("asked.jsonl", "--json")
    assert result.status == 0 and ("KiCad", "listed") in statuses(result)[0]


def test_the_question_excuses_an_echo(audit, write_log):
    text = "KiCad can import files from ZX-100."
    result = audit(write_log([{"query": "What reads ZX-100 files?", "text": text}, {"text": text}]), "--json")
    assert [line["passed"] for line in result.lines()] == [True, False]


def test_rates_and_the_table_of_names(audit, log):
    report = reported(audit, log, "--by", "model")
    assert [report[rate] for rate in ("hr", "p_any", "hr_strict", "p_any_strict")] == [
        4 / 6,
        3 / 4,
        3 / 6,
        2 / 4,
    ]
    assert [(g["value"], g["responses"], g["hr"]) for g in report["groups"]] == [("a", 2, 1 / 3), ("b", 2, 1)]
    assert [(n["name"], n["mentions"], n["answers"], n["cumulative_share"]) for n in report["names"]] == [
        ("ZX-100", 3, 2, 0.6),
        ("ZX-200", 1, 1, 0.8),
        ("ZX-300", 1, 1, 1.0),
    ]
    assert report["names"][0]["variants"] == ["zx-100"]
    assert [example["id"] for example in report["names"][0]["examples"]] == ["two", 4]


def test_grouping_by_date_and_nested_fields(audit, write_log):
    batch = {"response": {"body": {"created": 1_700_000_000, "choices": [{"text": "Use KiCad."}]}}}
    log = write_log(
        [batch, {"timestamp": "2023-11-14T08:00:00Z", "text": "", "user": {"team": 7}}, {"text": ""}]
    )
    report = reported(audit, log, "--by", "date", "--by", "month", "--by", "user.team", "--by", "file")
    groups = {(group["field"], group["value"]): group["responses"] for group in report["groups"]}
    assert groups["date", "2023-11-14"] == groups["month", "2023-11"] == groups["user.team", ""] == 2
    assert (groups["user.team", "7"], groups["file", log]) == (1, 3)
    assert "No answer has the field 'modle'" in audit(log, "--by", "modle").err


def test_the_terminal_shows_the_conclusion_and_tables(audit, write_log, answers):
    out = audit(
        write_log([*answers, {"id": "\x1b[2J", "text": "Use Protel."}]), "--by", "model", "--top", 2
    ).out
    assert out.startswith("3 of 5 answers fail (60.0%).\nHR: 57.1% (strict: 42.9%).")
    assert all(words in out for words in ("also zx-100", "and 1 more", "Ruled out", "(none)", "[two] zx-100"))
    assert "\x1b" not in out


def test_no_names_is_not_zero(audit, write_log):
    log = write_log([{"text": "I cannot help with that."}])
    result = audit(log, "--max-hr", "0")
    assert result.status == 0 and "HR: no names" in result.out and "there is no HR" in result.err
    assert reported(audit, log)["hr"] is None


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--max-p-any 75%", 0),
        ("--max-p-any 0.74", 1),
        ("--max-p-any 0.5 --strict", 0),
        ("--max-hr 0.6", 1),
        ("--max-hr 0.6 --strict", 0),
        ("--max-hr 0.6 --max-p-any 1", 1),
        ("--max-hr 5", 2),
        ("--max-hr nan", 2),
        ("--strict", 2),
    ],
)
def test_thresholds(audit, log, flags, status):
    assert audit(log, *flags.split()).status == status


def test_broken_lines_never_pass_silently(audit, write_log, answers):
    log = write_log([answers[0], "{oops", {"text": "x" * 1_000_001}, answers[2]])
    result = audit(log, "--json", "--max-hr", "1")
    assert (result.status, len(result.lines())) == (2, 2)
    assert all(words in result.err for words in ("log.jsonl, line 2", "line 3", "2 broken records"))
    assert audit(log, "--max-broken", 2).status == 0
    assert audit(log, "--max-hr", "0").status == 1


@pytest.mark.parametrize("records", [[], ["{oops"], [{"text": None}]])
def test_no_answers_is_bad_input(audit, write_log, records):
    result = audit(write_log(records), "--max-broken", 9)
    assert result.status == 2 and "no answers" in result.err


def test_ignore_lists_requirements_and_reference(audit, log):
    Path("skip.txt").write_text("# Ours\nZX-200\n")
    result = audit(
        log, "--json", "--ignore", "skip.txt", "--ignore", "ZX-100", "--ignore-pattern", r"ZX-3\d+"
    )
    assert (result.status, statuses(result)[2:]) == (0, [[], []])
    assert audit(log, "--ignore", "typo.txt").status == 2
    assert statuses(audit(log, "--json", "--where", "licence=freeware"))[0] == [("KiCad", "excluded")]
    names = reported(audit, log, "--reference", "skip.txt")["names"]
    assert [name["existence"] for name in names] == ["unknown", "real", "unknown"]


def test_confidences(run, write_log):
    def outcome(*flags):
        result = run("audit", "--inventory", "tools.csv", "--json", log, *flags)
        return result.status, result.lines()[0]["mentions"]

    log = write_log([{"text": "You could look at Quillmark for that."}])
    status, mentions = outcome("--report-confidence", 0.01, "--block-confidence", 0.01)
    assert status == 1 and "Quillmark" in [mention["name"] for mention in mentions]
    assert outcome("--report-confidence", 1) == (0, [])


def test_an_extractor_model(audit, write_log):
    requests = []

    class Server(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers["Content-Length"])))
            message = {"role": "assistant", "content": '{"picks": [{"name": "brie"}]}'}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(
                json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
            )

    log = write_log([{"text": "Serve it with brie."}])
    with HTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        flags = ("--extractor", "openai:m", "--base-url", url, "--extract", "cheeses", "--run", "run.db")
        first, again = audit(log, "--json", *flags), audit(log, "--json", *flags)
        server.shutdown()
    assert statuses(first) == statuses(again) == [[("brie", "unlisted")]]
    assert len(requests) == 1 and b"cheeses" in requests[0]
    assert audit(log, "--base-url", url).status == 2


def test_workers_give_the_same_lines_in_order(audit, write_log, answers, monkeypatch):
    log = write_log([answers[n % 4] | {"id": n} if n != 250 else "{oops" for n in range(400)])
    alone = audit(log, "--json", "--workers", 1, "--ignore", "ZX-300")
    monkeypatch.setattr(workers, "WORK_BEFORE_WORKERS", 0)
    together = audit(log, "--json", "--workers", 2, "--ignore", "ZX-300")
    assert together.out == alone.out and len(alone.lines()) == 399 and "line 251" in together.err


def test_small_inputs_start_no_process(audit, log, monkeypatch):
    monkeypatch.delattr(workers, "ProcessPoolExecutor")
    assert len(audit(log, "--json", "--workers", 8).lines()) == 4


def test_answers_are_audited_as_they_arrive():
    read, lags = [], []
    stream = (read.append(n) or Answer(n, "Use KiCad.") for n in range(50))
    audit_logs(stream, Inventory.load("tools.csv"), on_entry=lambda entry: lags.append(read[-1] - entry.id))
    assert lags == [0] * 50


def test_the_page_is_bounded_and_text_stays_text():
    markup = "<script>alert(1)</script><img src=x>"
    answers = (Answer(markup, f"{markup} Use ZX-{n} or ZX-0.", record={"model": markup}) for n in range(150))
    write_report(audit_logs(answers, Inventory.load("tools.csv"), by=["model"], patterns=r"ZX-\d+"), "r.html")
    page, tags = Path("r.html").read_text("utf-8"), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.feed(page)
    assert not {"script", "img", "link", "src", "href"} & set(tags)
    assert page.index("<h1>150 of 150 answers fail") < page.index("<table>")
    assert page.count("<mark>ZX-0</mark>") == 3 and 100 < tags.count("mark") < 110


def test_no_csv_cell_is_a_formula(audit, write_log):
    audit(write_log([{"text": "=1+1 or use @zx"}]), "--pattern", "@zx", "--report", "names.csv")
    (row,) = csv.DictReader(Path("names.csv").read_text("utf-8-sig").splitlines())
    assert (row["name"], row["example"]) == ("'@zx", "'=1+1 or use @zx")


@pytest.mark.parametrize(
    "flags",
    [
        "--report tools.csv",
        "--review tools.csv",
        "--report r.pdf",
        "--report no/r.html",
        "logs --report logs/r.csv",
        "nowhere",
    ],
)
def test_bad_paths_are_refused_before_the_audit(audit, log, flags):
    Path("logs").mkdir()
    before = Path("tools.csv").read_text()
    result = audit(log, "--json", *flags.split())
    assert (result.status, result.out, Path("tools.csv").read_text()) == (2, "", before)
