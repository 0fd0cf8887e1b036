"""Check one reply against a user's own schema."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from grounding._inventory import Item
from grounding.audit import Mention
from grounding.checks.protocol import Finding
from grounding.drafts import Reader, findings_on
from grounding.models.protocol import Reply
from grounding.parsing import UnreadableReply, read_object
from grounding.schemas.marks import Output, Schema, requirements_of
from grounding.schemas.references import references
from grounding.schemas.validating import names_held, validated
from grounding.wrapping.answers import read_answer
from grounding.wrapping.structures import DROP, as_json, rebuilt, value_at


@dataclass(frozen=True)
class Filled:
    findings: Sequence[Finding] = ()
    names: Sequence[Mention] = ()
    items: Sequence[Item] = ()
    """Empty if nothing fits: the answer has no reference, or lacks one that it needs."""
    output: Any = None
    text: str = ""
    mentions: Sequence[Mention] = ()
    left_vocabulary: bool = False
    unfilled: Sequence[str] = ()


def read_filled(reply: Reply, output: Output, schema: Schema, reader: Reader) -> Filled:
    try:
        return _filled(read_object(reply), output, schema, reader)
    except UnreadableReply as error:
        return Filled([Finding(kind=error.kind, message=str(error))])


def _filled(data: Any, output: Output, schema: Schema, reader: Reader) -> Filled:
    inventory = reader.auditor.inventory
    found = references(data, schema)
    named = [each for each in found if each.name is not None]
    offered = [reader.vocabulary.name_for(each.name or "") for each in named]
    names = [
        reader.judge(name or each.name or "", requirements_of(each.mark, inventory))
        for name, each in zip(offered, named, strict=True)
    ]
    if wrong := findings_on(names):
        return Filled(wrong, names, left_vocabulary=None in offered)
    empty = [each for each in found if each.name is None]
    if unfilled := [".".join(map(str, each.path)) for each in empty if not each.optional]:
        return Filled(names=names, unfilled=unfilled)
    data = rebuilt(data, {each.path: DROP for each in empty})
    # Deepest first, since a key that is respelled changes the paths below it.
    for each, name in sorted(
        zip(named, names, strict=True), key=lambda pair: (-len(pair[0].path), pair[0].is_key)
    ):
        if each.is_key:
            entries = value_at(data, each.path[:-1]).items()
            data = rebuilt(
                data, {each.path[:-1]: {name.item if k == each.name else k: v for k, v in entries}}
            )
        else:
            data = rebuilt(data, {each.path: name.item})
    value = validated(data, output)
    # Read from the value, so that defaults and validators are checked, and dropped fields are not shown.
    shown = (
        data
        if isinstance(output, Mapping)
        else TypeAdapter(output).dump_python(value, mode="json", by_alias=True)
    )
    answer = read_answer(shown, reader.auditor, reader.question, reader.where, schema=schema)
    # Aliases and serialisers can make what the caller's object holds differ from its JSON.
    held = [reader.judge(name, requirements_of(mark, inventory)) for name, mark in names_held(value, output)]
    strings = {leaf.value for leaf in answer.leaves}
    unshown = [leaf.value for leaf in as_json(value)[1] if not leaf.is_key and leaf.value not in strings]
    hidden = reader.audit("\n\n".join(unshown)) if unshown else ()
    items = dict.fromkeys(item for name in (*names, *held) if (item := inventory.resolve(name.item or "")))
    findings = findings_on([*answer.mentions, *held, *hidden])
    return Filled(findings, names, list(items), value, answer.text, answer.mentions, None in offered)
