"""Rank an inventory's items for a question."""

import threading
import warnings
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from ..errors import ClosedInventoryWarning, InputError
from ..items import Item
from ..requirements import Requirement, Where, exclusion, parse_requirements
from ..snapshot import Inventory
from .embedders import DEFAULT_EMBEDDER, Embedder, EmbedderError, load_embedder
from .lexical import LexicalIndex
from .needs import split_needs, unwanted_items
from .semantic import SemanticIndex
from .vectors import Progress

Prefer = Mapping[str, float] | Iterable[str] | str | None
"""Conditions as in `Where`, each with a weight (1 if not given)."""

MAX_QUESTION_LENGTH = 20_000
_WORDS, _WORDS_WITH_EXAMPLES, _WORDS_ALONE = 0.07, 0.03, 0.2
_PREFERENCE = 0.05
# A clause is a need of its own if its best item fits it well, and far better than those already chosen.
_NEED_FLOOR, _NEED_GAP = 0.3, 0.15
_SEATS_BEFORE_NEEDS = 3
Scores = NDArray[np.float64]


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
        self._inventory = inventory
        self._items = [item for item in inventory if item.active]
        self._examples = {item.id: found for item in self._items if (found := (examples or {}).get(item.id))}
        self._embedder = None if embedder == "none" else embedder
        self._progress = progress
        self._indexes: tuple[LexicalIndex, SemanticIndex | None] | None = None
        self._lock = threading.Lock()

    @property
    def embedder(self) -> Embedder | None:
        """The loaded embedder, or None when search is lexical."""
        return self._embedder if self._build()[1] and not isinstance(self._embedder, str) else None

    def rank(self, question: str, k: int = 10, *, where: Where = None, prefer: Prefer = None) -> Ranking:
        """The best `k` eligible items, however poor the match."""
        _check(question, k)
        requirements = parse_requirements(where, self._inventory)
        preferences = [
            (parse_requirements(condition, self._inventory)[0], weight)
            for condition, weight in _weighted(prefer).items()
        ]
        unwanted = unwanted_items(question, self._inventory.names)
        eligible = np.ones(len(self._items), dtype=bool)
        if requirements or unwanted:
            eligible[:] = [item not in unwanted and not exclusion(item, requirements) for item in self._items]
        if not eligible.any():
            return Ranking(hits=(), eligible=0, requirements=requirements, unwanted=tuple(unwanted))

        # The record of an item to be replaced says what is wanted better than its name does.
        whole = " ".join([question, *(f"{item.description} {item.category}" for item in unwanted)])
        queries = [whole, *split_needs(question)]
        meaning, words, embedder = self._score(queries)
        preference = np.zeros(len(self._items))
        for condition, weight in preferences:
            preference += _PREFERENCE * weight * np.array([condition.met_by(item) for item in self._items])
        totals = np.where(eligible, meaning + words + preference, -np.inf)
        hits = (
            Hit(
                item=self._items[row],
                meaning=meaning[query, row],
                words=words[query, row],
                preference=preference[row],
                matched=self._build()[0].matched(queries[query], row),
                preferences_met=tuple(str(each) for each, _ in preferences if each.met_by(self._items[row])),
                need=queries[query] if query else "",
            )
            for row, query in _seat(totals, min(k, int(eligible.sum())))
        )
        return Ranking(
            hits=tuple(hits),
            eligible=eligible.sum(),
            requirements=requirements,
            unwanted=tuple(unwanted),
            embedder=embedder,
        )

    def _score(self, queries: Sequence[str]) -> tuple[Scores, Scores, str | None]:
        lexical, semantic = self._build()
        words = np.array([lexical.scores(query) for query in queries])
        if semantic:
            try:
                weight = _WORDS + (_WORDS_WITH_EXAMPLES - _WORDS) * len(self._examples) / len(self._items)
                return semantic.scores(queries), weight * words, semantic.embedder.id
            except EmbedderError as error:
                _warn_lexical(error)
        return np.zeros_like(words), _WORDS_ALONE * words, None

    def _build(self) -> tuple[LexicalIndex, SemanticIndex | None]:
        with self._lock:
            if self._indexes is None:
                semantic = None
                try:
                    if self._embedder and self._items:
                        if isinstance(self._embedder, str):
                            self._embedder = load_embedder(self._embedder)
                        semantic = SemanticIndex(self._items, self._embedder, self._examples, self._progress)
                except EmbedderError as error:
                    _warn_lexical(error)
                self._indexes = LexicalIndex(map(self._document, self._items)), semantic
            return self._indexes

    def _document(self, item: Item) -> str:
        values = [
            v for value in item.attributes.values() for v in (value if isinstance(value, list) else [value])
        ]
        texts = [value for value in values if isinstance(value, str) and "://" not in value]
        return " ".join(
            [*item.spellings, item.description, item.category, *texts, *self._examples.get(item.id, ())]
        )


def _seat(totals: Scores, k: int) -> list[tuple[int, int]]:
    """The rows to return, each with the query it answers: the whole question (0), or one of its needs."""
    order = [int(row) for row in np.argsort(-totals[0], kind="stable")[:k]]
    needs: dict[int, int] = {}
    for query, scores in enumerate(totals[1:], 1):
        best = int(scores.argmax())
        served = scores[[order[0], *needs]].max()
        if scores[best] >= _NEED_FLOOR and scores[best] - served >= _NEED_GAP and len(needs) < k - 1:
            needs[best] = query
    head = order[: min(_SEATS_BEFORE_NEEDS, k - len(needs))]
    return [(row, needs.get(row, 0)) for row in dict.fromkeys([*head, *needs, *order])][:k]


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
