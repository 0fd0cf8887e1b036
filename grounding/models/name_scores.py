"""Weigh whole names with a local model, since a first token says little about which name it wants."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch

from grounding.models.grammar import layout_of
from grounding.models.protocol import AnswerForm, NameScores

_BATCH = 8
Branches = Callable[[Sequence[list[int]], int], Iterable[torch.Tensor]]
"""Given token sequences and a position up to which they agree, each one's logits from there on."""


def score_names(
    branches: Branches, tokenizer: Any, prompt: str, form: AnswerForm, closers: Sequence[int]
) -> NameScores:
    """Score each name and "nothing fits".

    A name counts only when one of the `closers` tokens follows it, or `C` would collect the score of `C++`.
    """
    layout, names = layout_of(form), form.names or ()
    starts = [layout.abstaining, layout.opening.rstrip(), *(layout.opening + layout.spell(n) for n in names)]
    sequences: list[list[int]] = tokenizer([prompt + start for start in starts])["input_ids"]
    shared = next(at for at, tokens in enumerate(zip(*sequences, strict=False)) if len(set(tokens)) > 1) - 1
    (nothing, _), (something, _), *named = (
        _log_probabilities(logits, sequence[shared + 1 :], closers)
        for logits, sequence in zip(branches(sequences, shared), sequences, strict=True)
    )
    return NameScores(
        names={name: min(0.0, sum(scores) - something) for name, scores in zip(names, named, strict=True)},
        nothing_fits=float(nothing - np.logaddexp(nothing, something)),
    )


def padded_branches(model: Any, sequences: Sequence[list[int]], shared: int) -> Iterator[torch.Tensor]:
    """`Branches` for any model, on any device."""
    prefix = torch.tensor([sequences[0][:shared]], device=model.device)
    cache = model(prefix, use_cache=True, logits_to_keep=1).cache
    for start in range(0, len(sequences), _BATCH):
        tails = [sequence[shared:] for sequence in sequences[start : start + _BATCH]]
        width = max(map(len, tails))
        tokens = torch.tensor([tail + [0] * (width - len(tail)) for tail in tails], device=model.device)
        copies = copy.deepcopy(cache)
        copies.batch_repeat_interleave(len(tails))
        for logits, tail in zip(model(tokens, cache=copies).logits, tails, strict=True):
            yield logits[: len(tail)]


def _log_probabilities(logits: torch.Tensor, tail: list[int], closers: Sequence[int]) -> tuple[float, float]:
    """Of the tail, and of a closer coming next."""
    rows = logits.float().log_softmax(-1)
    return float(rows[range(len(tail)), tail].sum()), float(rows[-1, closers].logsumexp(0))
