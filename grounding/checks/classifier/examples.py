"""Labelled answers, and the context that an answer is compared with."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace

from grounding._inventory import InputError, Inventory, Row, read_rows, refuse
from grounding.audit import Auditor
from grounding.audit.mentions import Mention
from grounding.rendering import attribute_text

_FIELDS = {
    "answer": ("text", "response", "output"),
    # Not "label": there, 1 could mean either.
    "hallucinated": ("hallucination", "is_hallucinated"),
    "question": ("query", "prompt"),
    "context": ("knowledge",),
    "domain": (),
    "group": ("pair",),
}
_LABELS = {
    **dict.fromkeys(("true", "yes", "1", "1.0", "hallucinated"), True),
    **dict.fromkeys(("false", "no", "0", "0.0", "sound"), False),
}


@dataclass(frozen=True)
class Example:
    answer: str
    hallucinated: bool
    _: KW_ONLY
    question: str = ""
    context: str = ""
    domain: str = ""
    group: str = ""
    """Answers of one group are never split between folds. By default, those to one question are a group."""


def group_of(example: Example) -> str:
    return example.group or example.question or example.answer


def fingerprint(example: Example) -> str:
    """Enough to recognise a training answer later, without keeping its text."""
    return hashlib.sha256(json.dumps([example.question, example.answer]).encode()).hexdigest()[:12]


def records_of(mentions: Iterable[Mention], inventory: Inventory) -> str:
    """The records of the items that an answer names, one a line."""
    items = dict.fromkeys(item for m in mentions if m.item and (item := inventory.resolve(m.item)))
    return "\n".join(
        f"{', '.join(item.spellings)}: {item.description} {attribute_text(item, with_category=True)}".strip()
        for item in items
    )


def read_examples(
    path: str | os.PathLike[str],
    inventory: Inventory | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> list[Example]:
    """Read labelled answers. One with no `context` gets from `inventory` what `ClassifierCheck` would see."""
    rows = read_rows(path, _FIELDS, columns=columns, sheet=sheet, encoding=encoding)
    if not rows:
        raise InputError(f"{path} holds no answers.")
    if not any("hallucinated" in row.fields for row in rows):
        raise InputError(
            f"{path} has no labels. Add a column 'hallucinated' of true or false, "
            "or choose one with --column hallucinated=HEADER."
        )
    auditor = None if inventory is None else Auditor(inventory)
    examples, problems = [], []
    for row in rows:
        try:
            examples.append(_with_records(_example(row), auditor))
        except InputError as error:
            problems.append(f"{row.place}: {error}")
    refuse(str(path), problems)
    return examples


def _example(row: Row) -> Example:
    if not (answer := row.text("answer")):
        raise InputError("the answer is empty. Fill it in, or remove the row.")
    if (label := row.text("hallucinated").lower()) not in _LABELS:
        raise InputError(f"'hallucinated' is {label!r:.40}. Write true or false.")
    passages = isinstance(row.fields.get("context"), list)
    context = "\n".join(row.texts("context")) if passages else row.text("context")
    others = {field: row.text(field) for field in ("question", "domain", "group")}
    return Example(answer, _LABELS[label], context=context, **others)


def _with_records(example: Example, auditor: Auditor | None) -> Example:
    if example.context or auditor is None:
        return example
    mentions = auditor.audit(example.answer, question=example.question).mentions
    return replace(example, context=records_of(mentions, auditor.inventory))
