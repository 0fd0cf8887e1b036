"""Many questions on a local model, against a loop that hands Outlines the same prompts and schemas."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from grounding import Grounder, LocalModel, example_inventory, example_questions
from grounding.models import BATCH_SIZE, DEFAULT_LOCAL_MODEL, Request
from grounding.models.grammar import _FIXED_SPACING, _REASON

from .common import Row, measure

# The peer takes several seconds for each, so there are few.
QUESTIONS = {"ask": 24, "ablate": 16}


def run(sizes: list[int], source: Path | None) -> Iterator[Row]:
    """The model's work does not depend on the inventory's size, so this runs on the example."""
    inventory = example_inventory()
    for task, count in QUESTIONS.items():
        ours = measure(answering, task)
        expected, requests, texts = zip(*ours.result, strict=True)
        for tuned in (False, True):
            peer, name = measure(looping, requests, tuned), "Outlines, tuned" if tuned else "Outlines, plain"
            speeds = (60 * len(requests) / cost.seconds for cost in (ours, peer))
            yield Row(
                f"Answers, as in {task}",
                len(inventory),
                *speeds,
                name,
                "a minute",
                "" if tuned else "ratio >= 3",
            )
            picks = [[first_pick(text) for text in side] for side in (texts, peer.result)]
            right = (sum(pick in names for pick, names in zip(side, expected, strict=True)) for side in picks)
            yield Row(f"The model's first pick right, of {count}", len(inventory), *right, name, "answers")
            same = sum(a == b for a, b in zip(*picks, strict=True))
            yield Row(f"The same first pick, of {count}", len(inventory), same, None, name, "answers")


def first_pick(text: str) -> str | None:
    picks = json.loads(text)["picks"]
    return picks[0]["name"] if picks else None


def answering(task: str) -> Callable[[], Any]:
    """Our time includes search and checks. `ablate` is its C5 arm, with one pick and the model's reason."""
    grounder = Grounder(example_inventory(), LocalModel(), max_picks=1)
    grounder.ask("What can view Gerber files?")
    searching = grounder.with_options(model=None)
    # Where search finds nothing, `ask` does not call the model, which would flatter us.
    usable = [q for q in example_questions() if q.expected and searching.ask(q.query).status == "grounded"]
    questions = [usable[at * len(usable) // QUESTIONS[task]] for at in range(QUESTIONS[task])]
    queries = [question.query for question in questions]

    def work() -> Any:
        if task == "ask":
            traces = [result.trace for result in grounder.ask_many(queries)]
        else:
            with ThreadPoolExecutor(BATCH_SIZE) as pool:
                traces = list(pool.map(grounder.ask_bare, queries))
        attempts = zip(questions, (trace.attempts[0] for trace in traces), strict=True)
        return [(question.expected, made.request, made.reply.text) for question, made in attempts]

    return work


def looping(requests: list[Request], tuned: bool) -> Callable[[], Any]:
    """Both peers get our fixed whitespace and bounded reasons, so that they write no more than we do.

    The tuned one also has our linear layers, and does not wrap the tokenizer again for each schema.
    """
    import llguidance.hf
    import outlines
    import torch
    import transformers

    from grounding.models.kernels import use_onednn

    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_LOCAL_MODEL)
    network = transformers.AutoModelForCausalLM.from_pretrained(DEFAULT_LOCAL_MODEL, dtype=torch.float32)
    if tuned:
        use_onednn(network)
        wrapped = llguidance.hf.from_tokenizer(tokenizer)
        llguidance.hf.from_tokenizer = lambda *_, **__: wrapped
    model = outlines.from_transformers(network, tokenizer)

    def answer(request: Request) -> str:
        schema = request.form.json_schema() | {"x-guidance": _FIXED_SPACING}
        if request.form.reasons:
            schema["properties"]["picks"]["items"]["properties"]["reason"]["pattern"] = (
                f"^{_REASON.strip('/')}$"
            )
        chat = outlines.inputs.Chat([message.model_dump() for message in request.messages])
        output = outlines.types.JsonSchema(json.dumps(schema))
        return model(chat, output, backend="llguidance", max_new_tokens=400, do_sample=False)

    answer(requests[0].model_copy(update={"messages": requests[0].messages[:1]}))  # Its first call compiles.
    return lambda: [answer(request) for request in requests]
