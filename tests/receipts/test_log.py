import base64
import json
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from grounding import ClosedInventoryWarning, InputError
from grounding.receipts import Decision, ReceiptLog, check_log, create_keys, digest_of
from tests.real_parts import program

DECISION = Decision(
    inventory="i",
    policy="p",
    question="q",
    answer=digest_of("Use Łódź."),
    status="grounded",
    decision="proceed",
    trust="1.000",
    items=("Łódź",),
)
WRITER = f"""
import sys
from grounding.receipts import Decision, ReceiptLog
log = ReceiptLog("log", "key")
for _ in range(int(sys.argv[1])):
    print(log.append({DECISION!r}).digest, flush=True)
"""


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.chdir(tmp_path)
    create_keys("key")
    log = ReceiptLog("log", "key")
    for _ in range(4):
        log.append(DECISION)
    return log


def rewrite(change):
    Path("log").write_bytes(b"".join(change(Path("log").read_bytes().splitlines(keepends=True))))


def test_a_key_is_private_and_never_overwritten(log, run):
    assert Path("key").stat().st_mode & 0o777 == 0o600
    assert run("receipts", "key", "key").status == 2
    Path("key").chmod(0o644)
    with pytest.warns(ClosedInventoryWarning, match="chmod"):
        ReceiptLog("log", "key")


def test_the_public_key_alone_checks_a_log_and_finds_an_answer(log, run):
    Path("key").unlink()
    Path("answer").write_text("Use Łódź.\n", "utf-8")
    rewrite(lambda lines: [line.replace(b"\n", b"\r\n") for line in lines])
    done = run("receipts", "check", "log", "--public-key", "key.pub", "--answer", "answer", "--json")
    assert (done.status, done.lines()[0]["receipts"], len(done.lines()[0]["matches"])) == (0, 4, 4)
    assert run("receipts", "check", "log", "--public-key", "key.pub", "--answer", "log").status == 1


def test_openssl_accepts_the_signature(log):
    line = json.loads(Path("log").read_bytes().splitlines()[0])
    body = json.dumps(line["receipt"], sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    Path("body").write_bytes(body.encode())
    Path("sig").write_bytes(base64.b64decode(line["signature"]))
    options = "pkeyutl -verify -pubin -inkey key.pub -rawin -in body -sigfile sig"
    assert subprocess.run([program("openssl", "install OpenSSL 3"), *options.split()]).returncode == 0


@pytest.mark.parametrize(
    "change",
    [
        lambda lines: lines[1:],
        lambda lines: lines[:1] + lines[2:],
        lambda lines: [lines[0], lines[2], lines[1], lines[3]],
        lambda lines: [*lines, lines[-1]],
        lambda lines: [*lines[:3], lines[3].replace(b"proceed", b"retry")],
        lambda lines: [lines[0].replace(b'{"answer"', b'{"status":"x","answer"'), *lines[1:]],
    ],
)
def test_an_edited_removed_or_moved_receipt_is_detected(log, run, change):
    rewrite(change)
    done = run("receipts", "check", "log", "--public-key", "key.pub")
    assert (done.status, done.out[:5]) == (1, "Line ")


def test_any_changed_byte_is_detected(log):
    whole, head, chooser = Path("log").read_bytes(), check_log("log", "key.pub").head, random.Random(0)
    for at in chooser.sample(range(len(whole) - 1), 200):
        Path("log").write_bytes(whole[:at] + bytes([whole[at] ^ 1 << chooser.randrange(8)]) + whole[at + 1 :])
        assert not check_log("log", "key.pub", head=head).intact


def test_a_cut_off_tail_shows_only_against_a_kept_head(log):
    head = log.append(DECISION).digest
    log.append(DECISION)
    assert check_log("log", "key.pub", head=head).intact
    rewrite(lambda lines: lines[:4])
    assert check_log("log", "key.pub").intact
    assert "cut short" in check_log("log", "key.pub", head=head).problems[0]


def test_another_key_or_another_file_is_refused_and_left_alone(log):
    create_keys("other")
    assert "another key" in check_log("log", "other.pub").problems[0]
    Path("notes").write_text("Not a log")
    for path, key, cause in [
        ("log", "other", "another key"),
        ("notes", "key", "not end"),
        ("log", "key.pub", "private"),
    ]:
        with pytest.raises(InputError, match=cause):
            ReceiptLog(path, key)
    assert Path("notes").read_text() == "Not a log"


@pytest.mark.parametrize(("kept", "next_number"), [(3, 4), (90, 4), (-1, 5)])
def test_a_writer_carries_on_after_half_a_line(log, kept, next_number):
    rewrite(lambda lines: [*lines[:3], lines[3][:kept]])
    assert check_log("log", "key.pub").intact
    assert log.append(DECISION).number == next_number
    assert check_log("log", "key.pub").model_dump(include={"problems", "torn_tail"}) == {
        "problems": (),
        "torn_tail": False,
    }


def test_nothing_acknowledged_is_lost_when_writers_race_and_are_killed(log):
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, "100000"], stdout=subprocess.PIPE) for _ in range(2)
    ]
    acknowledged = {writer.stdout.readline().strip().decode() for writer in writers}
    with ThreadPoolExecutor(4) as pool:
        own = [pool.submit(log.append, DECISION) for _ in range(30)]
        chooser = random.Random(0)
        for writer in writers:
            time.sleep(chooser.uniform(0, 0.2))
            writer.kill()
            acknowledged.update(writer.communicate()[0].decode().split())
    acknowledged.update(each.result().digest for each in own)
    held = set()
    assert check_log("log", "key.pub", each=lambda receipt: held.add(receipt.digest)).intact
    assert acknowledged <= held and len(acknowledged) > 30


def test_a_full_disk_is_an_error_and_loses_nothing(log):
    limit = Path("log").stat().st_size * 3 // 2 + 50
    full = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))\n"
    done = subprocess.run([sys.executable, "-B", "-c", full + WRITER, "9"], capture_output=True, text=True)
    assert "Cannot add a receipt" in done.stderr
    assert log.append(DECISION).previous == done.stdout.split()[-1]
    assert check_log("log", "key.pub").intact


def test_format_1_still_checks_and_a_newer_one_is_refused(log):
    fixtures = Path(__file__).parent
    assert check_log(fixtures / "log-1.jsonl", fixtures / "log-1.pub").receipts == 2
    rewrite(lambda lines: [lines[0].replace(b'"format":1', b'"format":2')])
    with pytest.raises(InputError, match="Upgrade"):
        ReceiptLog("log", "key")
