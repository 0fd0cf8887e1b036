"""Measure the answer classifier on HaluEval, on domains that it never saw, and on tool recommendations.

python benchmarks/classifier.py DATA_FOLDER [--diagram docs/classifier.svg]
"""

import argparse
import hashlib
import json
import time
import warnings
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from grounding import Auditor, Inventory
from grounding.checks import Subject
from grounding.checks.classifier import (
    Classifier,
    ClassifierCheck,
    Evaluation,
    Example,
    cross_validate,
    evaluate,
    read_examples,
    train,
)
from grounding.checks.classifier.diagram import svg_diagram
from grounding.checks.classifier.evaluation import auroc
from grounding.checks.classifier.examples import records_of
from grounding.example import INVENTORY_FILE, QUESTIONS_FILE
from grounding.rendering import answer_lines, record_reason

DOMAINS = ("qa", "dialogue", "general")
CLAIMS = Path(__file__).parent / "claims" / "first.jsonl"


def is_untouched(example: Example) -> bool:
    """A third of the pairs. No feature or setting was chosen on them; keep it so."""
    return int(hashlib.sha256(f"0:{example.group}".encode()).hexdigest(), 16) % 3 == 0


def lines_of(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def interval(scored: list[tuple[Example, float]]) -> str:
    """A 95% bootstrap interval of the AUROC, drawing whole groups."""
    labels = np.array([example.hallucinated for example, _ in scored])
    suspicion = -np.array([sound for _, sound in scored])
    groups = np.unique([example.group for example, _ in scored], return_inverse=True)[1]
    count, random, draws = groups.max() + 1, np.random.default_rng(0), []
    for _ in range(500):
        rows = np.repeat(np.arange(len(groups)), random.multinomial(count, np.full(count, 1 / count))[groups])
        draws.append(auroc(labels[rows], suspicion[rows]))
    return "{:.3f}-{:.3f}".format(*np.quantile(draws, [0.025, 0.975]))


def report(heading: str, examples: list[Example], done: Evaluation) -> None:
    print(f"\n{heading}")
    for each in [*done.domains, done.pooled] if len(done.domains) > 1 else [done.pooled]:
        scored = [
            (e, s) for e, s in zip(examples, done.sound, strict=True) if each.domain in (None, e.domain)
        ]
        print(
            f"  {each.domain or 'all':9}{each.answers:6,} answers  AUROC {each.auroc:.3f} ({interval(scored)})  "
            f"length {each.length_auroc:.3f}  F1 {each.f1:.3f}  ECE {each.ece:.3f}  far {each.far:.1%}",
            flush=True,
        )


def report_bands(examples: list[Example], done: Evaluation) -> None:
    """What the check's default thresholds do to each label."""
    bands = defaultdict(list)
    for example, sound in zip(examples, done.sound, strict=True):
        bands[example.domain, "hallucinated" if example.hallucinated else "sound"].append(sound)
    for (domain, label), scores in sorted(bands.items()):
        fail, unsure, clear = np.histogram(scores, [0, 0.3, 0.7, 1])[0] / len(scores)
        print(f"  {domain:9}{label:13} below 0.3: {fail:.1%}  between: {unsure:.1%}  from 0.7: {clear:.1%}")


def recommendations(data: Path, inventory: Inventory) -> dict[str, list[tuple[str, str]]]:
    """Questions and answers. Those rendered from records are sound by construction."""
    picks = [
        (q["query"], inventory.resolve(q["expected"][0])) for q in lines_of(QUESTIONS_FILE) if q["expected"]
    ]
    return {
        "cadcom_answers": [("", line["text"]) for line in lines_of(data / "cadcom_answers/answers.jsonl")],
        "chat_answers": [
            (line["prompt"], line["text"]) for line in lines_of(data / "chat_answers/answers.jsonl")
        ],
        "from records": [
            (query, answer_lines([(item.name, record_reason(item))])[0]) for query, item in picks
        ],
    }


def report_recommendations(classifier: Classifier, data: Path) -> None:
    print("\nTrained on HaluEval, checking tool recommendations")
    auditor = Auditor(Inventory.load(INVENTORY_FILE))
    for name, answers in recommendations(data, auditor.inventory).items():
        subjects = [
            Subject(a, auditor.inventory, auditor.audit(a, question=q).mentions, q) for q, a in answers
        ]
        for domain in (None, *DOMAINS):
            done = list(map(ClassifierCheck(classifier, domain, unsure="retry"), subjects))
            outcomes = Counter(each.findings[0].kind if each.findings else "passes" for each in done)
            far = sum(any("far from" in warning for warning in each.warnings) for each in done)
            low, middle, high = np.quantile([each.score for each in done], [0, 0.5, 1])
            print(
                f"  {name:15}{domain or 'global':9}{len(done)} answers  far {far}  "
                f"scores {low:.2f} {middle:.2f} {high:.2f}  {dict(outcomes)}"
            )


def claims_about_tools(data: Path) -> list[Example]:
    """Sentences about listed items, grouped by item so that no item is both trained on and tested."""
    auditors, examples = {}, []
    for line in lines_of(CLAIMS):
        if (name := line["inventory"]) not in auditors:
            source = INVENTORY_FILE if name == "example" else data / name / "inventory.csv"
            with warnings.catch_warnings(action="ignore"):
                auditors[name] = Auditor(Inventory.load(source))
        text = line.get("context", "") + line["text"]
        mentions = auditors[name].audit(text).mentions
        group = next((mention.item for mention in mentions if mention.item), text)
        context = records_of(mentions, auditors[name].inventory)
        examples.append(Example(text, line["label"] != "supported", context=context, group=group))
    return examples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--diagram", type=Path)
    options = parser.parse_args()
    examples = [e for domain in DOMAINS for e in read_examples(options.data / "halueval" / f"{domain}.jsonl")]

    done = cross_validate(examples)
    report("Cross-validated", examples, done)
    report_bands(examples, done)
    if options.diagram:
        options.diagram.write_text(svg_diagram(done), encoding="utf-8")

    untouched = [example for example in examples if is_untouched(example)]
    developed = train(example for example in examples if not is_untouched(example))
    report("The untouched third", untouched, evaluate(developed, untouched))
    unnamed = [replace(example, domain="") for example in untouched]
    report("The same, with no domain given", unnamed, evaluate(developed, unnamed))

    for domain in DOMAINS:
        left_out = [example for example in examples if example.domain == domain]
        others = train(example for example in examples if example.domain != domain)
        report(f"Never trained on {domain}", left_out, evaluate(others, left_out))

    started = time.process_time()
    classifier = train(examples)
    trained = time.process_time()
    evaluate(classifier, examples)
    each = (time.process_time() - trained) / len(examples)
    print(f"\nCPU time: {trained - started:.0f} s to train, {each * 1000:.2f} ms to score an answer")

    report_recommendations(classifier, options.data)
    claims = claims_about_tools(options.data)
    report("Claims about tools, trained on HaluEval", claims, evaluate(classifier, claims))
    report("Claims about tools, cross-validated", claims, cross_validate(claims))


if __name__ == "__main__":
    main()
