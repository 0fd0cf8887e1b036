"""Measure the name detector: accuracy, blocking, prose against JSON, and speed beside a BERT tagger.

python benchmarks/detector.py DATA_FOLDER
"""

import argparse
import json
import re
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from random import Random

import numpy  # noqa: F401  # Loaded first, so that the thread limit reaches it.
from threadpoolctl import threadpool_limits

from grounding import Auditor, Inventory
from grounding.detect import BLOCK_CONFIDENCE, REPORT_CONFIDENCE, find_names, spelling
from grounding.detect.scoring import Record, Scores, score

PEER = "dslim/bert-base-NER"
SENTENCE = re.compile(r"(?:^|(?<=[.:] ))[A-Z].{20,}?[^\W\d]\.(?= [A-Z]|$)", re.MULTILINE)
REASONS = (
    "Covers the whole job and is easy to pick up.",
    "Widely used, with thorough documentation.",
    "A sensible choice when the budget is tight.",
    "Saves time on the repetitive parts of the work.",
)
PROSE_LAYOUTS = (
    "{number}. **{name}**: {reason}\n",
    "- {name} – {reason}\n",
    "### {name}\n{reason}\n\n",
    "| {name} | {reason} |\n",
    "Another candidate is {name}. {reason} ",
    "{name} deserves a look as well. {reason} ",
)


def read(lines: bytes) -> list[Record]:
    return [json.loads(line) for line in lines.splitlines()]


def evaluation_sets(data: Path) -> dict[str, list[Record]]:
    papers = read((data / "somesci/mentions.jsonl").read_bytes())
    return {
        "cadcom_answers": read((data / "cadcom_answers/answers.jsonl").read_bytes()),
        "chat_answers": read((data / "chat_answers/answers.jsonl").read_bytes()),
        "shipped": read(files("grounding.detect").joinpath("labelled.jsonl").read_bytes()),
        "unseen": read(Path(__file__).with_name("unseen_answers.jsonl").read_bytes()),
        "somesci test": [row for row in papers if row["split"] == "test"],
    }


def all_answers(sets: dict[str, list[Record]]) -> list[Record]:
    return sets["cadcom_answers"] + sets["chat_answers"] + sets["shipped"] + sets["unseen"]


def prose_only(records: list[Record]) -> list[Record]:
    return [record for record in records if not record["text"].lstrip().startswith(("{", "[", "```json"))]


def scores_at(confidence: float, records: list[Record]) -> dict[str, Scores]:
    return score(records, lambda text: [name[:2] for name in find_names(text, min_confidence=confidence)])


def print_accuracy(sets: dict[str, list[Record]]) -> None:
    print(f"Reporting, at confidence {REPORT_CONFIDENCE}")
    print(
        f"{'':22} answers  names  precision  recall  occurrences  neutral flagged  answers with a false alarm"
    )
    for title, records in sets.items():
        groups = scores_at(REPORT_CONFIDENCE, records)
        for group in groups if len(groups) > 2 else ["all"]:
            s = groups[group]
            print(
                f"{title:15} {group:6} {s.answers:7} {s.names:6} {s.precision:10.3f} {s.recall:7.3f} "
                f"{s.occurrence_recall:12.3f} {s.neutral_flagged:16.3f} {s.false_alarms:27.3f}"
            )


def tools_of(record: Record) -> list[str]:
    return record.get("tools") or [mention["text"] for mention in record.get("mentions", ())]


def listing(names: Iterable[str]) -> Auditor:
    with warnings.catch_warnings(action="ignore"):  # Labels that differ only by case.
        return Auditor(Inventory.from_records(sorted(set(names))))


def lone_names_blocked(record: Record) -> Iterator[bool]:
    """For each tool in turn: with all the others listed, does the answer fail for that name?"""
    tools = {name for name in tools_of(record) if name in record["text"]}
    for name in sorted(tools):
        auditor = listing(tools - {name})
        if not auditor.inventory.resolve(name):
            mentions = auditor.audit(record["text"]).mentions
            yield any(m.fails and (m.text in name or name in m.text) for m in mentions)


