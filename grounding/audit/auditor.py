"""Find the names in an answer and judge each against the inventory."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from grounding._inventory import (
    InputError,
    Inventory,
    Requirement,
    Where,
    exclusion,
    normalise,
    parse_requirements,
    split_version,
)
from grounding.audit.evidence import confidences
from grounding.audit.extractor import Extractor
from grounding.audit.finding import NameFinder
from grounding.audit.mentions import Audit, Mention, Stance
from grounding.audit.spans import short_forms
from grounding.audit.stance import stances
from grounding.detect import BLOCK_CONFIDENCE, REPORT_CONFIDENCE, readable
from grounding.rendering import attribute_text

MAX_ANSWER_LENGTH = 1_000_000
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,20}m")


class Auditor:
    """Audits any text against one inventory. Needs no language model."""

    def __init__(
        self,
        inventory: Inventory,
        *,
        where: Where = None,
        ignore: Iterable[str] = (),
        ignore_patterns: Iterable[str] = (),
        patterns: Iterable[str] = (),
        reference: Inventory | None = None,
        extractor: Extractor | None = None,
        report_confidence: float = REPORT_CONFIDENCE,
        block_confidence: float = BLOCK_CONFIDENCE,
    ) -> None:
        """
        `ignore` holds names to pass over, and `ignore_patterns` regular expressions for whole such names.
        `patterns` are regular expressions for more names to find, such as part numbers.
        `reference` is a wider catalogue, which tells real unlisted names from unknown ones.
        """
        self.inventory = inventory
        self._requirements = parse_requirements(where, inventory)
        self._ignored = {normalise(name) for name in (*_one_or_more(ignore), *inventory.ignored)}
        self._ignore_patterns = [_compiled(pattern) for pattern in _one_or_more(ignore_patterns)]
        expressions = [_compiled(pattern) for pattern in _one_or_more(patterns)]
        self._finder = NameFinder(inventory, expressions, extractor, report_confidence)
        self._reference = reference
        self._least_confidence, self._block_confidence = min(round(report_confidence, 3), 1), block_confidence
        self.options: dict[str, Any] = {
            "where": [str(requirement) for requirement in self._requirements],
            "ignore": sorted(self._ignored.difference(map(normalise, inventory.ignored))),
            "ignore_patterns": [pattern.pattern for pattern in self._ignore_patterns],
            "patterns": [pattern.pattern for pattern in expressions],
            "extractor": extractor is not None,
            "confidence": [report_confidence, block_confidence],
        }
        """What decides its verdicts besides the inventory, for traces and receipts."""
        self._verdict = lru_cache(maxsize=20_000)(self._verdict_on)

    def audit(self, text: str, *, question: str = "", where: Where = None) -> Audit:
        """`question` lets names that only echo it pass; `where` adds to the auditor's requirements."""
        if len(text) > MAX_ANSWER_LENGTH:
            raise InputError(
                f"The answer has {len(text):,} characters; the limit is {MAX_ANSWER_LENGTH:,}. Split it."
            )
        requirements = self._requirements + parse_requirements(where, self.inventory)
        plain = _COLOUR_CODE.sub(lambda code: " " * len(code[0]), text)
        view = readable(plain)
        found = self._finder.names_in(plain, view)
        names = [view.text[span.start : span.end] for span, _ in found]
        items = {item for name in names if (item := self.inventory.resolve(name)) and item.active}
        records = " ".join(f"{item.description} {attribute_text(item, with_category=True)}" for item in items)
        shortened = {
            word for word in short_forms(item.name for item in items) if not self.inventory.resolve(word)
        }
        used = stances(view.text, [span[:2] for span, _ in found], question, records, shortened)
        mentions = []
        for (span, clues), name, stance in zip(found, names, used, strict=True):
            if not self._is_ignored(name):
                start, end = view.span(span.start, span.end)
                place = {"text": text[start:end], "start": start, "end": end, "clues": clues}
                mentions.append(self._judged(name, span.confidence, stance, requirements, place))
        # A faint name was taken on trial, for standing beside a listed one.
        return Audit(
            mentions=tuple(m for m in self._weighed(mentions) if m.confidence >= self._least_confidence)
        )

    def judge(self, name: str, *, where: Where = None) -> Mention:
        """Judge a string that is known to be a recommended name. No ignore list excuses it."""
        requirements = self._requirements + parse_requirements(where, self.inventory)
        return self._judged(
            name, 1.0, "recommended", requirements, {"text": name, "start": 0, "end": len(name)}
        )

    def passing_names(self, where: Where = None) -> Sequence[str]:
        """The names of the items that may be recommended."""
        return self.inventory.eligible_names(self._requirements + parse_requirements(where, self.inventory))

    def rejudge(self, mentions: Iterable[Mention]) -> Audit:
        """Judge stored mentions against this inventory, without their text."""
        judged = [
            self._judged(
                m.name,
                m.confidence,
                m.stance,
                self._requirements,
                {"text": m.text, "start": m.start, "end": m.end, "clues": m.clues},
            )
            for m in mentions
            if not self._is_ignored(m.name)
        ]
        return Audit(mentions=tuple(self._weighed(judged)))

    def _weighed(self, mentions: Sequence[Mention]) -> Iterator[Mention]:
        for mention, confidence in zip(mentions, confidences(mentions), strict=True):
            fails = mention.suspect and confidence >= self._block_confidence
            changes = {"confidence": confidence, "fails": fails}
            yield mention if confidence == mention.confidence else mention.model_copy(update=changes)

    def _is_ignored(self, name: str) -> bool:
        named = not self._ignored.isdisjoint(map(normalise, (name, split_version(name)[0])))
        ignored = named or any(pattern.fullmatch(name) for pattern in self._ignore_patterns)
        return ignored and not self.inventory.resolve(name)

    def _judged(
        self,
        name: str,
        confidence: float,
        stance: Stance,
        requirements: Sequence[Requirement],
        place: dict[str, Any],
    ) -> Mention:
        verdict = self._verdict(name, requirements)
        known = verdict.get("item") or verdict.get("existence") == "fabricated"
        confidence = 1.0 if known else round(confidence, 3)
        fails = (
            verdict["status"] != "listed" and stance == "recommended" and confidence >= self._block_confidence
        )
        return Mention(name=name, confidence=confidence, stance=stance, fails=fails, **place, **verdict)

    def _verdict_on(self, name: str, requirements: Sequence[Requirement]) -> dict[str, Any]:
        if item := self.inventory.resolve(name):
            if not (reason := exclusion(item, requirements)):
                return {"status": "listed", "item": item.name}
            successor = self.inventory.get(item.replacement)
            instead = (successor.name,) if successor and not exclusion(successor, requirements) else ()
            return {"status": "excluded", "item": item.name, "reason": reason, "suggestions": instead}
        similar = tuple(
            item.name for item in self.inventory.names.suggest(name) if not exclusion(item, requirements)
        )
        existence = None
        if self._finder.fabricated.resolve(name):
            existence = "fabricated"
        elif self._reference is not None:
            existence = "real" if self._reference.resolve(name) else "unknown"
        return {
            "status": "near_miss" if similar else "unlisted",
            "suggestions": similar,
            "existence": existence,
        }


def _one_or_more(given: Iterable[str]) -> Iterable[str]:
    return [given] if isinstance(given, str) else given


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InputError(f"{pattern!r} is not a regular expression: {error}.") from None
