"""Bring responses that were recorded elsewhere into a run, the study's result files included."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ablations.folder import RunFolder
from ablations.grouping import grouped
from ablations.manifest import ArmEntry, Manifest, ModelEntry
from ablations.records import Arm, Recorded, Response
from grounding import CONFIGS, InputError, Inventory, Question, Row, read_rows
from grounding.rendering import storable

_Path = str | os.PathLike[str]
_FIELDS = {
    "text": ("raw response", "response", "answer"),
    "id": ("question id", "query id"),
    "config": ("config id", "arm"),
    "model": ("model id",),
    "effort": ("model category",),
    "query": ("question",),
    "category": ("domain id",),
    "repeat": ("repetition",),
    "finish": ("finish reason",),
    "error": (),
    "prompt_tokens": (),
    "completion_tokens": (),
    "seconds": (),
    "latency_ms": (),
    "mentioned": ("mentioned tool names",),
    "hallucinated": ("hallucinated tool names",),
}
_STUDY_ID = re.compile(r".+_(?P<domain>D\d+)_C\d_(?P<prompt>P\d+)_R(?P<repeat>\d+)")
_FINISHES = {"length": "length", "max_tokens": "length", "refusal": "refusal", "content_filter": "refusal"}


def import_responses(
    inventory: Inventory, files: _Path | Iterable[_Path], *, out: _Path, questions: Iterable[Question] = ()
) -> int:
    """Add the responses in files, or in the JSON files of folders, to the run `out`. Returns how many were new.

    `questions` supplies the wording and the expected answers, by id.
    """
    folder = RunFolder(out)
    given = {str(question.id): question for question in questions}
    found = list(_read(files))
    if not found:
        raise InputError(
            "The files hold no responses. Give files with the fields id, model, config and text."
        )
    with folder.locked():
        stored = folder.responses()
        asked = folder.manifest().questions if stored else {}
        held = {response.key: response for response in stored}
        fresh, named = {}, {}
        for place, response, question in found:
            earlier = held.get(response.key)
            if earlier is None or (earlier.finish == "error" and response.finish != "error"):
                held[response.key] = fresh[response.key] = response
            elif response.finish != "error" and earlier.text != response.text:
                raise InputError(
                    f"{place}: {response.arm.label} already has another response to question {response.question}, "
                    f"repeat {response.repeat}. Give this one its own `repeat`, `model` or `config`."
                )
            known = given.get(response.question) or asked.get(response.question)
            if known and question.query not in ("", known.query) and known.query:
                raise InputError(
                    f"{place}: question {response.question} is worded differently elsewhere. Change its id."
                )
            named[response.question] = known if known and known.query else question
        totals = Counter(arm for arm, _, _ in held)
        arms = dict.fromkeys(response.arm for _, response, _ in found)
        manifest = Manifest(
            inventory=inventory.digest,
            models={arm.model: ModelEntry(identity={"imported": "imported"}) for arm in arms},
            questions=named,
            arms=[ArmEntry(arm=arm, planned=totals[arm]) for arm in arms],
        )
        folder.save(folder.merged(manifest, stored), inventory)
        for responses in grouped(fresh.values(), lambda response: response.arm).values():
            folder.append(*responses)
    return len(fresh)


def _read(files: _Path | Iterable[_Path]) -> Iterator[tuple[str, Response, Question]]:
    for given in map(Path, [files] if isinstance(files, str | os.PathLike) else files):
        for path in sorted([*given.rglob("*.json"), *given.rglob("*.jsonl")]) if given.is_dir() else [given]:
            for row in read_rows(path, _FIELDS):
                place = f"{path}, {row.place}"
                try:
                    yield place, *_entry(row)
                except ValidationError as error:
                    first = error.errors()[0]
                    raise InputError(f"{place}: {first['loc'][0]}: {first['msg']}.") from None
                except (InputError, ValueError) as error:
                    raise InputError(f"{place}: {error}.") from None


def _entry(row: Row) -> tuple[Response, Question]:
    if not (id := row.text("id")):
        raise InputError(
            "there is no id. Give each response the id of its question, so that arms can be paired"
        )
    repeat, category = row.text("repeat"), row.text("category")
    if study := _STUDY_ID.fullmatch(id):
        id, repeat, category = f"{study['domain']}_{study['prompt']}", study["repeat"], study["domain"]
    config = row.text("config") or "imported"
    switches = CONFIGS.get(config.upper())
    arm = Arm(
        model=row.text("model") or "imported",
        config=config if switches is None else config.upper(),
        # The study only prompted its vocabulary and schema.
        enforced=not (study and switches and (switches.vocabulary or switches.schema)),
        effort=None if row.text("effort") in ("", "standard") else row.text("effort"),
    )
    fields: dict[str, Any] = {
        name: row.text(name) or None for name in ("prompt_tokens", "completion_tokens", "seconds")
    }
    if milliseconds := row.text("latency_ms"):
        fields["seconds"] = float(milliseconds) / 1000
    if row.value("mentioned") is not None:
        fields["recorded"] = Recorded(
            mentioned=row.texts("mentioned"), hallucinated=row.texts("hallucinated")
        )
    error = str(row.value("error") or "")
    fields |= {
        "repeat": repeat or 1,
        "finish": "error" if error else _FINISHES.get(row.text("finish").lower(), "stop"),
    }
    text = storable(row.text("text"))
    response = Response(arm=arm, question=id, text=text, error=error, **fields)
    return response, Question(id=id, query=row.text("query"), category=category)
