"""Rank an inventory's items for a question."""

import threading
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from ..errors import ClosedInventoryWarning, InputError
from ..items import Item
from ..packed.postings import Mask
from ..packed.segment import PackedSegment
from ..requirements import Requirement, Where, parse_requirements
from ..snapshot import Inventory
from .embedders import DEFAULT_EMBEDDER, Embedder, EmbedderError, load_embedder
from .large import LargeSemanticIndex
from .lexical import LexicalIndex
from .needs import split_needs, unwanted_items
from .seating import Scores, highest, seat
from .semantic import SemanticIndex, question_vectors
from .vectors import Progress

Prefer = Mapping[str, float] | Iterable[str] | str | None
"""Conditions as in `Where`, each with a weight (1 if not given)."""

MAX_QUESTION_LENGTH = 20_000
_WORDS, _WORDS_WITH_EXAMPLES, _WORDS_ALONE = 0.07, 0.03, 0.2
_PREFERENCE = 0.05
RERANKED = 40
"""In a large inventory, how many of the best matches by words are also compared by meaning."""
_NOT_EMBEDDED = (
    "These {:,} items have not been embedded, so search finds only those that share a word with the question. "
    "To change that, run `grounding inventory embed`."
)
Slots = NDArray[np.intp]


class Hit(BaseModel, frozen=True):
    """An item, and why it ranked where it did: `score` is the sum of `meaning`, `words` and `preference`."""

    item: Item
    meaning: float
    words: float
    preference: float = 0.0
    matched: tuple[str, ...] = ()
    """The question's words that the item's record or example questions hold."""
    preferences_met: tuple[str, ...] = ()
    need: str = ""
    """The part of the question that this item was found and scored for, if not the whole."""

    @property
    def relevance(self) -> float:
        return self.meaning + self.words

    @property
    def score(self) -> float:
        return self.relevance + self.preference


class Ranking(BaseModel, frozen=True):
    hits: tuple[Hit, ...]
    eligible: int
    """How many items were active, met the requirements and were not unwanted."""
    requirements: tuple[Requirement, ...] = ()
    unwanted: tuple[Item, ...] = ()
    """Items that the question asks for an alternative to."""
    embedder: str | None = None
    """The id of the embedder that was used; None when the search was lexical."""


