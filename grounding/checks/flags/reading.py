"""An answer as the rules see it: its own words, without its code, its quotations or JSON's punctuation."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from grounding._inventory import Item
from grounding.checks.protocol import Subject
from grounding.detect.jsontext import JsonString, readable
from grounding.passages import Kind, passages, without_bullet

HIDDEN = "\ue000"
"""Stands in for each hidden character, so that offsets hold. It is neither a letter nor a space."""
WORD = re.compile(r"\w++(?:['’.]\w++)*+")

_INLINE_CODE = re.compile(r"(?<!`)(?:`[^`\n]++`|``(?:[^`\n]|`(?!`))++``|```[^`\n]++```)")
_BLOCK_QUOTE = re.compile(r"^[ \t]*+>.*+", re.MULTILINE)
# Each stops at the next opening mark, so that unclosed ones cannot make the search quadratic.
_QUOTATION = re.compile(
    r"""(?<!\w)"(?:[^"\n]|\n(?!\n))++" | “(?:[^“”\n]|\n(?!\n))++” | „[^„“”\n]++[“”] | «[^«»\n]++»
    | (?<!\w)['‘](?=\w)(?:[^'‘’\n]|(?<=\w)['’](?=\w))++['’](?!\w) | https?://[^\s)]++""",
    re.VERBOSE,
)
_JSON_FENCE = re.compile(r"^```(?:json)?[ \t]*+\r?\n(?=[ \t]*+[{\[])", re.MULTILINE | re.IGNORECASE)
_JSON_GAP = re.compile(r'(?:[\s"{}\[\]:,.\deE+…-]|true|false|null)*+')
# Fenced JSON is the answer itself, and not a sample of code, when little else surrounds it.
_SHARE_OF_AN_ANSWER = 0.75
_LONGEST_SENTENCE = 2000


class Sentence(NamedTuple):
    """Without its bullet or the space around it."""

    start: int
    end: int
    words: str
    kind: Kind
    depth: int
    starts_line: bool
    bullet: str


class Name(NamedTuple):
    start: int
    end: int
    key: str
    item: Item | None


class Reading:
    """`text` has JSON escapes decoded. `words` is as long, and holds only what the answer itself says."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.view = readable(subject.text)
        self.text = self.view.text
        words = _without_code(unfenced(self.text))
        self.strings = [each for each in self.view.strings if words[each.start - 1] != HIDDEN]
        if self.strings:
            words = _without_code(_replaced(words, _json_syntax(words, self.strings), "\n"))
        self.words = _replaced(words, (match.span() for match in _QUOTATION.finditer(words)), HIDDEN)

    @cached_property
    def sentences(self) -> list[Sentence]:
        found = []
        for part in passages(self.words):
            whole = self.words[part.start : part.end].rstrip()
            if not whole:
                continue
            start = part.start + len(whole) - len(without_bullet(whole).lstrip())
            bullet, end = self.words[part.start : start].strip(), part.start + len(whole)
            # Rules search a sentence again for each match in it, which is linear only if it is bounded.
            for at in range(start, end, _LONGEST_SENTENCE):
                stop = min(end, at + _LONGEST_SENTENCE)
                place = (part.kind, part.depth, part.starts_line, bullet) if at == start else _CONTINUED
                found.append(Sentence(at, stop, self.words[at:stop], *place))
        return found

    @cached_property
    def names(self) -> list[Name]:
        inventory = self.subject.inventory
        return [
            Name(
                self.view.decoded(m.start),
                self.view.decoded(m.end),
                m.key,
                inventory.resolve(m.item) if m.item else None,
            )
            for m in sorted(self.subject.mentions, key=lambda mention: mention.start)
        ]

    @cached_property
    def items(self) -> set[Item]:
        return {name.item for name in self.names if name.item}

    def names_in(self, start: int, end: int) -> list[Name]:
        return self.names[bisect_left(self.names, (start,)) : bisect_left(self.names, (end,))]

    def topic(self, offset: int) -> str:
        """The last name before here, which is what "it" most often means."""
        at = bisect_left(self.names, (offset,))
        return self.names[at - 1].key if at else ""

    def with_previous(self, at: int) -> str:
        """A sentence and the one before it, with their code and quotations."""
        return " ".join(self.text[s.start : s.end] for s in self.sentences[max(0, at - 1) : at + 1])


_CONTINUED: tuple[Kind, int, bool, str] = ("sentence", 0, False, "")


def phrases(pattern: str) -> re.Pattern[str]:
    """Whole words in any case. Each line is an alternative, and `'` stands for either apostrophe."""
    either = "|".join(line.strip() for line in pattern.strip().splitlines()).replace("'", "['’]")
    return re.compile(rf"(?<!\w)(?:{either})(?!\w)", re.IGNORECASE)


def json_fence(text: str) -> tuple[int, int, int] | None:
    """Where the fence around a JSON answer opens, where the JSON starts, and where it ends."""
    if not (opening := _JSON_FENCE.search(text)):
        return None
    closing = text.rfind("\n```", opening.end())
    end = len(text) if closing < 0 else closing + 1
    is_answer = end + 3 - opening.start() >= _SHARE_OF_AN_ANSWER * len(text.strip())
    alone = not re.search(r"^```(?:\w*\n\s*+[^\s\"]|\w*$)", text[opening.end() : end], re.MULTILINE)
    return (opening.start(), opening.end(), end) if is_answer and alone else None


def unfenced(text: str) -> str:
    if not (fence := json_fence(text)):
        return text
    opens, start, end = fence
    return _replaced(text, [(opens, start), (end, min(end + 3, len(text)))], "\n")


def _without_code(text: str) -> str:
    if "```" in text or "~~~" in text:
        lines = ((p.start, p.end - (text[p.end - 1] == "\n")) for p in passages(text) if p.kind == "code")
        text = _replaced(text, lines, HIDDEN)
    for pattern in (_INLINE_CODE, _BLOCK_QUOTE):
        text = _replaced(text, [match.span() for match in pattern.finditer(text)], HIDDEN)
    return text


def _json_syntax(text: str, strings: Iterable[JsonString]) -> Iterator[tuple[int, int]]:
    done = 0
    for string in strings:
        yield (done if _JSON_GAP.fullmatch(text, done, string.start) else string.start - 1), string.start
        done = min(string.end + 1, len(text))
        yield (string.start if string.key is None else string.end), done
    if _JSON_GAP.fullmatch(text, done):
        yield done, len(text)


def _replaced(text: str, spans: Iterable[tuple[int, int]], filler: str) -> str:
    parts: list[str] = []
    done = 0
    for start, end in spans:
        start = max(start, done)
        parts += text[done:start], filler * (end - start)
        done = max(start, end)
    return "".join(parts) + text[done:]
