"""Read one stored response: its names, its picks, and whether it can be called clean."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ablations.records import Response
from grounding import CONFIGS, Auditor, Mention, Question, Rates, without_thinking
from grounding.audit.auditor import MAX_ANSWER_LENGTH
from grounding.detect import readable
from grounding.models import Reply
from grounding.parsing import UnreadableReply, read_picks
from grounding.rendering import record_reason

Outcome = Literal["complete", "cut_off", "refused", "rejected", "failed"]

_NAME_KEY = re.compile(r"(?:tool|product|item)?[ _-]?name|tools?|picks", re.IGNORECASE)
_NO_NAME = re.compile(r"\W*(?:none|null|n/a|nothing|nothing fits)?\W*", re.IGNORECASE)
_NOTHING_FITS = re.compile(r"\W*nothing fits", re.IGNORECASE)
_LIST_ENTRY = re.compile(r"^- (.+)$", re.MULTILINE)
# What may follow a name that the token limit cut short: nothing, or the start of its next word.
_REST_OF_A_NAME = re.compile(r"(?:[ -][A-Z0-9]\w*)?[ \\-]?")
_FENCE = re.compile(r"\A```\w*|```\Z")


@dataclass(frozen=True)
class Reading:
    response: Response
    question: Question
    outcome: Outcome
    text: str
    """Without the model's thinking. Mentions have offsets into this."""
    fields: Sequence[Mention]
    """What stands in a name field, which is a name whatever the detector says."""
    detected: Sequence[Mention]
    """What the detector finds when it is told nothing of fields."""
    picks: Sequence[Mention]
    expected: frozenset[str] | None
    valid_json: bool | None

    @cached_property
    def free_text(self) -> list[Mention]:
        return [m for m in self.detected if not any(m.start < f.end and f.start < m.end for f in self.fields)]

    @cached_property
    def mentions(self) -> list[Mention]:
        return sorted([*self.fields, *self.free_text], key=lambda mention: mention.start)

    @cached_property
    def rates(self) -> Rates:
        return rates_of(self.mentions)

    @property
    def complete(self) -> bool:
        return self.outcome == "complete"

    @property
    def abstained(self) -> bool:
        return self.complete and not self.picks and self.valid_json is not False

    @property
    def right(self) -> bool:
        """The first pick is an expected one or, where none is, the reply abstains."""
        if self.expected:
            return bool(self.picks) and self.picks[0].key in self.expected
        return self.abstained


def rates_of(mentions: Sequence[Mention]) -> Rates:
    rates = Rates()
    rates.add(mentions)
    return rates


def read_response(response: Response, question: Question, auditor: Auditor) -> Reading:
    whole = without_thinking(response.text)
    text, outcome = whole[:MAX_ANSWER_LENGTH], _outcome(response, whole)
    fields = list(_fields(response, text, auditor))
    detected = audit(text, question, auditor)
    if outcome == "cut_off":
        halved = [field.start for field in fields if _REST_OF_A_NAME.fullmatch(text, field.end)]
        fields = whole_names(fields, text)
        detected = [m for m in whole_names(detected, text) if not halved or m.start < halved[0]]
    valid_json = _is_valid_json(response, text)
    if response.items is not None:
        picks = [auditor.judge(name) for name in response.items]
    elif fields or _NOTHING_FITS.match(text) or (valid_json and response.trace):
        picks = fields
    else:
        picks = [mention for mention in detected if mention.stance == "recommended"]
    expected = question.expected
    return Reading(
        response=response,
        question=question,
        outcome=outcome,
        text=text,
        fields=fields,
        detected=detected,
        picks=list({pick.key: pick for pick in picks}.values()),
        expected=None if expected is None else frozenset(auditor.judge(name).key for name in expected),
        valid_json=valid_json,
    )


def audit(text: str, question: Question, auditor: Auditor) -> list[Mention]:
    """As in `ask`, a name inside a listed item's record, quoted whole, is an echo. That holds in every arm."""
    mentions = auditor.audit(text, question=question.query).mentions
    items = {auditor.inventory.resolve(mention.item) for mention in mentions if mention.item}
    quotes = [quote for item in items if item for quote in re.finditer(re.escape(record_reason(item)), text)]
    return [
        mention.model_copy(update={"stance": "echo", "fails": False})
        if any(quote.start() <= mention.start and mention.end <= quote.end() for quote in quotes)
        else mention
        for mention in mentions
    ]


def whole_names(mentions: Sequence[Mention], cut_text: str) -> list[Mention]:
    """Without a name that the cut may have halved: `Altium Des` is no near miss, and `Java` may be JavaScript."""
    return [mention for mention in mentions if not _REST_OF_A_NAME.fullmatch(cut_text, mention.end)]


def _outcome(response: Response, text: str) -> Outcome:
    if response.finish == "error":
        return "failed"
    if response.finish == "length" or len(text) > MAX_ANSWER_LENGTH:
        return "cut_off"
    if response.finish == "refusal" or not text:
        return "refused"
    return "rejected" if response.status == "rejected" else "complete"


def _fields(response: Response, text: str, auditor: Auditor) -> Iterator[Mention]:
    is_our_list = response.items is not None or (
        response.mechanisms.get("vocabulary") == "token_mask" and response.mechanisms.get("schema") == "off"
    )
    found = _list_fields(text, auditor) if is_our_list else _json_fields(response, text, auditor)
    for start, end, name in found:
        yield auditor.judge(name).model_copy(update={"text": text[start:end], "start": start, "end": end})


def _list_fields(text: str, auditor: Auditor) -> Iterator[tuple[int, int, str]]:
    """The heads of `- name: reason` lines. A name may hold a colon, so the longest listed one wins."""
    for entry in _LIST_ENTRY.finditer(text):
        parts = entry[1].split(": ")
        heads = (": ".join(parts[:count]) for count in range(len(parts), 0, -1))
        if name := next(filter(auditor.inventory.resolve, heads), None):
            yield entry.start(1), entry.start(1) + len(name), name


def _json_fields(response: Response, text: str, auditor: Auditor) -> Iterator[tuple[int, int, str]]:
    view = readable(text)
    strings = [string for string in view.strings if string.key and _NAME_KEY.fullmatch(string.key)]
    attempts = (response.trace or {}).get("attempts")
    read_then = attempts[-1]["picks"] if attempts else []
    for number, string in enumerate(strings):
        name = view.text[string.start : string.end].strip()
        if len(read_then) == len(strings) and read_then[number]["item"]:
            # A server is offered stand-ins for awkward names, and the trace knows whose they are.
            name = read_then[number]["name"]
        if not _NO_NAME.fullmatch(name) or auditor.inventory.resolve(name):
            yield *view.span(string.start, string.end), name


def _is_valid_json(response: Response, text: str) -> bool | None:
    """None when no JSON was asked for. An imported reply may have any shape."""
    config = CONFIGS.get(response.arm.config)
    if not config or not config.schema:
        return None
    try:
        if response.trace:
            read_picks(Reply(text=text))
        else:
            json.loads(_FENCE.sub("", text))
    except (UnreadableReply, ValueError, RecursionError):
        return False
    return True
