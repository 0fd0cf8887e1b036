"""Decoding held to the whole inventory: our trie against llguidance, and its share of a real model's time."""

import ctypes
import json
import platform
import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from grounding.models import AnswerForm, LocalModel, Request
from grounding.models.grammar import _FIXED_SPACING, answer_grammar
from grounding.models.local import DEFAULT_LOCAL_MODEL
from grounding.models.name_trie import AllowedNames, NameTrie
from grounding.prompts import first_messages
from grounding.settings import Settings

from .common import Row, measure, names

LARGE = 100_000
MOST_IN_A_SCHEMA = 49_000
ANSWERS = 8


def run(sizes: list[int], source: Path | None) -> Iterator[Row]:
    for size in sizes:
        large = size >= LARGE
        engines = ["trie", "Lark", *(["JSON Schema"] if size <= MOST_IN_A_SCHEMA else [])]
        costs = {engine: measure(compiling, engine, size, source) for engine in engines}
        ours = costs.pop("trie")
        for what, figure, unit, target in [
            (
                "Ready to decode",
                lambda c: c.result[0] * 1000,
                "ms",
                "ratio <= 0.2" if large else "ratio <= 1.2",
            ),
            ("Ready, and one answer's masks", lambda c: c.result[1] * 1000, "ms", ""),
            ("Memory for decoding", lambda c: c.megabytes, "MB", "ratio <= 0.2" if large else ""),
        ]:
            best = min(costs, key=lambda engine: figure(costs[engine]))
            yield Row(what, size, figure(ours), figure(costs[best]), f"llguidance, {best}", unit, target)
    yield Row("Indexing the tokenizer, once", None, *ours.result[2:], "llguidance's, also needed")
    share, wrong = measure(generating, sizes[-1], source).result
    yield Row("Masks' share of generation", sizes[-1], share * 100, unit="%", target="under 3")
    yield Row(f"Unlisted or repeated names in {ANSWERS} answers", sizes[-1], wrong, unit="names", target="0")


def compiling(engine: str, size: int, source: Path | None) -> Callable[[], Any]:
    """The work is to compile, and then to follow an answer of three names. The peer's grammar comes ready written."""
    import llguidance
    import numpy as np
    from huggingface_hub import hf_hub_download

    from grounding.models.inventory_mask import InventoryMask
    from grounding.models.token_index import TokenIndex

    given = Path(hf_hub_download(DEFAULT_LOCAL_MODEL, "tokenizer.json")).read_text(encoding="utf-8")
    started = time.process_time()
    tokenizer = llguidance.LLTokenizer(given)
    wrapped = time.process_time()
    index = TokenIndex(tokenizer)
    index.in_reason(b"", b"", b'"')
    setting_up = time.process_time() - wrapped, wrapped - started
    listed = names(size, source)
    form = AnswerForm(as_json=True, names=tuple(listed))
    picks = [
        {"name": name, "reason": "It does what was asked."} for name in random.Random(0).sample(listed, 3)
    ]
    tokens = tokenizer.tokenize_str(json.dumps({"picks": picks}, ensure_ascii=False))
    opening = len(tokenizer.tokenize_str('{"picks": [{"name": "'))
    grammar = answer_grammar(form) if engine == "Lark" else ""
    if engine == "JSON Schema":
        grammar = llguidance.LLMatcher.grammar_from_json_schema(
            form.json_schema() | {"x-guidance": _FIXED_SPACING}
        )
    limits = [
        "max_items_in_row",
        "initial_lexer_fuel",
        "step_lexer_fuel",
        "step_max_items",
        "max_lexer_states",
    ]
    raised = llguidance.LLParserLimits(**dict.fromkeys([*limits, "max_grammar_size"], 1_000_000_000))

    def once() -> tuple[float, float]:
        started = time.process_time()
        if engine == "trie":
            mask = InventoryMask(index, form, AllowedNames(NameTrie(listed)))
            allowed, advance = mask.allowed, mask.advance
        else:
            matcher = llguidance.LLMatcher(tokenizer, grammar, log_level=0, limits=raised)
            allowed, advance = (
                lambda: np.frombuffer(matcher.compute_logit_bias(), np.uint8),
                matcher.consume_token,
            )
        for at, token in enumerate(tokens):
            if not allowed()[token]:
                raise RuntimeError(f"{engine} refused a valid answer")
            if at == opening:  # The first mask within a name is part of getting ready.
                ready = time.process_time() - started
            advance(token)
        return ready, time.process_time() - started

    if platform.libc_ver()[0] == "glibc":  # Or the work would hide in memory that preparing has freed.
        ctypes.CDLL(None).malloc_trim(0)
    return lambda: (*min(once() for _ in range(5 if size <= LARGE else 1)), *setting_up)


def generating(size: int, source: Path | None) -> Callable[[], Any]:
    """Answers of three names with reasons. One batch and no records make the model cheap, and so the share large."""
    from grounding.models.inventory_mask import InventoryMask

    listed, model, spent = names(size, source), LocalModel(), []

    def timed(method: Callable[..., Any]) -> Callable[..., Any]:
        def timing(*arguments: Any) -> Any:
            started = time.thread_time()
            result = method(*arguments)
            spent.append(time.thread_time() - started)
            return result

        return timing

    def ask(allowed: AllowedNames, number: int) -> list[str]:
        shown = tuple(listed[number * 5 : number * 5 + 5])
        form = AnswerForm(as_json=True, names=shown, unshown=size - len(shown), fill_slots=True)
        messages = first_messages(Settings(), f"Something like {shown[0]}", form, (), ())
        reply = model.complete(Request(messages=messages, form=form, allowed=allowed))
        return [pick["name"] for pick in json.loads(reply.text)["picks"]]

    def work() -> tuple[float, int]:
        spent.clear()
        started = time.process_time()
        with ThreadPoolExecutor(ANSWERS) as pool:
            answers = list(pool.map(partial(ask, allowed), range(ANSWERS)))
        share, known = sum(spent) / (time.process_time() - started), set(listed)
        return share, sum(len(answer) - len(known.intersection(answer)) for answer in answers)

    model._load()._token_index.in_reason(b"", b"", b'"')
    for method in ("forced", "best", "advance"):
        setattr(InventoryMask, method, timed(getattr(InventoryMask, method)))
    allowed = AllowedNames(NameTrie(listed))
    return work
