"""Choose the next token of each sequence in a batch, as an Outlines logits processor.

Outlines' own llguidance processor takes one grammar for a whole batch, only warns when the matcher fails,
and reports neither usage nor why a sequence stopped.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from outlines.processors import OutlinesLogitsProcessor

from grounding.models.masks import GrammarMask
from grounding.models.protocol import Finish


@dataclass
class Row:
    """One sequence. It has its own random numbers, so a seed repeats whatever else is in the batch."""

    mask: GrammarMask | None
    cap: int
    temperature: float
    random: np.random.Generator
    tokens: list[int] = field(default_factory=list)
    finish: Finish | None = None

    def choose(self, logits: NDArray[np.float32], stops: Sequence[int]) -> int:
        if self.finish:
            return stops[0]
        scores = (
            logits / self.temperature + self.random.gumbel(size=len(logits)) if self.temperature else logits
        )
        if self.mask:
            allowed = np.flatnonzero(self.mask.allowed()[: len(scores)])
            token = int(allowed[scores[allowed].argmax()])
            self.mask.advance(token)
        else:
            token = int(scores.argmax())
        if token in stops:
            self.finish = "stop"
        elif len(self.tokens) == self.cap:
            self.finish = "length"
        else:
            self.tokens.append(token)
        return stops[0] if self.finish else token


class Decoder(OutlinesLogitsProcessor):  # type: ignore[misc]
    """Leaves one token possible in each row, for greedy generation to take."""

    def __init__(self, rows: Sequence[Row], stops: Sequence[int], vocabulary_size: int) -> None:
        super().__init__("torch")
        self._rows, self._stops, self._size = rows, stops, vocabulary_size

    def process_logits(self, input_ids: Any, logits: torch.Tensor) -> torch.Tensor:
        # A model's output layer is often padded past the size of its tokenizer.
        real = logits[:, : self._size].float().cpu().numpy()
        chosen = [row.choose(scores, self._stops) for row, scores in zip(self._rows, real, strict=True)]
        only = torch.full_like(logits, -torch.inf)
        only[range(len(chosen)), chosen] = 0
        return only
