"""The items to offer for each reference in a schema, and the schema that holds a model to them."""

import warnings
from typing import Any

from grounding._inventory import ClosedInventoryWarning, Item, Prefer, Ranking, Requirement
from grounding.models.protocol import traits_of
from grounding.pipeline import Pipeline
from grounding.schemas.constraining import Constrained
from grounding.schemas.marks import Output, marked_schema, requirements_of
from grounding.schemas.validating import check_schema
from grounding.vocabulary import Vocabulary

Requirements = tuple[Requirement, ...]


class Offer:
    """Each kind of reference gets a shortlist of its own. With no question, every eligible item is offered."""

    def __init__(
        self,
        pipeline: Pipeline,
        output: Output,
        question: str | None,
        where: Requirements,
        prefer: Prefer = None,
        least_score: float | None = None,
    ) -> None:
        self._pipeline, self._question, self._where, self._prefer = pipeline, question, where, prefer
        self._least_score = least_score
        self.rankings: dict[Requirements, Ranking] = {}
        self._offered: dict[Requirements, list[Item]] = {}
        check_schema(output)
        self.marked = marked_schema(output)
        # A stand-in must be unique among all the names, so they are gathered before any enum is written.
        Constrained(self.marked, lambda mark: [item.name for item in self._items(mark)])
        items = list(dict.fromkeys(item for each in self._offered.values() for item in each))
        plain = traits_of(pipeline.model).plain_names
        self.vocabulary = Vocabulary(items, pipeline.auditor.inventory, plain=plain)
        made = Constrained(
            self.marked, lambda mark: [self.vocabulary.label(item) for item in self._items(mark)]
        )
        self.schema, self.unfillable = made.schema, made.unfillable
        self.has_references = bool(self._offered)
        self.warnings = _guard(made.ungrounded, has_references=self.has_references)
        for message in self.warnings:
            warnings.warn(message, ClosedInventoryWarning, stacklevel=1)

    @property
    def shortlist(self) -> list[Item]:
        """The best of each kind first, so that a tight budget for records leaves no kind out."""
        ranked = [(at, hit.item) for each in self.rankings.values() for at, hit in enumerate(each.hits)]
        offered = {item for each in self._offered.values() for item in each}
        return list(
            dict.fromkeys(item for _, item in sorted(ranked, key=lambda pair: pair[0]) if item in offered)
        )

    def _items(self, mark: Any) -> list[Item]:
        inventory = self._pipeline.auditor.inventory
        where = self._where + requirements_of(mark, inventory)
        if where not in self._offered and self._question is None:
            self._offered[where] = list(inventory.eligible(where))
        elif where not in self._offered:
            ranking = self.rankings[where] = self._pipeline.shortlist(
                self._question or "?", where, self._prefer
            )[0]
            best = max((hit.relevance for hit in ranking.hits), default=0.0)
            fits = self._least_score is None or best >= self._least_score
            self._offered[where] = self._pipeline.offered(ranking) if fits else []
        return self._offered[where]


def _guard(ungrounded: list[str], *, has_references: bool) -> tuple[str, ...]:
    if has_references and not ungrounded:
        return ()
    fields = ", ".join(dict.fromkeys(ungrounded))
    problem = (
        f"These fields look like names but are not marked: {fields}." if fields else "No field is marked."
    )
    return (
        f"{problem} A model fills an unmarked field from memory, as under C3, and only the detector checks it. "
        'Mark a reference with Annotated[str, Listed()], or "x-listed": true in a JSON Schema.',
    )
