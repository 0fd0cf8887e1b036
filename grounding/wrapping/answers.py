"""An agent's answer, text or structured: the names in it, and the same answer with some removed or marked."""

import dataclasses
import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from grounding._inventory import Requirement
from grounding.audit import Auditor, Mention
from grounding.checks.protocol import Assessment
from grounding.schemas.marks import Schema, requirements_of
from grounding.schemas.references import references
from grounding.wrapping.edits import Edit, Fault, annotations, edited, removals, span_of
from grounding.wrapping.structures import DROP, Leaf, Path, as_json, children, rebuilt, value_at

_JSON = re.compile(r"\s*(?:```(?:json)?\s*)?([{\[].*[}\]])", re.DOTALL)


@dataclass(frozen=True)
class Answer:
    content: Any
    """As the agent gave it."""
    text: str
    mentions: Sequence[Mention]
    data: Any = None
    leaves: Sequence[Leaf] = ()
    """The strings of `data`, which is the content or what its JSON text holds. Empty for prose."""
    assessments: Sequence[Assessment] = ()

    @property
    def suspects(self) -> list[Fault]:
        findings = (finding for assessment in self.assessments for finding in assessment.findings)
        return [*(mention for mention in self.mentions if mention.suspect), *findings]

    def annotated(self) -> Any:
        """The content with each suspect marked. Raises `ValueError` if its type cannot hold that."""
        return self._edited(annotations)

    def without_suspects(self) -> Any:
        """Raises `ValueError` if no valid answer is left."""
        return self._edited(removals)

    def _edited(self, edits: Callable[[str, Sequence[Fault]], list[Edit]]) -> Any:
        if not self.leaves:
            return edited(self.text, edits(self.text, self.suspects)).strip()
        changes: dict[Path, Any] = {}
        for leaf, mentions in self._suspects_by_leaf().items():
            new = edited(leaf.value, edits(leaf.value, mentions)).strip()
            if not leaf.is_key and any(map(str.isalnum, new)):
                changes.setdefault(leaf.path, new)
            elif edits is removals:
                changes[self._entry_around(leaf)] = DROP
            else:
                raise ValueError("a key cannot be marked")
        data = rebuilt(self.data, changes)
        return as_json(data)[0] if isinstance(self.content, str) else data

    def _suspects_by_leaf(self) -> dict[Leaf, list[Fault]]:
        """With offsets into each leaf's own value."""
        starts = [leaf.start for leaf in self.leaves]
        found: dict[Leaf, list[Fault]] = {}
        for fault in self.suspects:
            span = span_of(fault)
            leaf = self.leaves[max(0, bisect_right(starts, span[1] - 1) - 1)]
            start, end = (len(json.loads(f'"{self.text[leaf.start : min(at, leaf.end)]}"')) for at in span)
            found.setdefault(leaf, []).append(fault.model_copy(update={"start": start, "end": end}))
        return found

    def _entry_around(self, leaf: Leaf) -> Path:
        if leaf.is_key and isinstance(value_at(self.data, leaf.path[:-1]), Mapping):
            return leaf.path
        for depth in range(len(leaf.path), 0, -1):
            if isinstance(value_at(self.data, leaf.path[: depth - 1]), list | tuple | set | frozenset):
                return leaf.path[:depth]
        raise ValueError("the name is in no list")


def read_answer(
    content: Any,
    auditor: Auditor,
    question: str,
    where: Sequence[Requirement],
    name_fields: Iterable[str] = (),
    schema: Schema | None = None,
) -> Answer:
    """Strings in `name_fields`, or marked by `schema` or their own model, are judged whole. The rest are audited."""
    data = _parsed(content) if isinstance(content, str) else content
    if data is None:
        return Answer(content, content, auditor.audit(content, question=question, where=where).mentions)
    text, leaves = as_json(data)
    fields = set(name_fields)
    fields |= _aliased(data, fields)
    exact = {(leaf.path, False): True for leaf in leaves if _is_name(leaf.path, fields, schema)}
    exact |= {(each.path, each.is_key): each.mark for each in references(data, schema)}
    named = [leaf for leaf in leaves if (leaf.path, leaf.is_key) in exact and leaf.value.strip()]
    judged = [
        auditor.judge(
            leaf.value, where=(*where, *requirements_of(exact[leaf.path, leaf.is_key], auditor.inventory))
        ).model_copy(update={"text": text[leaf.start : leaf.end], "start": leaf.start, "end": leaf.end})
        for leaf in named
    ]
    # A field that the user declared, such as `bestOne`, is not the model's wording, whatever it looks like.
    declared = {*fields, *_declared(data, schema)}
    settled = sorted(
        {*named, *(leaf for leaf in leaves if leaf.is_key and leaf.value in declared)},
        key=lambda leaf: leaf.start,
    )
    starts = [leaf.start for leaf in settled]
    found = [
        mention
        for mention in auditor.audit(text, question=question, where=where).mentions
        if (at := bisect_right(starts, mention.start)) == 0 or settled[at - 1].end < mention.start
    ]
    return Answer(content, text, sorted([*judged, *found], key=lambda m: m.start), data, leaves)


def _is_name(path: Path, fields: set[str], schema: Schema | None) -> bool:
    keys = [step for step in path if isinstance(step, str)]
    return (keys == ["picks", "name"] and not schema) or not fields.isdisjoint(keys[-1:])


def _declared(data: Any, schema: Schema | None) -> Iterator[str]:
    for node in _within(schema):
        if isinstance(node, Mapping) and isinstance(node.get("properties"), Mapping):
            yield from node["properties"]
    for value in _within(data):
        if isinstance(value, BaseModel):
            yield from type(value).model_fields
        elif dataclasses.is_dataclass(value):
            yield from (field.name for field in dataclasses.fields(value))


def _aliased(data: Any, aliases: set[str]) -> set[str]:
    """The pydantic fields that go by one of these names in JSON."""
    return {
        name
        for value in _within(data)
        if isinstance(value, BaseModel)
        for name, field in type(value).model_fields.items()
        if not aliases.isdisjoint((field.alias, field.serialization_alias))
    }


def _within(value: Any) -> Iterator[Any]:
    yield value
    for part in (children(value) or {}).values():
        yield from _within(part)


def _parsed(text: str) -> Any:
    """What a text that is all JSON holds."""
    match = _JSON.match(text)
    if not match or text[match.end() :].strip() not in ("", "```"):
        return None
    try:
        return json.loads(match[1], object_pairs_hook=_unrepeated)
    except (ValueError, RecursionError):
        return None


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a repeated key would hide its first value from the checks")
    return fields
