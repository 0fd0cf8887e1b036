"""Token masks from llguidance."""

from typing import Protocol

import llguidance
import numpy as np
from numpy.typing import NDArray

from grounding.errors import ModelError

# With the defaults, a grammar of 40,000 names compiles and then fails in mid-answer.
_LIMITS = llguidance.LLParserLimits(
    initial_lexer_fuel=100_000_000, step_lexer_fuel=10_000_000, max_grammar_size=50_000_000
)


class Mask(Protocol):
    """Each step asks `forced`, then `best` if that gave nothing, and ends with `advance`."""

    def forced(self) -> int | None:
        """The next token, if there is no choice about it."""

    def best(self, scores: NDArray[np.floating]) -> int:
        """The allowed token with the highest score."""

    def advance(self, token: int) -> None: ...


def best_of(allowed: NDArray[np.bool_], scores: NDArray[np.floating]) -> int:
    tokens = np.flatnonzero(allowed[: len(scores)])
    return int(tokens[scores[tokens].argmax()])


class GrammarMask:
    """Holds one sequence to a grammar."""

    def __init__(self, tokenizer: llguidance.LLTokenizer, grammar: str) -> None:
        self._matcher = llguidance.LLMatcher(tokenizer, grammar, log_level=0, limits=_LIMITS)

    def allowed(self) -> NDArray[np.bool_]:
        """Which tokens may come next."""
        bias = self._matcher.compute_logit_bias()
        if self._matcher.is_error():
            problem = self._matcher.get_error().splitlines()[0][:200]
            raise ModelError(f"Constrained decoding failed ({problem}). Use a smaller vocabulary.")
        return np.frombuffer(bias, dtype=np.uint8) > 0

    def forced(self) -> int | None:
        self._allowed = self.allowed()
        return int(self._allowed.argmax()) if np.count_nonzero(self._allowed) == 1 else None

    def best(self, scores: NDArray[np.floating]) -> int:
        return best_of(self._allowed, scores)

    def advance(self, token: int) -> None:
        self._matcher.consume_token(token)
