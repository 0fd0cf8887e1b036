"""Token masks for a vocabulary of any size. They are llguidance's, but that no name may come twice."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from grounding.errors import ModelError
from grounding.models.answer_states import AnswerStates, Fixed, Name, Reason, State, Taken, decode_start
from grounding.models.grammar import MAX_REASON_WORDS, MAX_WORD_LETTERS
from grounding.models.masks import best_of
from grounding.models.name_trie import AllowedNames
from grounding.models.protocol import AnswerForm
from grounding.models.token_index import TokenIndex

Tokens = Sequence[int] | NDArray[np.intp]
_TOKENS_THAT_MAY_MERGE = 4
_TOKENS_TO_TRY = 8


class InventoryMask:
    """Holds one sequence to an answer form."""

    def __init__(
        self, index: TokenIndex, form: AnswerForm, allowed: AllowedNames, first_name: str | None = None
    ) -> None:
        self._index, self._answer = index, AnswerStates(form, allowed)
        self._states = self._answer.start(first_name)
        self._last: list[int] = []
        self._forced: list[int] | None = None
        self._open_exits: dict[tuple[bytes, bytes, Taken], NDArray[np.bool_]] = {}

    def forced(self) -> int | None:
        if self._states == {None}:
            return self._index.tokenizer.eos_token
        if self._forced is None:
            self._forced = self._forced_tokens()
        return self._forced[0] if self._forced else None

    def best(self, scores: NDArray[np.floating]) -> int:
        """One of the model's favourites is nearly always allowed, and then no mask is needed."""
        untried = scores.copy()
        for _ in range(_TOKENS_TO_TRY):
            token = int(untried.argmax())
            if token == self._index.tokenizer.eos_token and None in self._states:
                return token
            text = self._index.tokenizer.decode_bytes([token])
            if token in self._index.ids.get(text, ()) and self._answer.after(self._states, text):
                return token
            untried[token] = -np.inf
        return best_of(self.allowed(), scores)

    def allowed(self) -> NDArray[np.bool_]:
        """Which tokens may come next."""
        mask = np.zeros(self._index.tokenizer.vocab_size, dtype=np.bool_)
        if (token := self.forced()) is not None:
            mask[token] = True
            return mask
        for state in self._states:
            for tokens in self._tokens(state, b""):
                mask[tokens] = True
        mask[self._index.tokenizer.eos_token] = None in self._states
        if not mask.any():
            raise ModelError(
                "Constrained decoding failed: this model has no token for a character in a name."
            )
        return mask

    def advance(self, token: int) -> None:
        self._states = self._answer.after(self._states, self._index.tokenizer.decode_bytes([token]))
        self._last, self._forced = [token], (self._forced or [])[1:] or None

    def _forced_tokens(self) -> list[int]:
        """Text that must come next, split as the model is used to, short of what could merge with its sequel."""
        if not (text := self._answer.forced_text(self._states)):
            return []
        tokenizer = self._index.tokenizer
        tokens = tokenizer.tokenize_bytes(tokenizer.decode_bytes(self._last) + text)
        follows = tokens[: len(self._last)] == self._last
        tokens = tokens[len(self._last) :] if follows else tokenizer.tokenize_bytes(text)
        if tokenizer.decode_bytes(tokens) != text:  # The tokenizer normalised it.
            return []
        states = self._answer.after(self._states, text)
        tail = tokenizer.decode_bytes(tokens[-_TOKENS_THAT_MAY_MERGE:])
        for lead in (tail[at:] for at in range(len(tail))):
            if any(len(found) for state in states for found in self._tokens(state, lead)):
                while len(tokenizer.decode_bytes(tokens)) > len(text) - len(lead):
                    tokens.pop()
                break
        return tokens

    def _tokens(self, state: State, lead: bytes) -> Iterator[Tokens]:
        """The tokens that are `lead` and then something that may come in this state."""
        if state is None or not self._index.extends(lead):
            return
        if isinstance(state, Fixed):
            for end in range(1, len(state.text) + 1):
                yield self._index.ids.get(lead + state.text[:end], [])
            for following in self._answer.enter(state.then, state.taken):
                yield from self._tokens(following, lead + state.text)
        elif isinstance(state, Name):
            yield from self._in_name(state, lead)
        else:
            yield self._in_reason(state, lead)

    def _in_name(self, state: Name, lead: bytes) -> Iterator[Tokens]:
        answer, written, taken = self._answer, state.written, state.taken
        found = self._index.in_name(answer.names, written, lead, answer.after_name[:1])
        spent = [
            token
            for name in taken
            if name.startswith(written)
            for end in range(len(written) + 1, len(name) + 1)
            for token in self._index.ids.get(lead + name[len(written) : end], ())
            if not answer.free_ends(name[:end], taken)
        ]
        yield found.inside[np.isin(found.inside, spent, invert=True)] if spent else found.inside
        for rest in found.passing:
            if written + rest not in taken:
                yield from self._tokens(answer.name_ended(written + rest, taken), lead + rest)

    def _in_reason(self, state: Reason, lead: bytes) -> Tokens:
        text, pending = decode_start(state.written) or ("", b"")
        closing = Fixed(self._answer.after_reason, "pick", state.taken)
        found = self._index.in_reason(lead, pending, closing.text[:1])
        if (key := (lead, pending, state.taken)) not in self._open_exits:
            may_follow = [
                closing.text.startswith(each[: len(closing.text)])
                and bool(self._answer.after([closing], each))
                for each in found.exits
            ]
            self._open_exits[key] = np.array(may_follow)[found.exit]
        letters = len(text.rpartition(" ")[2])
        fits = self._open_exits[key] & (found.letters <= MAX_WORD_LETTERS - letters)
        fits &= found.spaces < MAX_REASON_WORDS - text.count(" ")
        return found.ids[fits if letters else fits & (found.letters > 0)]
