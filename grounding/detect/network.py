"""Run the tagger: small convolutional networks whose votes are averaged. training/network.py is their twin."""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from .features import MARKS, Features, Integers
from .spelling import word_pieces

OUTSIDE, OTHER_NAME, BEGINS, CONTINUES = range(4)
DILATIONS = (1, 2, 4, 1, 2)
# From this layer on, a token also knows how its word and its list siblings look elsewhere in the answer.
SECOND_PASS = 3

Floats = NDArray[np.float32]
Weights = dict[str, Floats]


@cache
def shipped_networks() -> list[Weights]:
    networks = []
    for path in sorted(files(__package__).iterdir(), key=lambda path: path.name):
        if path.name.startswith("tagger-"):
            with path.open("rb") as file, np.load(file) as stored:
                networks.append({name: stored[name].astype(np.float32) for name in stored})
    return networks


def tag_probabilities(features: Features, networks: list[Weights]) -> Floats:
    """For each token, the probabilities of OUTSIDE, OTHER_NAME, BEGINS and CONTINUES."""
    vectors = word_pieces()[1]
    pieces = vectors[features.words[:, :2]].reshape(len(features.words), -1)
    marks = (features.marks[:, None] >> np.arange(MARKS) & 1).astype(np.float32)
    context = np.hstack([marks, vectors[features.key]])
    same_word, same_role = _Groups(features.word), _Groups(features.role)

    scores = np.zeros((len(marks), 4), np.float32)
    for weights in networks:
        words = _linear(pieces, weights, "pieces") + weights["traits.weight"][features.words[:, 2:].T].sum(
            axis=0
        )
        state = words[features.word] + _linear(context, weights, "context")
        for layer, dilation in enumerate(DILATIONS):
            if layer == SECOND_PASS:
                shared = np.maximum(_linear(state, weights, "share"), 0)
                by_word, by_role = np.hsplit(shared, 2)
                siblings = same_role.mean(by_role) * (features.role[:, None] > 0)
                state += _linear(np.hstack([same_word.mean(by_word), siblings]), weights, "gather")
            state += _convolve(state, weights, f"layers.{layer}", dilation)
        scores += _linear(state, weights, "tags") / len(networks)
    odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def _linear(inputs: Floats, weights: Weights, name: str) -> Floats:
    outputs = inputs @ weights[f"{name}.weight"]
    outputs += weights[f"{name}.bias"]
    return outputs


def _convolve(state: Floats, weights: Weights, name: str, dilation: int) -> Floats:
    left, centre, right = weights[f"{name}.weight"].reshape(3, state.shape[1], -1)
    outputs: Floats = state @ centre
    outputs += weights[f"{name}.bias"]
    outputs[dilation:] += state[:-dilation] @ left
    outputs[:-dilation] += state[dilation:] @ right
    return np.maximum(outputs, 0, out=outputs)


class _Groups:
    """Averages rows over the tokens that share a group number."""

    def __init__(self, group: Integers) -> None:
        _, self.group, sizes = np.unique(group, return_inverse=True, return_counts=True)
        self.order = np.argsort(self.group, kind="stable")
        self.starts = np.cumsum(sizes) - sizes
        self.sizes = sizes[:, None].astype(np.float32)

    def mean(self, rows: Floats) -> Floats:
        means: Floats = np.add.reduceat(rows[self.order], self.starts)
        means /= self.sizes
        return means[self.group]
