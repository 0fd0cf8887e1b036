"""Compare questions and items by meaning."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ..items import Item
from .embedders import Embedder, Vectors, unit
from .lexical import keywords, spaced
from .vectors import Progress, stored_vectors

_RECORD, _NAME, _DESCRIPTION = 1.0, 0.3, 0.5
_KEYWORDS = 0.7
_RECORD_AGAINST_EXAMPLE = 1.5
# Example questions pull an item towards every question. Without this, a newly added item would rarely win.
_NO_EXAMPLES_BONUS = 0.08
# An item with varied uses lies further from each of them.
_SPREAD_BONUS = 0.14
# Embedders differ in what unrelated texts score: about 0 for some, 0.7 for others.
_UNRELATED = (
    "Bake the bread for forty minutes.",
    "The court upheld the appeal.",
    "Restart the database server.",
    "Penguins huddle in winter.",
    "Tune the violin before the concert.",
    "Quarterly revenue fell sharply.",
)


class SemanticIndex:
    def __init__(
        self,
        items: Sequence[Item],
        embedder: Embedder,
        examples: Mapping[str, Sequence[str]],
        progress: Progress,
    ) -> None:
        self.embedder = embedder
        views = stored_vectors(embedder, [text for item in items for text in _views(item)], progress)
        weights = np.array([_RECORD, _NAME, _DESCRIPTION])
        vectors = _RECORD_AGAINST_EXAMPLE * unit(weights @ views.reshape(len(items), len(weights), -1))
        asked = [(row, question) for row, item in enumerate(items) for question in examples.get(item.id, ())]
        rows = np.array([row for row, _ in asked], dtype=int)
        if asked:
            texts = _question_views([question for _, question in asked])
            np.add.at(vectors, rows, _blend(stored_vectors(embedder, texts, progress)))
        self._vectors = unit(vectors)
        self._bonus = _bonuses(vectors, np.bincount(rows, minlength=len(items)))
        unrelated = stored_vectors(embedder, _UNRELATED)
        self._floor = float(
            np.clip((unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean(), 0, 0.95)
        )

    def scores(self, questions: Sequence[str]) -> NDArray[np.float64]:
        """A row for each question: about 0 for an unrelated item, and 1 for the same meaning."""
        cosines = _blend(self.embedder.embed(_question_views(questions))) @ self._vectors.T
        return np.asarray((cosines - self._floor) / (1 - self._floor) + self._bonus, dtype=np.float64)


def _bonuses(sums: NDArray[np.floating], examples: NDArray[np.intp]) -> NDArray[np.float64]:
    """Level the field between items with many examples and few, and with varied examples and alike ones."""
    scarcity = 1 / (1 + examples)
    bonuses = _NO_EXAMPLES_BONUS * (scarcity - scarcity.mean())
    if (taught := examples > 0).any():
        spread = 1 - np.linalg.norm(sums[taught], axis=1) / (_RECORD_AGAINST_EXAMPLE + examples[taught])
        bonuses[taught] += _SPREAD_BONUS * (spread - spread.mean())
    return np.asarray(bonuses, dtype=np.float64)


def _views(item: Item) -> tuple[str, str, str]:
    name = spaced(item.name)
    return (
        f"{name}: {item.description} {item.category}".strip(),
        name,
        item.description or item.category or name,
    )


def _question_views(questions: Sequence[str]) -> list[str]:
    """Each question whole, and stripped of the politeness that all questions share."""
    return [view for question in questions for view in (question, " ".join(keywords(question)) or question)]


def _blend(views: Vectors) -> Vectors:
    return unit(views[0::2] + _KEYWORDS * views[1::2])
