"""Output that is broken, cut off or not language at all."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise

from grounding.checks.flags.kinds import Hit, Severity
from grounding.checks.flags.reading import Reading, json_fence
from grounding.passages import is_fence

_JSON_START = re.compile(r'\s*+(?=\{\s*+(?:"|\'\w+\'\s*+:)|\[\s*+(?:\{|"[^"]*+"\s*+,))')
_DEBRIS: tuple[tuple[re.Pattern[str], Severity, str], ...] = (
    (
        re.compile(r"<\|\w{1,30}\|>|\[/?INST\]|</?(?:think|tool_call)>|<(?:start|end)_of_turn>"),
        "high",
        "is a marker from a model's chat format.",
    ),
    (re.compile("[\ufffd\x00-\x08\x0e-\x1f\ud800-\udfff]++"), "medium", "is not readable text."),
    (
        re.compile(
            r"\[(?:(?i:insert) [^\[\]\n]{1,60}|[A-Z]{3,20}[ _][A-Z_ ]{3,30})\](?!\()|\{\{ ?\w{1,40} ?\}\}"
        ),
        "low",
        "is a placeholder that was never filled in.",
    ),
)
_DANGLING = re.compile(
    r"(?:\w (?:the|an|and|or|but|because|of|such as|your|their)| \S{1,30} \S{1,30} \S{1,30},|\n *\d{1,3}\.)\Z"
)
_FUNCTION_WORD = "(?:the|an?|of|to|in|for|with|by|and|or|at|on|is|are|because|when|from)"
_NONSENSE = re.compile(
    rf"\b{_FUNCTION_WORD}(?: {_FUNCTION_WORD}\b){{6,}}+"
    r"|\b[b-df-hj-np-tv-xz]{5,}+(?: [b-df-hj-np-tv-xz]{5,}+\b){2,}+"
    r"|(?<!\S)(?:[()\[\];@~^&%$!?]{2,}+ ){4,}+"
)
_ENDING = 40


def malformed(reading: Reading) -> Iterator[Hit]:
    text = reading.text
    end = len(text.rstrip())
    if not end:
        yield Hit("malformed", 0, len(text), "high", "is an empty answer.")
        return
    if fault := _json_fault(reading.subject.text):
        start = min(reading.view.decoded(fault[0]), end)
        start = max(0, min(start, end - _ENDING))
        problem = f"is not valid JSON: {fault[1]}."
        yield Hit("malformed", start, min(end, start + _ENDING), "high", problem, of_layout=True)
    elif fence := _unclosed_fence(text) if not reading.strings else None:
        yield Hit("malformed", *fence, "high", "opens a block of code that never ends.")
    elif _DANGLING.search(reading.words, max(0, end - _ENDING), end):
        yield Hit("malformed", max(reading.sentences[-1].start, end - _ENDING), end, "high", "breaks off.")
    for pattern, severity, problem in _DEBRIS:
        for match in pattern.finditer(reading.words):
            yield Hit("malformed", *match.span(), severity, problem)
    for above, row in pairwise(reading.sentences):
        is_next = above.kind == row.kind == "row" and text.count("\n", above.end, row.start) == 1
        if is_next and _cells(above.words) != _cells(row.words):
            problem = "does not have the columns of the row above."
            yield Hit("malformed", row.start, row.end, "low", problem, of_layout=True)


def nonsense(reading: Reading) -> Iterator[Hit]:
    for match in _NONSENSE.finditer(reading.words):
        yield Hit("incoherent", *match.span(), "high", "is not language.")


def _json_fault(text: str) -> tuple[int, str] | None:
    """Of an answer that starts out as JSON. Whatever follows a whole value is prose."""
    fence = json_fence(text)
    if opening := _JSON_START.match(text, fence[1] if fence else 0):
        try:
            json.JSONDecoder(strict=False, parse_int=str).raw_decode(text, opening.end())
        except json.JSONDecodeError as error:
            return error.pos, error.msg.removesuffix(" starting at").removesuffix(" at").lower()
        except RecursionError:
            return opening.end(), "it is nested too deeply"
    return None


def _unclosed_fence(text: str) -> tuple[int, int] | None:
    lines = [line for line in re.finditer(r"^.*+", text, re.MULTILINE) if is_fence(line[0])]
    return lines[-1].span() if len(lines) % 2 else None


def _cells(row: str) -> int:
    return row.replace("\\|", "").strip("|").count("|")