def print_blocking(sets: dict[str, list[Record]]) -> None:
    """Through the auditor: good answers have every labelled tool listed, and bad ones have none."""
    print(f"\nBlocking, at confidence {BLOCK_CONFIDENCE}")
    print(f"{'':22} good answers that fail  bad answers that fail  one unlisted name blocks")
    sentences = [
        {**record, "text": sentence}
        for record in prose_only(all_answers(sets))
        for sentence in SENTENCE.findall(record["text"])
    ]
    lists_none = listing(())
    for title, records in (sets | {"single sentences": sentences}).items():
        lists_all = listing(name for record in records for name in tools_of(record))
        good = [not lists_all.audit(r["text"], question=r.get("prompt", "")).passed for r in records]
        naming = [record for record in records if any(name in record["text"] for name in tools_of(record))]
        bad = [not lists_none.audit(record["text"]).passed for record in naming]
        lone = [blocked for record in naming for blocked in lone_names_blocked(record)]
        counts = "".join(f"{sum(each):15} of {len(each):4}" for each in (good, bad, lone))
        print(f"{title:22}{counts} {sum(lone) / len(lone):6.3f}")


def print_formats(sets: dict[str, list[Record]]) -> None:
    answers = all_answers(sets)
    names = sorted({name for record in answers for name in record["tools"]})
    random = Random(0)
    random.shuffle(names)
    as_prose, as_json = [], []
    for number, first in enumerate(range(0, len(names), 4)):
        tools = names[first : first + 4]
        picks = [{"name": n, "reason": r} for n, r in zip(tools, random.sample(REASONS, 4), strict=False)]
        layout = PROSE_LAYOUTS[number % len(PROSE_LAYOUTS)]
        body = "".join(layout.format(number=n, **pick) for n, pick in enumerate(picks, 1))
        as_prose.append({"text": f"Here are some tools that fit.\n\n{body}", "tools": tools})
        as_json.append({"text": json.dumps({"recommendations": picks}, indent=2), "tools": tools})

    prose = prose_only(answers)
    # Line breaks get a space after them: a label that touches the n of an escape would not be counted.
    wrapped = [
        {**record, "text": json.dumps({"answer": record["text"].replace("\n", "\n ")}, ensure_ascii=False)}
        for record in prose
    ]
    print(f"\n{'Recall by format':34} names   prose    JSON")
    for title, pair in {"Names with reasons": (as_prose, as_json), "Whole answers": (prose, wrapped)}.items():
        first_scores, second_scores = (scores_at(REPORT_CONFIDENCE, records)["all"] for records in pair)
        print(f"{title:34} {first_scores.names:5} {first_scores.recall:7.3f} {second_scores.recall:7.3f}")


def kilobytes_a_second(tag: Callable[[str], object], texts: list[str]) -> float:
    tag("Load everything before the clock starts.")
    started = time.process_time()
    for text in texts:
        tag(text)
    return sum(len(text.encode()) for text in texts) / 1000 / (time.process_time() - started)


def bert_tagger() -> Callable[[str], object]:
    import torch
    from transformers import pipeline

    torch.set_num_threads(1)
    return pipeline("token-classification", PEER, aggregation_strategy="simple", stride=16, device="cpu")


def print_speed(sets: dict[str, list[Record]]) -> None:
    """Call this first, while the detector's cache of words is empty."""
    texts = [record["text"] for record in sets["cadcom_answers"] + sets["chat_answers"]][::2]
    auditor = listing(name for record in sets["cadcom_answers"] for name in record["tools"])
    ours = kilobytes_a_second(find_names, texts)
    spelling._describe.cache_clear()
    whole, peer = kilobytes_a_second(auditor.audit, texts), kilobytes_a_second(bert_tagger(), texts)
    print(f"CPU speed on {len(texts)} answers, one thread")
    for title, speed in {"detector": ours, "whole audit": whole}.items():
        print(f"{title} {speed:.0f} kB/s, {PEER} {peer:.2f} kB/s: {speed / peer:.0f} times as fast")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder that holds cadcom_answers, chat_answers and somesci"
    )
    sets = evaluation_sets(parser.parse_args().data)
    with threadpool_limits(1):
        for report in (print_speed, print_accuracy, print_blocking, print_formats):
            report(sets)


if __name__ == "__main__":
    main()
