"""Weigh whole names with a local model, since a first token says little about which name it wants."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from grounding.models.grammar import layout_of
from grounding.models.protocol import AnswerForm, NameScores

_BATCH = 8


def score_names(
    model: Any, tokenizer: Any, prompt: str, form: AnswerForm, closers: Sequence[int]
) -> tuple[NameScores, Any]:
    """Score each name and "nothing fits". Also returns the prompt's key-value cache, to generate from.

    A name counts only when one of the `closers` tokens follows it, or `C` would collect the score of `C++`.
    """
    layout, names = layout_of(form), form.names or ()
    starts = [layout.abstaining, layout.opening.rstrip(), *(layout.opening + layout.spell(n) for n in names)]
    sequences: list[list[int]] = tokenizer([prompt + start for start in starts])["input_ids"]
    shared = next(at for at, tokens in enumerate(zip(*sequences, strict=False)) if len(set(tokens)) > 1) - 1
    prefix = torch.tensor([sequences[0][:shared]], device=model.device)
    cache = model(prefix, use_cache=True, logits_to_keep=1).cache
    tails = [sequence[shared:] for sequence in sequences]
    (nothing, _), (something, _), *named = (
        scores
        for start in range(0, len(tails), _BATCH)
        for scores in _log_probabilities(model, cache, tails[start : start + _BATCH], closers)
    )
    return NameScores(
        names={name: min(0.0, sum(scores) - something) for name, scores in zip(names, named, strict=True)},
        nothing_fits=float(nothing - np.logaddexp(nothing, something)),
    ), cache


def _log_probabilities(
    model: Any, cache: Any, tails: Sequence[list[int]], closers: Sequence[int]
) -> list[tuple[float, float]]:
    """For each tail, the log probability of all but its first token, and of a closer coming next."""
    width = max(map(len, tails))
    tokens = torch.tensor([tail + [0] * (width - len(tail)) for tail in tails], device=model.device)
    cache = copy.deepcopy(cache)
    cache.batch_repeat_interleave(len(tails))
    rows = model(tokens, cache=cache).logits.float().log_softmax(-1)
    return [
        (float(row[range(len(tail) - 1), tail[1:]].sum()), float(row[len(tail) - 1, closers].logsumexp(0)))
        for row, tail in zip(rows, tails, strict=True)
    ]
