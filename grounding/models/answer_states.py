"""An answer as a state machine over bytes, in which no name comes twice. It follows `answer_grammar`.

An answer is in a set of states, since `C` may be a whole name or the start of `C++`.
"""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from grounding.models.grammar import LETTER, MAX_REASON_WORDS, MAX_WORD_LETTERS, layout_of
from grounding.models.name_trie import AllowedNames, common_length
from grounding.models.protocol import AnswerForm

Taken = frozenset[bytes]
"""The names that may not come: those that the answer holds, and those that the question rules out."""
Next = Literal["name", "reason", "pick", "end"]
_OPEN_REASON = re.compile(
    f"({LETTER}{{1,{MAX_WORD_LETTERS}}} ){{0,{MAX_REASON_WORDS - 1}}}{LETTER}{{0,{MAX_WORD_LETTERS}}}"
)


@dataclass(frozen=True, slots=True)
class Fixed:
    text: bytes
    """What is still to come of it."""
    then: Next
    taken: Taken


@dataclass(frozen=True, slots=True)
class Name:
    written: bytes
    taken: Taken


@dataclass(frozen=True, slots=True)
class Reason:
    written: bytes
    taken: Taken


State = Fixed | Name | Reason | None
"""None is the end of the answer."""


def decode_start(data: bytes) -> tuple[str, bytes] | None:
    """The whole characters, and the first bytes of one more. None if no text starts so."""
    try:
        text, used = codecs.utf_8_decode(data, "strict", False)
    except UnicodeDecodeError:
        return None
    rest = data[used:]
    # Python lets the start of a surrogate pass.
    return None if b"\xed\xa0" <= rest < b"\xee" else (text, rest)


def _common_start(texts: Sequence[bytes]) -> bytes:
    return min(texts)[: common_length(min(texts), max(texts))]


class AnswerStates:
    def __init__(self, form: AnswerForm, allowed: AllowedNames) -> None:
        self._form, self._layout = form, layout_of(form)
        self.names = allowed.trie.in_json if form.as_json else allowed.trie
        self._ruled_out = frozenset(self._layout.spell(name).encode() for name in allowed.without)
        self._most_taken = min(len(self.names), len(self._ruled_out) + form.max_picks)
        self.after_name, self.after_reason = (
            self._layout.after_name.encode(),
            self._layout.after_reason.encode(),
        )

    def start(self, first_name: str | None = None) -> set[State]:
        """At the start of the answer, or just after a first name that is already written."""
        if first_name is not None:
            return {self.name_ended(self._layout.spell(first_name).encode(), self._ruled_out)}
        states: set[State] = {Fixed(self._layout.opening.encode(), "name", self._ruled_out)}
        if not self._form.fill_slots:
            states.add(Fixed(self._layout.nothing_fits.encode(), "end", self._ruled_out))
        return states

    def after(self, states: Iterable[State], data: bytes) -> set[State]:
        """Empty if the data cannot come next."""
        reached = set(states)
        for at in range(len(data)):
            reached = {new for state in reached for new in self._step(state, data[at : at + 1])}
        return reached

    def forced_text(self, states: set[State]) -> bytes:
        """The bytes that come next in every answer."""
        text = b""
        while more := _common_start([self._certain(state) for state in states]):
            text, states = text + more, self.after(states, more)
        return text

    def name_ended(self, name: bytes, taken: Taken) -> Fixed:
        return Fixed(self.after_name, "reason" if self._form.reasons else "pick", taken | {name})

    def enter(self, then: Next, taken: Taken) -> Iterator[State]:
        """The states that follow some fixed text."""
        if then != "pick":
            yield None if then == "end" else (Name if then == "name" else Reason)(b"", taken)
            return
        if more := len(taken) < self._most_taken:
            yield Fixed(self._layout.between.encode(), "name", taken)
        if not (more and self._form.fill_slots):
            yield Fixed(self._layout.closing.encode(), "end", taken) if self._layout.closing else None

    def free_ends(self, prefix: bytes, taken: Taken) -> tuple[bytes, bytes] | None:
        """The first and the last of the names that start so and are not taken."""
        places = self.names.under(prefix)
        first, last = (
            next((name for at in order if (name := self.names[at]) not in taken), None)
            for order in (places, reversed(places))
        )
        return (first, last) if first and last else None

    def _step(self, state: State, byte: bytes) -> Iterator[State]:
        match state:
            case Fixed(text, then, taken) if text == byte:
                yield from self.enter(then, taken)
            case Fixed(text, then, taken) if text.startswith(byte):
                yield Fixed(text[1:], then, taken)
            case Name(written, taken) if ends := self.free_ends(written + byte, taken):
                if ends[0] == written + byte:
                    yield self.name_ended(ends[0], taken)
                if ends[1] != written + byte:
                    yield Name(written + byte, taken)
            case Reason(written, taken) if self.after_reason.startswith(byte):
                if written[-1:].strip() and (read := decode_start(written)) and not read[1]:
                    yield from self._step(Fixed(self.after_reason, "pick", taken), byte)
            case Reason(written, taken):
                if (read := decode_start(written + byte)) and _OPEN_REASON.fullmatch(
                    read[0] + "x" * bool(read[1])
                ):
                    yield Reason(written + byte, taken)

    def _certain(self, state: State) -> bytes:
        match state:
            case Fixed(text):
                return text
            # The name that is already whole has a state of its own.
            case Name(written, taken) if ends := self.free_ends(written, taken | {written}):
                return _common_start(ends)[len(written) :]
            case Reason(written) if written.count(b" ") == MAX_REASON_WORDS - 1:
                last_word, _ = decode_start(written.rpartition(b" ")[2]) or ("", b"")
                return self.after_reason if len(last_word) == MAX_WORD_LETTERS else b""
        return b""
