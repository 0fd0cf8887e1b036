"""The tagger in PyTorch. grounding/detect/network.py runs the same weights with numpy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from grounding.detect.features import MARKS, NEUTRAL, TECHNICAL_TERM, Features
from grounding.detect.network import DILATIONS, SECOND_PASS, Weights
from grounding.detect.spelling import BUCKETS, word_pieces

WIDTH = 64
DROPOUT = 0.15
PIECE_DROPOUT = 0.1
# Word lists never hold everything, so the tagger must also manage without their hints.
HINT_DROPOUT = 0.25
IGNORED = -100
_GAP = max(DILATIONS)


class Batch(NamedTuple):
    """Answers laid end to end, with gaps that no convolution can cross."""

    words: Tensor
    word: Tensor
    marks: Tensor
    key: Tensor
    role: Tensor
    tags: Tensor


def collate(examples: Sequence[tuple[Features, np.ndarray]]) -> Batch:
    columns = []
    words_before, roles_before = 1, 0
    for features, tags in examples:
        role = np.where(features.role > 0, features.role + roles_before, 0)
        columns.append(np.stack([features.word + words_before, features.marks, features.key, role, tags]))
        columns.append(np.tile([[0], [0], [0], [0], [IGNORED]], _GAP))
        words_before += len(features.words)
        roles_before += features.role.max()
    words = [features.words for features, _ in examples]
    return Batch(torch.from_numpy(np.vstack([words[0][:1], *words])), *torch.from_numpy(np.hstack(columns)))


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.vectors = torch.from_numpy(word_pieces()[1])
        dimensions = self.vectors.shape[1]
        self.pieces = nn.Linear(2 * dimensions, WIDTH)
        self.traits = nn.EmbeddingBag(BUCKETS, WIDTH, mode="sum")
        nn.init.normal_(self.traits.weight, std=0.02)
        self.context = nn.Linear(MARKS + dimensions, WIDTH)
        self.layers = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in DILATIONS)
        self.share = nn.Linear(WIDTH, WIDTH)
        self.gather = nn.Linear(WIDTH, WIDTH)
        self.tags = nn.Linear(WIDTH, 4)

    def forward(self, batch: Batch) -> Tensor:
        count = len(batch.words)
        pieces = self.vectors[batch.words[:, :2]].flatten(1) * self._kept((count, 1), PIECE_DROPOUT)
        traits = batch.words[:, 2:]
        words = self.pieces(pieces) + self.traits(traits, per_sample_weights=self._kept(traits.shape, 0.1))
        hidden_hints = (1 - self._kept((count,), HINT_DROPOUT)).long() * (NEUTRAL | TECHNICAL_TERM)
        marks = (batch.marks & ~hidden_hints[batch.word])[:, None] >> torch.arange(MARKS) & 1
        key = self.vectors[batch.key] * self._kept((count, 1), PIECE_DROPOUT)[batch.word]
        inside = (batch.word > 0)[:, None].float()

        noise = self._kept((len(marks) + len(DILATIONS), WIDTH), DROPOUT) / (1 - DROPOUT * self.training)
        state = words.index_select(0, batch.word) + self.context(torch.cat([marks.float(), key], 1))
        for number, (layer, dilation) in enumerate(zip(self.layers, DILATIONS, strict=True)):
            if number == SECOND_PASS:
                by_word, by_role = self.share(state).relu().chunk(2, dim=1)
                siblings = _group_mean(by_role, batch.role) * (batch.role > 0)[:, None]
                state = state + self.gather(torch.cat([_group_mean(by_word, batch.word), siblings], 1))
            # Drawing noise is slow, so the layers share it, shifted by a token each.
            seen = state * (inside * noise[number : number + len(state)])
            state = (
                state + layer(torch.cat([seen.roll(dilation, 0), seen, seen.roll(-dilation, 0)], 1)).relu()
            )
        return self.tags(state)

    def _kept(self, shape: Sequence[int], dropped: float) -> Tensor:
        return (torch.rand(shape) >= dropped).float() if self.training else torch.ones(shape)

    def export(self) -> Weights:
        """Half-precision weights, laid out for `inputs @ weight`."""
        return {
            name: (weight if name == "traits.weight" else weight.t()).contiguous().half().numpy()
            for name, weight in self.state_dict().items()
        }


def _group_mean(rows: Tensor, group: Tensor) -> Tensor:
    sizes = torch.bincount(group).clamp(min=1)
    sums = torch.zeros(len(sizes), rows.shape[1]).index_add(0, group, rows)
    return (sums / sizes[:, None]).index_select(0, group)
