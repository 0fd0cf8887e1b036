"""Judge the statements of one answer: by the record, then by documents, then by the verifier."""

from collections.abc import Sequence
from typing import Literal

from grounding._inventory import ClosedInventoryError, Inventory, Item
from grounding.checks.claims.evidence import EvidenceSource
from grounding.checks.claims.page import Statement
from grounding.checks.claims.records import Record, records_of
from grounding.checks.claims.rules import MAX_CLAIM_LENGTH, Ruling, rule, rule_with
from grounding.checks.claims.verifiers import MAX_EVIDENCE_LENGTH, Verifier
from grounding.checks.protocol import Claim, Evidence
from grounding.rendering import shorten

MOST_VERIFIED = 100
_MOST_PASSAGES = 5
_MAX_PASSAGE_LENGTH = 1_000
_MAX_QUOTE = 400
_MAX_SHOWN = 1_200
By = Literal["rules", "verifier"]


class Judge:
    def __init__(
        self,
        inventory: Inventory,
        sources: Sequence[EvidenceSource],
        verifier: Verifier | None,
        threshold: float,
    ) -> None:
        self._inventory, self._records = inventory, records_of(inventory)
        self._sources, self._verifier, self._threshold = list(sources), verifier, threshold
        self._judged: dict[tuple[str, str, bool], tuple[Ruling, By]] = {}
        self._verified = 0
        self.failures: dict[str, None] = {}
        """What kept a claim from being checked, each said once."""

    def claim(self, statement: Statement) -> Claim | None:
        item = statement.item
        by: By = "rules"
        if not item:
            ruling = Ruling("unverifiable", 0.0)
        elif statement.quotes_record:
            ruling = Ruling("supported", 1.0, (Evidence(text=statement.said, source="record"),))
        else:
            key = (item.id, statement.said, statement.aside)
            ruling, by = self._judged[key] = self._judged.get(key) or self._judge(statement, item)
        if statement.aside and ruling.verdict != "contradicted":
            return None
        too_weak = ruling.verdict == "supported" and ruling.score < self._threshold
        return Claim(
            text=shorten(statement.text, _MAX_SHOWN),
            start=statement.start,
            end=statement.end,
            item=item.name if item else None,
            verdict="unverifiable" if too_weak else ruling.verdict,
            score=round(ruling.score, 3),
            evidence=ruling.evidence,
            correction=ruling.correction,
            by=by,
        )

    def _judge(self, statement: Statement, item: Item) -> tuple[Ruling, By]:
        record = self._records.of(item)
        ruling = rule(statement.said, record, self._records)
        if ruling.verdict != "unverifiable" or statement.aside or len(statement.said) > MAX_CLAIM_LENGTH:
            return ruling, "rules"
        passages = self._passages(statement.text, item)
        if settled := rule_with(statement.said, record, self._records, passages):
            return settled, "rules"
        if (ruling.uncertain or passages) and (
            verified := self._verify(statement.text, record, passages, ruling)
        ):
            return verified, "verifier"
        return ruling, "rules"

    def _passages(self, claim: str, item: Item) -> list[Evidence]:
        found = []
        for source in tuple(self._sources):
            try:
                passages = list(source.find(claim, item, self._inventory))[:_MOST_PASSAGES]
                found += [
                    p.model_copy(update={"text": shorten(p.text, _MAX_PASSAGE_LENGTH)}) for p in passages
                ]
            except Exception as error:  # It is the user's code, and may call anything.
                self._sources.remove(source)
                self.failures[f"The evidence source {type(source).__name__} failed: {_cause(error)}"] = None
        return [passage for passage in found if not self._about_another(passage, item)]

    def _about_another(self, passage: Evidence, item: Item) -> bool:
        start, _, first = next(self._inventory.names.scan(passage.text[:100]), (0, 0, item))
        return first != item and not any(map(str.isalnum, passage.text[:start]))

    def _verify(self, claim: str, record: Record, passages: list[Evidence], ruling: Ruling) -> Ruling | None:
        if not (verifier := self._verifier):
            return None
        if self._verified == MOST_VERIFIED:
            self.failures[
                f"Only {MOST_VERIFIED} claims of an answer go to the verifier. Split the answer."
            ] = None
            return None
        self._verified += 1
        try:
            judgement = verifier.verify(claim, _premise(record, passages))
            support, contradiction = map(float, judgement or (-1, -1))
        except Exception as error:  # It may be the user's code, and may call anything.
            self._verifier = None
            self.failures[f"The verifier {verifier.name} failed: {_cause(error)}"] = None
            return None
        if not (0 <= support <= 1 and 0 <= contradiction <= 1):
            self.failures[f"The verifier {verifier.name} gave a verdict that could not be read."] = None
            return None
        quotes = (Evidence(text=shorten(record.reason, _MAX_QUOTE), source="record"), *passages[:2])
        if support >= self._threshold and support > contradiction:
            return Ruling("supported", support, quotes)
        if contradiction >= self._threshold and contradiction > support:
            return Ruling("contradicted", support, quotes)
        return Ruling("unverifiable", support, ruling.evidence)


def _premise(record: Record, passages: Sequence[Evidence]) -> str:
    name = record.item.name
    parts = [f"{name}: {shorten(record.item.description, MAX_EVIDENCE_LENGTH // 2)}"]
    parts += [f"{passage.text.rstrip('.')}." for passage in passages]
    parts += [f"Its {field.name}: {field.shown}." for field in record.fields]
    return shorten(" ".join(parts), MAX_EVIDENCE_LENGTH)


def _cause(error: Exception) -> str:
    """Only our own messages are known to hold no secrets."""
    return shorten(str(error), 300) if isinstance(error, ClosedInventoryError) else f"{type(error).__name__}."
