"""Run several sequences through a model in one pass, end to end with no padding.

Only attention needs to know where one sequence ends, so it alone is replaced. Each sequence keeps its own keys
and values, and may be given any number of new tokens, or go back and continue from an earlier one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import torch
import transformers
from torch.nn.functional import scaled_dot_product_attention

from grounding.models.name_trie import common_length

PACKABLE = ("gemma3_text", "granite", "llama", "mistral", "olmo2", "qwen2", "qwen3", "smollm3")
"""Architectures in which nothing but plain attention mixes tokens. The tests compare each with its usual run."""
_ROOM_TO_GROW = 64
# Queries are taken in blocks, so that most of the keys that lie ahead of them are never visited.
_BLOCK = 128


@dataclass
class Context:
    """The tokens of one sequence that the model has read, and each layer's keys and values for them."""

    tokens: list[int] = field(default_factory=list)
    layers: dict[int, torch.Tensor] = field(default_factory=dict)

    def shared_with(self, tokens: Sequence[int]) -> "Context":
        """A copy of as much as `tokens` start with, short of their last, which must be read for its logits."""
        count = common_length(self.tokens, tokens[:-1])
        layers = {layer: held[..., :count, :].clone() for layer, held in self.layers.items()}
        return Context(self.tokens[:count], layers)

    def store(self, layer: int, start: int, new: torch.Tensor) -> torch.Tensor:
        end, held = start + new.shape[-2], self.layers.get(layer, new[..., :0, :])
        if held.shape[-2] < end:
            room = new.new_empty(*new.shape[:-2], end - start + _ROOM_TO_GROW, new.shape[-1])
            held = self.layers[layer] = torch.cat([held[..., :start, :], room], dim=-2)
        held[..., start:end, :] = new
        return held


class Part(NamedTuple):
    """New tokens for a context, in place of whatever it holds from `start` on."""

    context: Context
    start: int
    tokens: Sequence[int]


class PackedModel:
    """Takes over the model's attention. Remembers the last prompt, since the next one starts in the same way."""

    def __init__(self, model: Any) -> None:
        transformers.AttentionInterface.register("packed", _attend)
        model.set_attn_implementation("packed")
        self._model = model
        self.latest = Context()

    def read(self, parts: Sequence[Part], places: Sequence[int]) -> torch.Tensor:
        """The logits at `places`, which count through the tokens of all the parts."""
        for part in parts:  # If the pass is interrupted, no context may claim what it does not hold.
            del part.context.tokens[part.start :]
        logits: torch.Tensor = self._model(
            torch.tensor([[token for part in parts for token in part.tokens]]),
            position_ids=torch.tensor([[part.start + n for part in parts for n in range(len(part.tokens))]]),
            logits_to_keep=torch.tensor(places),
            use_cache=False,
            parts=parts,
        ).logits[0]
        for part in parts:
            part.context.tokens[part.start :] = part.tokens
        return logits

    def branches(self, sequences: Sequence[list[int]], shared: int) -> list[torch.Tensor]:
        """Each sequence's logits from position `shared` on. What a sequence shares with the last is read once."""
        first = common_length(self.latest.tokens, sequences[0][:shared])
        parts = [Part(self.latest, first, sequences[0][first:])]
        count = len(sequences[0]) - shared
        rows = [list(range(count))]
        for before, sequence in pairwise(sequences):
            start = common_length(before, sequence)
            parts.append(Part(self.latest, start, sequence[start:]))
            rows.append([*rows[-1][: start - shared], *range(count, count + len(sequence) - start)])
            count += len(sequence) - start
        logits = self.read(parts, range(shared - first, shared - first + count))
        return [logits[each] for each in rows]


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    parts: Sequence[Part],
    scaling: float,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    sizes = [len(part.tokens) for part in parts]
    pieces = zip(parts, query.split(sizes, dim=2), torch.stack([key, value]).split(sizes, dim=3), strict=True)
    attended = []
    for part, queries, new in pieces:
        held = part.context.store(module.layer_idx, part.start, new)
        for at in range(0, len(part.tokens), _BLOCK):
            block = queries[:, :, at : at + _BLOCK]
            attended.append(_attend_block(block, held, part.start + at, scaling, sliding_window))
    return torch.cat(attended, dim=2).transpose(1, 2), None


def _attend_block(
    queries: torch.Tensor, held: torch.Tensor, start: int, scale: float, window: int | None
) -> torch.Tensor:
    count, first = queries.shape[2], max(0, start - window + 1) if window else 0
    keys, values = held[..., first : start + count, :]
    if count == 1:  # The heads that share keys go through them together.
        grouped = queries.reshape(1, keys.shape[1], -1, queries.shape[-1])
        return scaled_dot_product_attention(grouped, keys, values, scale=scale).reshape(queries.shape)
    hidden = queries.new_full((count, keys.shape[2]), -torch.inf)
    mask = hidden.triu(start - first + 1)
    if window:
        mask += hidden.tril(start - first - window)
    return scaled_dot_product_attention(queries, keys, values, mask, scale=scale, enable_gqa=True)
