"""Compare questions and items by meaning."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ..entries import Fields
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
        among: int | None = None,
    ) -> None:
        """`among` is how many items there are in all, where the others have no examples."""
        self.embedder = embedder
        unrelated = stored_vectors(embedder, _UNRELATED)
        texts = [text for item in items for text in views_of(item)]
        views = stored_vectors(embedder, texts, progress) if items else unrelated[:0]
        vectors = _RECORD_AGAINST_EXAMPLE * item_vectors(views.reshape(len(items), 3, unrelated.shape[1]))
        asked = [(row, question) for row, item in enumerate(items) for question in examples.get(item.id, ())]
        rows = np.array([row for row, _ in asked], dtype=int)
        if asked:
            texts = _question_views([question for _, question in asked])
            np.add.at(vectors, rows, _blend(stored_vectors(embedder, texts, progress)))
        self._vectors = unit(vectors)
        counts = np.bincount(rows, minlength=len(items))
        self._bonus, self._bonus_of_others = _bonuses(vectors, counts, among or len(items))
        self._floor = float(
            np.clip((unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean(), 0, 0.95)
        )

    def scores(self, questions: Vectors) -> NDArray[np.float64]:
        """A row for each question: about 0 for an unrelated item, and 1 for the same meaning."""
        return np.asarray(self._above_floor(questions @ self._vectors.T) + self._bonus, dtype=np.float64)

    def scores_of_others(self, questions: Vectors, vectors: Vectors) -> NDArray[np.float64]:
        return self._above_floor(questions @ vectors.T).astype(np.float64) + self._bonus_of_others

    def _above_floor(self, cosines: Vectors) -> Vectors:
        return (cosines - self._floor) / (1 - self._floor)


def question_vectors(embedder: Embedder, questions: Sequence[str]) -> Vectors:
    return _blend(embedder.embed(_question_views(questions)))


def item_vectors(views: Vectors) -> Vectors:
    """One vector from each item's three."""
    return unit(np.array([_RECORD, _NAME, _DESCRIPTION]) @ views)


def _bonuses(
    sums: NDArray[np.floating], examples: NDArray[np.intp], among: int
) -> tuple[NDArray[np.float64], float]:
    """Level the field between items with many examples and few, and with varied examples and alike ones."""
    scarcity = 1 / (1 + examples)
    usual = (scarcity.sum() + (among - len(examples))) / among
    bonuses = _NO_EXAMPLES_BONUS * (scarcity - usual)
    if (taught := examples > 0).any():
        spread = 1 - np.linalg.norm(sums[taught], axis=1) / (_RECORD_AGAINST_EXAMPLE + examples[taught])
        bonuses[taught] += _SPREAD_BONUS * (spread - spread.mean())
    return np.asarray(bonuses, dtype=np.float64), _NO_EXAMPLES_BONUS * (1 - usual)


def views_of(item: Fields) -> tuple[str, str, str]:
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