class Search:
    """Lexical and embedding search over one inventory. Indexes are built on first use."""

    def __init__(
        self,
        inventory: Inventory,
        *,
        embedder: str | Embedder | None = DEFAULT_EMBEDDER,
        examples: Mapping[str, Sequence[str]] | None = None,
        progress: Progress = iter,
    ) -> None:
        """`examples` maps an item's id to questions that it answers. Unknown ids are passed over."""
        self._inventory, self._rows = inventory, inventory._rows
        slots = {self._rows.slot_of(id): found for id, found in (examples or {}).items() if found}
        self._examples = {
            at: found for at, found in slots.items() if at is not None and self._rows.active[at]
        }
        self._embedder = None if embedder == "none" else embedder
        self._progress = progress
        self._indexes: tuple[LexicalIndex, SemanticIndex | LargeSemanticIndex | None] | None = None
        self._lock = threading.Lock()

    @property
    def embedder(self) -> Embedder | None:
        """The loaded embedder, or None when search is lexical."""
        return self._embedder if self._build()[1] and not isinstance(self._embedder, str) else None

    @property
    def embedded(self) -> bool:
        """Whether every item is compared by meaning. A large inventory's are not, until `embed` has run."""
        semantic = self._build()[1]
        return semantic.complete if isinstance(semantic, LargeSemanticIndex) else semantic is not None

    def embed(self) -> None:
        """Embed every item, and keep the vectors in the cache folder. An interrupted run resumes."""
        if not self._embedder:
            raise InputError("There is no embedder to embed with. Name one, or leave out --embedder.")
        if isinstance(semantic := self._semantic(), LargeSemanticIndex):
            semantic.embed_all()

    def rank(self, question: str, k: int = 10, *, where: Where = None, prefer: Prefer = None) -> Ranking:
        """The best `k` eligible items, however poor the match."""
        _check(question, k)
        requirements = parse_requirements(where, self._inventory)
        preferences = [
            (parse_requirements(condition, self._inventory)[0], weight)
            for condition, weight in _weighted(prefer).items()
        ]
        unwanted = unwanted_items(question, self._inventory.names)
        eligible = self._inventory._facets.eligible(requirements)
        if unwanted:
            eligible = eligible & ~self._rows.mask([self._rows.slot_of(item.id) or 0 for item in unwanted])
        if not (count := int(np.count_nonzero(eligible))):
            return Ranking(hits=(), eligible=0, requirements=requirements, unwanted=tuple(unwanted))

        # The record of an item to be replaced says what is wanted better than its name does.
        whole = " ".join([question, *(f"{item.description} {item.category}" for item in unwanted)])
        queries = [whole, *split_needs(question)]
        meeting = self._inventory._facets.meeting
        preferred = [np.where(meeting(each), _PREFERENCE * weight, 0.0) for each, weight in preferences]
        slots, meaning, words, embedder = self._score(queries, eligible, preferred, k)
        preference = sum((each[slots] for each in preferred), np.zeros(len(slots)))
        seats = seat(meaning + words + preference, min(k, count))
        chosen = [int(slots[column]) for column, _ in seats]
        matched = {query: self._build()[0].matched(queries[query], chosen) for query in {q for _, q in seats}}
        hits = (
            Hit(
                item=self._rows.at(slot),
                meaning=meaning[query, column],
                words=words[query, column],
                preference=preference[column],
                matched=matched[query][place],
                preferences_met=tuple(str(each) for each, _ in preferences if meeting(each)[slot]),
                need=queries[query] if query else "",
            )
            for place, (slot, (column, query)) in enumerate(zip(chosen, seats, strict=True))
        )
        return Ranking(
            hits=tuple(hits),
            eligible=count,
            requirements=requirements,
            unwanted=tuple(unwanted),
            embedder=embedder,
        )

    def _score(
        self, queries: Sequence[str], eligible: Mask, preferred: Sequence[Scores], k: int
    ) -> tuple[Slots, Scores, Scores, str | None]:
        """The slots in the running, and for each query their scores for meaning and for words."""
        lexical, semantic = self._build()
        by_slot = [lexical.scores(query) for query in queries]
        if semantic:
            weight = _WORDS + (_WORDS_WITH_EXAMPLES - _WORDS) * len(self._examples) / self._active
            try:
                vectors = question_vectors(semantic.embedder, queries)
                if isinstance(semantic, LargeSemanticIndex):
                    slots = _best(by_slot, weight, eligible, preferred, max(k, RERANKED))
                    slots = np.unique(np.concatenate([slots, *semantic.nearest(vectors, eligible)]))
                    meaning = semantic.scores(vectors, slots)
                else:
                    slots = np.flatnonzero(eligible)
                    meaning = semantic.scores(vectors)[:, eligible[self._rows.active]]
                return (
                    slots,
                    meaning,
                    weight * np.array([each[slots] for each in by_slot]),
                    semantic.embedder.id,
                )
            except EmbedderError as error:
                _warn_lexical(error)
        slots = _best(by_slot, _WORDS_ALONE, eligible, preferred, k)
        words = _WORDS_ALONE * np.array([each[slots] for each in by_slot])
        return slots, np.zeros_like(words), words, None

    @cached_property
    def _active(self) -> int:
        return int(np.count_nonzero(self._rows.active))

    def _build(self) -> tuple[LexicalIndex, SemanticIndex | LargeSemanticIndex | None]:
        with self._lock:
            if self._indexes is None:
                semantic = None
                try:
                    semantic = self._semantic()
                except EmbedderError as error:
                    _warn_lexical(error)
                if isinstance(semantic, LargeSemanticIndex) and not semantic.complete:
                    warnings.warn(_NOT_EMBEDDED.format(self._active), ClosedInventoryWarning, stacklevel=3)
                self._rows.slot_of("")  # Builds the index of ids now, so that no later question waits for it.
                self._indexes = LexicalIndex(self._rows, self._examples), semantic
            return self._indexes

    def _semantic(self) -> SemanticIndex | LargeSemanticIndex | None:
        if not (self._embedder and self._active):
            return None
        if isinstance(self._embedder, str):
            self._embedder = load_embedder(self._embedder)
        if isinstance(self._rows.base, PackedSegment):
            return LargeSemanticIndex(self._rows, self._embedder, self._examples, self._progress)
        examples = {self._rows.at(slot).id: found for slot, found in self._examples.items()}
        items = [item for item in self._inventory if item.active]
        return SemanticIndex(items, self._embedder, examples, self._progress)


def _best(
    by_slot: Sequence[Scores], weight: float, eligible: Mask, preferred: Sequence[Scores], k: int
) -> Slots:
    """The eligible slots that are among the best `k` by words and preferences for some query."""
    barred, best = np.flatnonzero(~eligible), set()
    for scores in by_slot:
        scores[barred] = -np.inf
        best.update(highest(weight * scores + sum(preferred) if preferred else scores, k).tolist())
    return np.array(sorted(best))


def _weighted(prefer: Prefer) -> Mapping[str, float]:
    if isinstance(prefer, Mapping):
        if not all(isinstance(weight, int | float) and np.isfinite(weight) for weight in prefer.values()):
            raise InputError('Preferences map a condition to a weight, as in {"price=free": 2}.')
        return prefer
    return dict.fromkeys([prefer] if isinstance(prefer, str) and prefer else prefer or (), 1.0)


def _check(question: str, k: int) -> None:
    if len(question) > MAX_QUESTION_LENGTH:
        raise InputError(
            f"The question has {len(question):,} characters. Shorten it to {MAX_QUESTION_LENGTH:,}."
        )
    if k < 1:
        raise InputError("Ask for at least one item (k >= 1).")


def _warn_lexical(error: EmbedderError) -> None:
    message = f"{str(error).rstrip('.')}. Going on with lexical search, which misses paraphrases."
    warnings.warn(message, ClosedInventoryWarning, stacklevel=2)
