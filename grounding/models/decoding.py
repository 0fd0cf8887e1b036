"""Choose the next token of each sequence in a batch, as an Outlines logits processor.

Outlines' own llguidance processor takes one grammar for a whole batch, only warns when the matcher fails,
and reports neither usage nor why a sequence stopped.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from outlines.processors import OutlinesLogitsProcessor
from transformers import RepetitionPenaltyLogitsProcessor

from grounding.errors import ModelError
from grounding.models.masks import Mask
from grounding.models.packing import Context, PackedModel, Part
from grounding.models.protocol import Finish


@dataclass
class Row:
    """One sequence. It has its own random numbers, so a seed repeats whatever else is in the batch."""

    mask: Mask | None
    cap: int
    temperature: float
    random: np.random.Generator
    stops: Sequence[int]
    context: Context | None = None
    """What the model has already read of the prompt."""
    tokens: list[int] = field(default_factory=list)
    handed_over: int = 0
    """How many of the tokens the model has been given. Forced tokens run ahead of it."""
    finish: Finish | None = None
    error: ModelError | None = None
    _allowed: NDArray[np.intp] | None = None

    def choose(self, logits: NDArray[np.float32]) -> None:
        scores = (
            logits / self.temperature + self.random.gumbel(size=len(logits)) if self.temperature else logits
        )
        if self._allowed is None:
            self._take(int(scores.argmax()))
        else:
            allowed = self._allowed[: np.searchsorted(self._allowed, len(scores))]
            self._take(int(allowed[scores[allowed].argmax()]))
        self.skip_forced()

    def skip_forced(self) -> None:
        """Take each token that the mask leaves no choice about."""
        while self.mask and not self.finish:
            try:
                mask = self.mask.allowed()
            except ModelError as error:  # It must not fail the rest of the batch.
                self.error, self.finish = error, "length"
                return
            self._allowed = np.flatnonzero(mask)
            if len(self._allowed) > 1:
                return
            if self.temperature:  # As if it had been sampled, so that a seed gives the same reply either way.
                self.random.bit_generator.advance(len(mask))  # type: ignore[attr-defined]
            self._take(int(self._allowed[0]))

    def _take(self, token: int) -> None:
        if self.mask:
            self.mask.advance(token)
        if token in self.stops:
            self.finish = "stop"
        elif len(self.tokens) == self.cap:
            self.finish = "length"
        else:
            self.tokens.append(token)


class Decoder(OutlinesLogitsProcessor):  # type: ignore[misc]
    """Leaves one token possible in each row, for greedy generation to take."""

    def __init__(self, rows: Sequence[Row], vocabulary_size: int) -> None:
        super().__init__("torch")
        self.rows, self._size = rows, vocabulary_size

    def process_logits(self, input_ids: Any, logits: torch.Tensor) -> torch.Tensor:
        # A model's output layer is often padded past the size of its tokenizer.
        real = logits[:, : self._size].float().cpu().numpy()
        only = torch.full_like(logits, -torch.inf)
        for at, (row, scores) in enumerate(zip(self.rows, real, strict=True)):
            if not row.finish and row.handed_over == len(row.tokens):
                row.choose(scores)
            only[at, row.stops[0] if row.finish else row.tokens[row.handed_over]] = 0
            row.handed_over += 1
        return only


def decode_packed(
    packed: PackedModel,
    decoder: Decoder,
    model: Any,
    input_ids: torch.Tensor,
    logits_processor: Any,
    **inputs: Any,
) -> torch.Tensor:
    """A `custom_generate` loop that drops finished rows, and reads forced tokens along with the one before them."""

    def choose(row: Row, context: Context, logits: torch.Tensor) -> None:
        decoder.rows, row.handed_over = [row], len(row.tokens)
        logits_processor(torch.tensor([context.tokens]), logits[None])

    for processor in logits_processor:
        if isinstance(processor, RepetitionPenaltyLogitsProcessor):
            processor.prompt_ignore_length = None  # It was told of padding, and rows come here without any.
    live, mask = [], inputs.get("attention_mask")
    for at, row in enumerate(decoder.rows):
        prompt = (input_ids[at] if mask is None else input_ids[at, mask[at].bool()]).tolist()
        tokens = prompt + row.tokens
        context, row.context = (row.context or packed.latest).shared_with(tokens), None
        part = Part(context, len(context.tokens), tokens[len(context.tokens) :])
        choose(row, context, packed.read([part], [len(part.tokens) - 1])[0])
        packed.latest = context
        live.append((row, context, len(prompt)))
    while live := [each for each in live if not each[0].finish]:
        parts = [Part(held, len(held.tokens), row.tokens[len(held.tokens) - at :]) for row, held, at in live]
        ends = [end - 1 for end in accumulate(len(part.tokens) for part in parts)]
        for (row, context, _length), logits in zip(live, packed.read(parts, ends), strict=True):
            choose(row, context, logits)
    return input_ids  # The replies are in the rows.
