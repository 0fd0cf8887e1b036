"""Compare by meaning where there are too many items to embed unasked, or to hold every vector.

Only a question's candidates are scored, and embedded if need be. Once the whole inventory has been embedded,
the signs of each vector, 48 bytes an item with the default embedder, find more candidates by meaning.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ..entries import Fields
from ..lazy import Lazy
from ..packed.postings import Mask
from ..packed.rows import Rows
from ..packed.segment import Segment
from ..packed.texts import Arrays
from .embedders import Embedder, Vectors
from .semantic import SemanticIndex, item_vectors, views_of
from .vectors import Progress, stored_vectors

NEAREST = 300
"""How many candidates the signs give."""
_STEP = 256


class LargeSemanticIndex:
    def __init__(
        self, rows: Rows, embedder: Embedder, examples: Mapping[int, Sequence[str]], progress: Progress
    ) -> None:
        """`examples` are by slot."""
        self.embedder, self._rows, self._progress = embedder, rows, progress
        self._whole_items = _WholeItems(embedder)
        self._part = "signs-" + hashlib.sha256(embedder.id.encode()).hexdigest()[:16]
        self._taught = np.array(sorted(examples), np.intp)
        items = rows.items(self._taught)
        by_id = {item.id: examples[slot] for item, slot in zip(items, sorted(examples), strict=True)}
        self._exact = SemanticIndex(items, embedder, by_id, progress, among=int(rows.active.sum()))

    @property
    def complete(self) -> bool:
        return self._rows.base.has_part(self._part)

    def embed_all(self) -> None:
        """Each batch is saved as it is done, so an interrupted run resumes."""
        for segment, _ in self._rows.layers:
            segment.part(self._part, self._signs)

    def nearest(self, questions: Vectors, eligible: Mask) -> Iterator[NDArray[np.integer]]:
        """Slots that may be close to one of the questions."""
        yield self._taught[eligible[self._taught]]
        # The items changed since are no more than a small inventory, which is embedded unasked.
        for segment, current in self._rows.layers if self.complete else ():
            arrays = segment.part(self._part, self._signs)
            barred = ~(eligible if current is None else eligible & current)[segment.slots]
            for words in _signs_of(questions - arrays["centre"]).T:
                distances = np.zeros(len(barred), np.uint16)
                for word, column in zip(words, arrays["signs"], strict=True):
                    distances += np.bitwise_count(column ^ word)
                distances[barred] = np.iinfo(np.uint16).max
                closest = np.argpartition(distances, min(NEAREST, len(barred)) - 1)[:NEAREST]
                yield segment.slots[closest[~barred[closest]]]

    def scores(self, questions: Vectors, slots: NDArray[np.integer]) -> NDArray[np.float64]:
        """A row for each question, and a column for each slot."""
        scores = np.empty((len(questions), len(slots)))
        taught = np.isin(slots, self._taught)
        if taught.any():
            scores[:, taught] = self._exact.scores(questions)[:, np.searchsorted(self._taught, slots[taught])]
        if not taught.all():
            vectors = stored_vectors(self._whole_items, list(map(_text, self._rows.items(slots[~taught]))))
            scores[:, ~taught] = self._exact.scores_of_others(questions, vectors)
        return scores

    def _signs(self, segment: Segment) -> Arrays:
        starts = range(0, len(segment.slots), _STEP)
        indexes = range(len(segment.slots))
        steps = Lazy(len(starts), lambda n: [_text(segment.item(at)) for at in indexes[starts[n] :][:_STEP]])
        centre, signs = None, []
        for step in self._progress(steps):
            vectors = stored_vectors(self._whole_items, step)
            # Some embedders put every text to one side of the origin, where signs would say little.
            centre = vectors.mean(axis=0) if centre is None else centre
            signs.append(_signs_of(vectors - centre))
        return {"signs": np.ascontiguousarray(np.concatenate(signs, axis=1)), "centre": np.asarray(centre)}


class _WholeItems:
    """Embeds an item as one vector, to keep a third of what its views would take."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder, self.id = embedder, f"{embedder.id} items"

    def embed(self, texts: Sequence[str]) -> Vectors:
        # A view at a time, since texts of like length need little padding.
        views = zip(*(text.split("\0") for text in texts), strict=True)
        return item_vectors(np.stack([self._embedder.embed(list(each)) for each in views], axis=1))


def _text(item: Fields) -> str:
    return "\0".join(views_of(item))


def _signs_of(vectors: Vectors) -> NDArray[np.uint64]:
    """A column for each vector, with 64 signs in each number."""
    bits = np.pad(vectors > 0, [(0, 0), (0, -vectors.shape[1] % 64)])
    return np.packbits(bits, axis=1).view(np.uint64).T
