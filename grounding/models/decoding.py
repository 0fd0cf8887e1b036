"""Choose the next token of each sequence in a batch, as an Outlines logits processor.

Outlines' own llguidance processor takes one grammar for a whole batch, only warns when the matcher fails,
and reports neither usage nor why a sequence stopped.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
    vocabulary_size: int
    context: Context | None = None
    """What the model has already read of the prompt."""
    tokens: list[int] = field(default_factory=list)
    handed_over: int = 0
    """How many of the tokens the model has been given. Forced tokens run ahead of it."""
    finish: Finish | None = None
    error: ModelError | None = None

    def choose(self, logits: NDArray[np.float32]) -> None:
        # A model's output layer is often padded past the size of its tokenizer.
        scores: NDArray[np.floating] = logits[: self.vocabulary_size]
        if self.temperature:
            scores = scores / self.temperature + self.random.gumbel(size=len(scores))
        with self._failing_alone():
            self._take(self.mask.best(scores) if self.mask else int(scores.argmax()))
        self.skip_forced()

    def skip_forced(self) -> None:
        """Take each token that the mask leaves no choice about."""
        with self._failing_alone():
            while self.mask and not self.finish and (token := self.mask.forced()) is not None:
                if self.temperature:  # As if it were sampled, so that a seed gives the same reply either way.
                    self.random.bit_generator.advance(self.vocabulary_size)  # type: ignore[attr-defined]
                self._take(token)

    @contextmanager
    def _failing_alone(self) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            self.error, self.finish = error, "length"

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

    def __init__(self, rows: Sequence[Row]) -> None:
        super().__init__("torch")
        self.rows = rows

    def process_logits(self, input_ids: Any, logits: torch.Tensor) -> torch.Tensor:
        only = torch.full_like(logits, -torch.inf)
        for at, (row, scores) in enumerate(zip(self.rows, logits.float().cpu().numpy(), strict=True)):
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
