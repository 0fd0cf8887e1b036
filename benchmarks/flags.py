"""Measure the red flags: how often each fires on real answers, recall on flawed ones, and speed.

python benchmarks/flags.py DATA_FOLDER [--show dev|test] [--judge SPEC] [--growth]
"""

import argparse
import json
import time
from collections import Counter
from hashlib import sha256
from pathlib import Path

from grounding import Auditor
from grounding.checks import Assessment, Subject
from grounding.checks.flags import FlagCheck
from grounding.checks.flags.judge import FAULTS
from grounding.checks.flags.kinds import KINDS
from grounding.example import example_inventory

SEED = "9"
HALVES = ("dev", "test")
SETS = {
    "cadcom": ["cadcom_answers/answers.jsonl"],
    "chat": ["chat_answers/answers.jsonl", "chat_answers/unlabelled.jsonl"],
    "general": ["halueval/general.jsonl"],
    "dialogue": ["halueval/dialogue.jsonl"],
    "qa": ["halueval/qa.jsonl"],
}
AWKWARD = (
    *("a", " ", "“a ", "'a ", "``a`", "```\n", '{"a":', '{"score": 5},', "1% of ", "top ", "| 1 |\n"),
    *("1. a\n3. b\n", "Here are five tools:\n- a\n", "because a ", "It is free. It is not free. "),
)
INVENTORY = example_inventory()
AUDITOR = Auditor(INVENTORY)
CHECK, WITH_SCHEDULES = FlagCheck(), FlagCheck(enable="schedule")


def read(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def half_of(row: dict) -> str:
    """The answers to one question stay together."""
    key = row.get("pair") or row.get("prompt") or row["id"]
    return HALVES[sha256(f"{SEED}{key}".encode()).digest()[0] % 2]


def subject_of(row: dict) -> Subject:
    text, question = row.get("text", row.get("answer")), row.get("question") or row.get("prompt", "")
    return Subject(text, INVENTORY, AUDITOR.audit(text).mentions, question)


def kinds_of(assessment: Assessment) -> set[str]:
    return {flag.kind for flag in assessment.flags}


def table(columns: dict[str, Counter], rows: list[str]) -> None:
    print(f"\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for row in rows:
        print(f"| {row} | {' | '.join(str(counts[row]) for counts in columns.values())} |")


def real_answers(data: Path, half: str, show: bool) -> None:
    columns: dict[str, Counter] = {name: Counter() for name in SETS}
    auditing = checking = 0.0
    fired = []
    for name, paths in SETS.items():
        for row in (row for path in paths for row in read(data / path) if half_of(row) == half):
            started = time.process_time()
            subject = subject_of(row)
            audited = time.process_time()
            made = CHECK(subject)
            auditing, checking = auditing + audited - started, checking + time.process_time() - audited
            every = WITH_SCHEDULES(subject)
            met = {"answers": True, "any flag": made.flags, "under 0.7": made.findings}
            if row.get("hallucinated"):
                met |= {"hallucinated": True, "hallucinated and under 0.7": made.findings}
            columns[name].update([*kinds_of(every), *(key for key, value in met.items() if value)])
            fired += [(row["id"], kind, bool(made.findings)) for kind in kinds_of(every)]
            for flag in every.flags if show else ():
                around = subject.text[max(0, flag.start - 90) : min(flag.end, flag.start + 90) + 60]
                print(row["id"], flag.kind, flag.severity, made.score, flag.message, ascii(around), sep="\t")
    print(f"\nReal answers, {half} half. The flags took {checking / auditing:.2f} of the auditor's time.")
    table(columns, ["answers", *KINDS, "any flag", "under 0.7", "hallucinated", "hallucinated and under 0.7"])
    if half == "test":
        precision(fired)


def precision(fired: list[tuple[str, str, bool]]) -> None:
    """By model-made labels on the test half: whether the flagged words really have the fault."""
    labels = {(r["id"], r["kind"]): r["right"] for r in read(Path(__file__).with_name("flag_labels.jsonl"))}
    columns: dict[str, Counter] = {name: Counter() for name in ("right", "wrong", "unlabelled")}
    for id, kind, fails in fired:
        verdict = {True: "right", False: "wrong", None: "unlabelled"}[labels.get((id, kind))]
        columns[verdict].update([kind, "all", *(["under 0.7"] if fails else [])])
    table(columns, [*sorted({kind for _, kind, _ in fired}), "all", "under 0.7"])


def flawed_answers(rows: list[dict], half: str) -> None:
    columns: dict[str, Counter] = {name: Counter() for name in ("answers", "flagged", "under 0.7")}
    for row in (row for row in rows if row["split"] == half):
        made = WITH_SCHEDULES(subject_of(row))
        flagged = row["flaw"] in kinds_of(made) if row["flaw"] else made.flags
        for counts, met in zip(columns.values(), (True, flagged, made.findings), strict=True):
            counts.update(([row["flaw"], "all flawed"] if row["flaw"] else ["sound"]) if met else [])
    print(f"\nFlawed answers, {half} half. A flaw counts as flagged only under its own kind.")
    table(columns, [*(kind for kind in KINDS if columns["answers"][kind]), "all flawed", "sound"])


def judged_answers(rows: list[dict], spec: str) -> None:
    """On the answers that a judge would see: sound ones, and faults of reasoning that the rules pass."""
    check = FlagCheck(judge=spec)
    rows = [row for row in rows if row["split"] == "test" and row["flaw"] in (None, *FAULTS)]
    passed = [(row, subject) for row in rows if not CHECK(subject := subject_of(row)).findings][:30]
    columns: dict[str, Counter] = {"flawed": Counter(), "sound": Counter()}
    started = time.perf_counter()
    for row, subject in passed:
        added = set(check(subject).flags) - set(CHECK(subject).flags)
        columns["flawed" if row["flaw"] else "sound"].update(
            ["answers", *([f.kind for f in added] or ["passed"])]
        )
    print(f"\n{spec} as the judge: {(time.perf_counter() - started) / len(passed):.1f} s an answer.")
    table(columns, ["answers", "passed", *FAULTS, "unjudged"])


def growth() -> None:
    """Eight times the text should take about eight times as long, and would take 64 if it were quadratic."""
    ratios = []
    for unit in AWKWARD:
        seconds = []
        for length in (125_000, 1_000_000):
            started = time.process_time()
            WITH_SCHEDULES(Subject(unit * (length // len(unit)), INVENTORY))
            seconds.append(time.process_time() - started)
        ratios.append((seconds[1] / seconds[0], seconds[1]))
    print(f"Eight times the text took at most {max(ratios)[0]:.1f} times as long", end=", ")
    print(f"and a million characters at most {max(seconds for _, seconds in ratios):.1f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", choices=HALVES, help="measure one half only, and print each of its flags")
    parser.add_argument("--judge", metavar="SPEC", help="measure this judge instead of the rules")
    parser.add_argument("--growth", action="store_true", help="time awkward texts at two lengths instead")
    args = parser.parse_args()
    if args.growth:
        return growth()
    flawed = read(Path(__file__).with_name("flawed_answers.jsonl"))
    if args.judge:
        return judged_answers(flawed, args.judge)
    for half in [args.show] if args.show else HALVES:
        real_answers(args.data, half, show=bool(args.show))
        flawed_answers(flawed, half)


if __name__ == "__main__":
    main()
