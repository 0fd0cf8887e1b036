"""A tokenizer's vocabulary, arranged to find all the tokens that continue a name or a reason.

`lead` is the start of a token that earlier text has accounted for: a token may run from one part into the next.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass

import llguidance
import numpy as np
from numpy.typing import NDArray

from grounding.models.answer_states import decode_start
from grounding.models.grammar import LETTER, MAX_WORD_LETTERS
from grounding.models.name_trie import NameTrie, common_length

_WORTH_REMEMBERING = 50
_WORDS = re.compile(f"({LETTER}{{0,{MAX_WORD_LETTERS}}})(?: {LETTER}{{1,{MAX_WORD_LETTERS}}})* ?")


@dataclass(frozen=True)
class NameTokens:
    inside: NDArray[np.intp]
    """The tokens that end within a name, or just at its end."""
    passing: list[bytes]
    """The rests of the names that some token runs past."""


@dataclass(frozen=True)
class ReasonTokens:
    """The tokens that some reason could hold, and what each adds to it."""

    ids: NDArray[np.intp]
    letters: NDArray[np.int16]
    """Added to the word under way."""
    spaces: NDArray[np.int16]
    exit: NDArray[np.intp]
    """A place in `exits`."""
    exits: list[bytes]
    """What tokens hold past the end of the reason. The first is empty."""


class TokenIndex:
    def __init__(self, tokenizer: llguidance.LLTokenizer) -> None:
        self.tokenizer = tokenizer
        # With byte fallback, two tokens can have the same bytes.
        ids = defaultdict(list)
        for token in range(tokenizer.vocab_size):
            if not tokenizer.is_special_token(token) and (text := tokenizer.decode_bytes([token])):
                ids[text].append(token)
        self.ids = dict(ids)
        self._texts = [*sorted(ids), b"\xff" * 1000]  # The last ends every search.
        self._reasons: dict[tuple[bytes, bytes, bytes], ReasonTokens] = {}

    def extends(self, lead: bytes) -> bool:
        """Whether a token starts so and goes on."""
        return self._first_from(lead + b"\0").startswith(lead)

    def in_name(self, names: NameTrie, written: bytes, lead: bytes, closer: bytes) -> NameTokens:
        """The tokens that continue a name, which `closer` must follow."""
        key, places = (self, written, lead, closer), names.under(written)
        found: NameTokens | None = names.walks.get(key)
        if not found:
            found = self._walk(names, places, written, lead, closer)
            if len(places) >= _WORTH_REMEMBERING:
                names.walks[key] = found
        return found

    def _walk(self, names: NameTrie, places: range, written: bytes, lead: bytes, closer: bytes) -> NameTokens:
        """Go through both sorted lists together, each skipping ahead to the other."""
        inside: list[int] = []
        passing, texts = [], self._texts
        at, place = places.start, bisect_left(texts, lead + b"\0")
        end = bisect_left(texts, lead + b"\xff", place)
        while at < places.stop and place < end:
            # The name as a token would hold it.
            name = lead + names[at][len(written) :]
            while (token := texts[place]) <= name:
                place += 1
                if name.startswith(token):
                    inside += self.ids[token]
                elif texts[place] < name:
                    place = bisect_left(texts, name[: common_length(token, name) + 1], place, end)
            if not token.startswith(name):
                # A name that ends inside the token must not be skipped, since the token may run past it.
                token = token[: common_length(token, name) + 1]
            elif name != lead and self._first_from(name + closer).startswith(name + closer):
                passing.append(name[len(lead) :])
            at = names.seek(written + token[len(lead) : len(name) + 1], at + 1, places.stop)
        return NameTokens(np.array(inside, dtype=np.intp), passing)

    def in_reason(self, lead: bytes, pending: bytes, closer: bytes) -> ReasonTokens:
        """The tokens that continue a reason, which `closer` ends. `pending` starts an unfinished character."""
        if (key := (lead, pending, closer)) in self._reasons:
            return self._reasons[key]
        rows, exits = [], {b"": 0}
        low, high = (lead + b"\x80", lead + b"\xc0") if pending else (lead + b"\0", lead + b"\xff")
        for token in self._texts[bisect_left(self._texts, low) : bisect_left(self._texts, high)]:
            piece, closes, beyond = token[len(lead) :].partition(closer)
            if not (read := decode_start(pending + piece)):
                continue
            text = read[0] + "x" if read[1] else read[0]
            if (words := _WORDS.fullmatch(text)) and not (closes and (read[1] or text.endswith(" "))):
                shape = words.end(1), text.count(" "), exits.setdefault(closes + beyond, len(exits))
                rows += [(id, *shape) for id in self.ids[token]]
        ids, letters, spaces, exit = np.array(rows, dtype=np.intp).reshape(-1, 4).T.copy()
        found = ReasonTokens(ids, letters.astype(np.int16), spaces.astype(np.int16), exit, list(exits))
        return self._reasons.setdefault(key, found)

    def _first_from(self, text: bytes) -> bytes:
        return self._texts[bisect_left(self._texts, text)]
