"""How often the first pick is right, and how often "nothing fits" is.

    python benchmarks/picks.py DATA WORK search             search alone, on every question set
    python benchmarks/picks.py DATA WORK models hf:NAME...  local models, on a fixed metatool sample
    python benchmarks/picks.py DATA WORK outlines hf:NAME   plain Outlines with an enum, on the same sample
    python benchmarks/picks.py DATA WORK oracle             a scripted model that knows every answer

DATA holds one folder for each public data set. Answers are kept in WORK, in the form that `ask --json` and
`inventory search --json` print, so an interrupted run resumes. Empty WORK after changing the code.
"""

import argparse
import json
import random
import re
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from grounding import Grounder, Inventory, Profile, Question, ScriptedModel, read_questions
from grounding.calibration import calibrate
from grounding.calibration.measuring import measure
from grounding.example import INVENTORY_FILE, QUESTIONS_FILE
from grounding.models import Request

Line = dict[str, Any]
Answer = Callable[[Question], Line]


def run(label: str, questions: Sequence[Question], answer: Answer, work: Path) -> None:
    path = work / (re.sub(r"\W+", "-", label) + ".jsonl")
    lines = [json.loads(line) for line in path.read_text("utf-8").split("\n")[:-1]] if path.exists() else []
    with path.open("a", encoding="utf-8") as file:
        for question in questions[len(lines) :]:
            started = time.process_time()
            lines.append(
                {"id": question.id, **answer(question), "cpu_seconds": time.process_time() - started}
            )
            print(json.dumps(lines[-1]), file=file, flush=True)
    print(label, json.dumps(figures(questions, lines)), flush=True)


def figures(questions: Sequence[Question], lines: Sequence[Line]) -> Line:
    pairs = [(question.expected or (), line) for question, line in zip(questions, lines, strict=True)]
    firsts = [(expected, line["items"][0] if line["items"] else None) for expected, line in pairs]
    outcomes = [
        (bool(ok), first and (first["name"] in ok, first.get("confidence", 1))) for ok, first in firsts
    ]
    found = measure(outcomes).model_dump(exclude={"curve"})
    groups = {
        "single": [pair for pair in pairs if len(pair[0]) == 1],
        "any": [pair for pair in pairs if pair[0]],
    }
    for name, group in groups.items():
        for k in (1, 10):
            hits = [not set(expected).isdisjoint(line["shortlist"][:k]) for expected, line in group]
            found[f"recall@{k} {name}"] = sum(hits) / max(1, len(hits))
    found["overridden"] = sum(line.get("overrode_model", False) for line in lines)
    found["unlisted"] = sum(line.get("unlisted", 0) for line in lines)
    found["median_cpu_seconds"] = sorted(line["cpu_seconds"] for line in lines)[len(lines) // 2]
    return {name: round(value, 3) for name, value in found.items() if value is not None}


def asking(grounder: Grounder) -> Answer:
    def answer(question: Question) -> Line:
        result = grounder.ask(question.query)
        return {
            **result.model_dump(mode="json"),
            "shortlist": [candidate.name for candidate in result.trace.shortlist],
            "unlisted": sum(grounder.inventory.resolve(item.name) is None for item in result.items),
        }

    return answer


def plain_outlines(grounder: Grounder, source: str) -> Answer:
    """Our shortlist and prompt, with the reply left to Outlines' own JSON schema support."""
    import outlines
    import transformers

    model = outlines.from_transformers(
        transformers.AutoModelForCausalLM.from_pretrained(source, dtype="float32"),
        transformers.AutoTokenizer.from_pretrained(source),
    )

    def complete(request: Request) -> str:
        schema = request.form.json_schema() | {"x-guidance": {"whitespace_flexible": False}}
        chat = outlines.inputs.Chat([message.model_dump() for message in request.messages])
        output = outlines.types.JsonSchema(json.dumps(schema))
        return str(model(chat, output, backend="llguidance", max_new_tokens=60, do_sample=False))

    return asking(
        grounder.with_options(model=ScriptedModel(complete), shortlist=5, max_picks=1, reasons="record")
    )


def oracle(questions: Sequence[Question]) -> ScriptedModel:
    answers = {
        json.dumps(question.query, ensure_ascii=False): question.expected or () for question in questions
    }

    def reply(request: Request) -> dict[str, Any]:
        expected = answers[request.messages[1].content.rpartition("\nRequest: ")[2]]
        return ScriptedModel.picks(*(name for name in expected if name in (request.form.names or ())))

    return ScriptedModel(reply)


def fixed_sample(questions: Sequence[Question]) -> list[Question]:
    chooser = random.Random(0)
    answerable = chooser.sample([question for question in questions if question.expected], 200)
    return answerable + chooser.sample([question for question in questions if not question.expected], 60)


def search_alone(data: Path, work: Path) -> None:
    own = Path(__file__).with_name("questions")
    sets = {
        name: (data / name / "inventory.csv", data / name / "queries.jsonl")
        for name in ("metatool", "seal_tools")
    }
    sets |= {path.stem: (data / path.stem / "inventory.csv", path) for path in sorted(own.glob("*.jsonl"))}
    for name, (inventory, queries) in (sets | {"example": (INVENTORY_FILE, QUESTIONS_FILE)}).items():
        loaded, questions = Inventory.load(inventory), read_questions(queries)
        run(name, questions, asking(Grounder(loaded, None)), work)
        run(f"{name} lexical", questions, asking(Grounder(loaded, None, embedder=None)), work)
        if (train := inventory.with_name("train.jsonl")).exists():
            if not (saved := work / f"{name}-profile.json").exists():
                calibrate(Grounder(loaded, None), read_questions(train)).profile.save(saved)
            run(
                f"{name} calibrated",
                questions,
                asking(Grounder(loaded, None, profile=Profile.load(saved))),
                work,
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("part", choices=["search", "models", "outlines", "oracle"])
    parser.add_argument("models", nargs="*")
    args = parser.parse_args()
    args.work.mkdir(exist_ok=True)
    warnings.filterwarnings("ignore", "Only exact spelling")
    if args.part == "search":
        return search_alone(args.data, args.work)
    folder = args.data / "metatool"
    grounder = Grounder(Inventory.load(folder / "inventory.csv"), None)
    questions = read_questions(folder / "queries.jsonl")
    sample = fixed_sample(questions)
    if args.part == "oracle":
        train = read_questions(folder / "train.jsonl")
        knowing = oracle([*train, *questions])
        profile = calibrate(grounder.with_options(model=knowing), train).profile
        run("oracle", sample, asking(grounder.with_options(model=knowing)), args.work)
        run(
            "oracle calibrated",
            sample,
            asking(Grounder(grounder.inventory, knowing, profile=profile)),
            args.work,
        )
    for spec in ["none", *args.models] if args.part == "models" else ():
        run(f"sample {spec}", sample, asking(grounder.with_options(model=spec)), args.work)
    for spec in args.models if args.part == "outlines" else ():
        run(f"outlines {spec}", sample, plain_outlines(grounder, spec.removeprefix("hf:")), args.work)


if __name__ == "__main__":
    main()
