"""Token masks from llguidance, as an Outlines logits processor."""

from typing import Any

import llguidance
import numpy as np
import torch
from numpy.typing import NDArray
from outlines.processors import OutlinesLogitsProcessor

from grounding.errors import ModelError

# With the defaults, a grammar of 40,000 names compiles and then fails in mid-answer.
_LIMITS = llguidance.LLParserLimits(
    initial_lexer_fuel=100_000_000, step_lexer_fuel=10_000_000, max_grammar_size=50_000_000
)


class GrammarMask(OutlinesLogitsProcessor):  # type: ignore[misc]
    """Holds one sequence to a grammar.

    Outlines' own llguidance processor only warns when the matcher fails, cannot raise the parser's
    limits, and needs a C++ compiler to apply a mask.
    """

    def __init__(self, tokenizer: llguidance.LLTokenizer, grammar: str) -> None:
        super().__init__("torch")
        self._matcher = llguidance.LLMatcher(tokenizer, grammar, log_level=0, limits=_LIMITS)
        self._started = False

    def allowed(self) -> NDArray[np.bool_]:
        """Which tokens may come next."""
        bias = self._matcher.compute_logit_bias()
        if self._matcher.is_error():
            problem = self._matcher.get_error().splitlines()[0][:200]
            raise ModelError(f"Constrained decoding failed ({problem}). Use a smaller vocabulary.")
        return np.frombuffer(bias, dtype=np.uint8) > 0

    def advance(self, token: int) -> None:
        self._matcher.consume_token(token)

    def process_logits(self, input_ids: Any, logits: torch.Tensor) -> torch.Tensor:
        if self._started:
            self.advance(int(input_ids[0, -1]))
        self._started = True
        # A model's output layer is often padded past the size of its tokenizer.
        allowed = np.zeros(logits.shape[-1], dtype=bool)
        mask = self.allowed()[: len(allowed)]
        allowed[: len(mask)] = mask
        return logits.masked_fill(~torch.from_numpy(allowed).to(logits.device), -torch.inf)
