"""Whether voting, consensus and repair are worth their calls, on real local models.

    python benchmarks/signals.py DATA WORK consensus hf:A hf:B hf:C   how well each signal predicts a wrong pick
    python benchmarks/signals.py DATA WORK voting hf:NAME             one sample against a vote
    python benchmarks/signals.py DATA WORK repair hf:NAME             what each kind of feedback mends

DATA holds the metatool folder. Replies are kept in WORK, so an interrupted run resumes.
"""

import argparse
import hashlib
import json
import random
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.stats import mannwhitneyu

from grounding import (
    Grounder,
    Inventory,
    LocalModel,
    Profile,
    Question,
    Result,
    example_inventory,
    example_questions,
    read_questions,
)
from grounding.budgets import tokens_of
from grounding.calibration import calibrate
from grounding.consensus import ballots
from grounding.models import BATCH_SIZE, Reply, Request, Traits


class Remembered:
    """A local model that stores its replies, and is trusted as a hosted one is, so that its own picks stand."""

    traits = Traits()

    def __init__(self, spec: str, work: Path) -> None:
        self._model, self._work, self.name = LocalModel(spec.removeprefix("hf:")), work, spec

    def complete(self, request: Request) -> Reply:
        path = self._work / hashlib.sha256((self.name + request.model_dump_json()).encode()).hexdigest()
        if not path.exists():
            path.write_text(self._model.complete(request).model_dump_json(), encoding="utf-8")
        return Reply.model_validate_json(path.read_bytes())


def sample(path: Path, count: int) -> list[Question]:
    return random.Random(0).sample(read_questions(path), count)


def is_right(result: Result, question: Question) -> bool:
    return result.items[0].name in (question.expected or ()) if result.items else not question.expected


def auc(risks: np.ndarray, wrong: np.ndarray) -> float:
    return float(mannwhitneyu(risks[wrong], risks[~wrong]).statistic / wrong.sum() / (~wrong).sum())


def consensus(grounder: Grounder, folder: Path, specs: Sequence[str], work: Path, count: int) -> None:
    questions, fitted, results = sample(folder / "queries.jsonl", count), {}, []
    for spec in specs:
        member = grounder.with_options(model=Remembered(spec, work))
        fitted[spec] = calibrate(member, sample(folder / "train.jsonl", 30), rules=False).profile.models[spec]
        results.append([member.ask(question.query) for question in questions])
        print(
            spec,
            "noise",
            fitted[spec].noise,
            "right",
            round(fmean(map(is_right, results[-1], questions)), 3),
            flush=True,
        )
    profile, rows = Profile(embedder=None, models=fitted, examples={}), []
    for question, answers in zip(questions, zip(*results, strict=True), strict=True):
        picks = [answer.items[0].id if answer.items else None for answer in answers]
        rated = ballots(list(zip(specs, picks, strict=True)), profile)
        rows.append(
            [
                (
                    not is_right(answer, question),
                    each.risk,
                    1 - each.agreement,
                    picks.count(each.pick) <= len(picks) / 2,
                    1 - (answer.items[0].confidence or 0) if answer.items else 0.5,
                )
                for answer, each in zip(answers, rated, strict=True)
            ]
        )
    table, chooser = np.array(rows, dtype=float), np.random.default_rng(0)
    resampled = [table[chooser.integers(len(table), size=len(table))] for _ in range(1000)]
    for at, name in enumerate(["risk", "agreement alone", "majority vote", "confidence from search"], 1):
        found, *spread = (
            auc(each[..., at].ravel(), each[..., 0].ravel() > 0) for each in [table, *resampled]
        )
        print(f"AUC of {name}: {found:.3f}", np.percentile(spread, [2.5, 97.5]).round(3))


def ask_all(grounder: Grounder, questions: Sequence[Question]) -> list[Result]:
    with ThreadPoolExecutor(BATCH_SIZE) as pool:
        return list(
            pool.map(
                lambda at: grounder.with_options(seed=100 * at).ask(questions[at].query),
                range(len(questions)),
            )
        )


def voting(grounder: Grounder, questions: Sequence[Question]) -> None:
    arms = {
        "search alone": {"model": None},
        "best whole name": {},
        "one sample": {"vote": 1},
        "vote, lead 2": {"vote": 2},
    }
    for name, options in arms.items():
        results = ask_all(grounder.with_options(**options), questions)
        calls = fmean(len(result.trace.attempts) for result in results)
        print(f"{name}: right {fmean(map(is_right, results, questions)):.3f}, calls {calls:.2f}", flush=True)


def repair(grounder: Grounder, questions: Sequence[Question]) -> None:
    """The first two arms have no vocabulary, so that names can go wrong."""
    arms = {
        "names": {"config": "C6", "reasons": "record"},
        "names, evidence at once": {"config": "C6", "reasons": "record", "max_attempts": 2},
        "claims and flags": {"reasons": "model", "checks": ["claims", "flags"]},
    }
    for name, options in arms.items():
        results = ask_all(grounder.with_options(**options), questions)
        asked = [
            (result, question)
            for result, question in zip(results, questions, strict=True)
            if result.trace.attempts
        ]
        runs = [result.trace.attempts for result, _ in asked]
        mended = [pair for pair in asked if len(pair[0].trace.attempts) > 1 and not pair[0].stopped]
        figures = {
            "asked": len(runs),
            "first try": sum(run[0].passed for run in runs),
            "mended by": Counter(result.trace.attempts[-1].feedback for result, _ in mended),
            "mended and right": sum(is_right(*pair) for pair in mended),
            "stopped": Counter(result.stopped for result, _ in asked if result.stopped),
            "attempts": round(fmean(map(len, runs)), 2),
            "tokens over first try": round(
                sum(tokens_of(a) for run in runs for a in run) / sum(tokens_of(run[0]) for run in runs), 2
            ),
        }
        print(name, json.dumps(figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("part", choices=["consensus", "voting", "repair"])
    parser.add_argument("models", nargs="+")
    parser.add_argument("--questions", type=int, default=60)
    args = parser.parse_args()
    args.work.mkdir(exist_ok=True)
    folder, model = args.data / "metatool", Remembered(args.models[0], args.work)
    settings = {"shortlist": 5, "max_picks": 1, "reasons": "record", "context_tokens": 250, "max_tokens": 70}
    if args.part == "repair":
        return repair(Grounder(example_inventory(), model, **settings), example_questions()[: args.questions])
    grounder = Grounder(Inventory.load(folder / "inventory.csv"), model, **settings)
    if args.part == "voting":
        return voting(grounder, sample(folder / "queries.jsonl", args.questions))
    return consensus(grounder, folder, args.models, args.work, args.questions)


if __name__ == "__main__":
    main()
