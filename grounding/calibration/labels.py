"""Labelled questions and reviewed answers, as the items that each should get."""

import os
import warnings
from collections.abc import Iterable

from grounding._inventory import (
    ClosedInventoryWarning,
    InputError,
    Inventory,
    Item,
    Question,
    read_questions,
    read_rows,
)

Labels = dict[str, frozenset[Item]]
"""By question. An empty set means that nothing fits."""

_UNKNOWN_SHOWN = 10


def read_labelled(path: str | os.PathLike[str]) -> list[Question]:
    """A questions file, or reviewed lines of `ask --json` or `--trace`.

    A reviewer adds `expected` to a line, or `"correct": true` to accept its `items` or its abstention.
    """
    questions = read_questions(path)
    if all(question.expected is not None for question in questions):
        return questions
    rows = read_rows(path, {"query": ("question", "prompt"), "correct": (), "status": (), "items": ()})
    for at, (question, row) in enumerate(zip(questions, rows, strict=True)):
        accepted = row.text("correct").casefold() in ("true", "yes", "1")
        if question.expected is None and accepted and row.text("status") in ("grounded", "abstained"):
            names = tuple(
                item["name"] if isinstance(item, dict) else str(item) for item in row.value("items") or ()
            )
            questions[at] = question.model_copy(update={"expected": names})
    return questions


def resolve_labels(questions: Iterable[Question], inventory: Inventory) -> Labels:
    labels: Labels = {}
    unknown, skipped = [], 0
    for question in questions:
        found = {name: inventory.resolve(name) for name in question.expected or ()}
        unknown += [f"{name!r} (question {question.id})" for name, item in found.items() if not item]
        active = frozenset(item for item in found.values() if item and item.active)
        if question.expected is None or (found and not active):
            skipped += 1
        else:
            # A repeated question is one question, or it would be tested on itself.
            labels[question.query] = labels.get(question.query, frozenset()) | active
    if unknown:
        more = f" and {len(unknown) - _UNKNOWN_SHOWN} more" if len(unknown) > _UNKNOWN_SHOWN else ""
        raise InputError(
            f"These expected names are not in the inventory: {', '.join(unknown[:_UNKNOWN_SHOWN])}{more}. "
            "Correct them, add them as aliases, or leave `expected` empty where nothing fits."
        )
    if skipped:
        message = f"{skipped} questions have no label, or expect only retired items, and are left out."
        warnings.warn(message, ClosedInventoryWarning, stacklevel=2)
    return labels
