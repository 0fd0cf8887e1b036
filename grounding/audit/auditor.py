"""Find the names in an answer and judge each against the inventory."""

import bisect
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from grounding._inventory import (
    InputError,
    Inventory,
    Item,
    NameIndex,
    Requirement,
    Where,
    exclusion,
    normalise,
    parse_requirements,
    split_version,
)
from grounding.audit.extractor import Extractor
from grounding.audit.mentions import Audit, Mention, Stance
from grounding.audit.spans import Span, numbered_families, numbered_siblings, outermost, settle
from grounding.audit.stance import stance_at
from grounding.detect import (
    BLOCK_CONFIDENCE,
    REPORT_CONFIDENCE,
    Readable,
    find_names,
    is_plain_word,
    readable,
)
from grounding.rendering import attribute_text

MAX_ANSWER_LENGTH = 1_000_000
# This many characters on one side of a name, matching a record, make it a quotation.
_QUOTE = 15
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
        self._ignored = {normalise(name) for name in (*_listed(ignore), *inventory.ignored)}
        self._ignore_patterns = [_compiled(pattern) for pattern in _listed(ignore_patterns)]
        self._patterns = [_compiled(pattern) for pattern in _listed(patterns)]
        self._fabricated = NameIndex(Item(name=name) for name in inventory.fabricated)
        self._families = numbered_families(inventory)
        self._reference = reference
        self._extractor = extractor
        self._report_confidence, self._block_confidence = report_confidence, block_confidence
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
        spans = settle(view.text, self._guesses(plain, view), self.inventory.names)
        names = [view.text[span.start : span.end] for span in spans]
        items = {item for name in names if (item := self.inventory.resolve(name)) and item.active}
        records = " ".join(
            f"{item.description} {attribute_text(item, with_category=True)}" for item in items
        ).casefold()
        sources = f"{question.casefold()} {records}"
        mentions = []
        previous: tuple[int, Stance] | None = None
        for span, name in zip(spans, names, strict=True):
            echoes = _holds(sources, name.casefold())
            around = (
                view.text[max(0, span.start - _QUOTE) : span.end],
                view.text[span.start : span.end + _QUOTE],
            )
            quoted = echoes and any(
                len(words) > len(name) + 1 and words.casefold() in records for words in around
            )
            stance = stance_at(
                view.text, span.start, span.end, echoes=echoes, quoted=quoted, previous=previous
            )
            previous = span.end, stance
            if not self._is_ignored(name):
                start, end = view.span(span.start, span.end)
                place = {"text": text[start:end], "start": start, "end": end}
                mentions.append(self._judged(name, span.confidence, stance, requirements, place))
        return Audit(mentions=tuple(mentions))

    def judge(self, name: str, *, where: Where = None) -> Mention:
        """Judge a string that is known to be a recommended name. No ignore list excuses it."""
        requirements = self._requirements + parse_requirements(where, self.inventory)
        return self._judged(
            name, 1.0, "recommended", requirements, {"text": name, "start": 0, "end": len(name)}
        )

    def rejudge(self, mentions: Iterable[Mention]) -> Audit:
        """Judge stored mentions against this inventory, without their text."""
        judged = (
            self._judged(
                m.name,
                m.confidence,
                m.stance,
                self._requirements,
                m.model_dump(include={"text", "start", "end"}),
            )
            for m in mentions
            if not self._is_ignored(m.name)
        )
        return Audit(mentions=tuple(judged))

    def _guesses(self, text: str, view: Readable) -> list[Span]:
        # Decoding a decoded text could go wrong, so the detector reads the text as given.
        found = find_names(text, min_confidence=self._report_confidence)
        spans = [Span(_within(view, name.start), _within(view, name.end), name.confidence) for name in found]
        sure = [
            match.span() for pattern in self._patterns for match in pattern.finditer(view.text) if match[0]
        ]
        sure += numbered_siblings(view.text, self._families)
        if self.inventory.fabricated:
            scanned = self._fabricated.scan(view.text)
            sure += [
                (start, end) for start, end, _ in scanned if not _is_lower_case_word(view.text[start:end])
            ]
        for name in filter(str.strip, set(self._extractor(view.text))) if self._extractor else ():
            sure += [
                match.span() for match in re.finditer(rf"(?<!\w){re.escape(name.strip())}(?!\w)", view.text)
            ]
        certain = list(outermost([Span(start, end, 1.0) for start, end in sure]))
        taken = {offset for span in certain for offset in range(span.start, span.end)}
        return sorted([*certain, *(span for span in spans if taken.isdisjoint(range(span.start, span.end)))])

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
        if self._fabricated.resolve(name):
            existence = "fabricated"
        elif self._reference is not None:
            existence = "real" if self._reference.resolve(name) else "unknown"
        return {
            "status": "near_miss" if similar else "unlisted",
            "suggestions": similar,
            "existence": existence,
        }


def _within(view: Readable, offset: int) -> int:
    """An offset into the text as given, as one into its readable form."""
    if not view.strings:
        return offset
    return bisect.bisect_left(range(len(view.text) + 1), offset, key=lambda at: view.span(at, at)[0])


def _holds(text: str, name: str) -> bool:
    return name in text and re.search(rf"(?<!\w){re.escape(name)}(?![\w+#])", text) is not None


def _is_lower_case_word(name: str) -> bool:
    return name.islower() and all(map(is_plain_word, name.split()))


def _listed(given: Iterable[str]) -> Iterable[str]:
    return [given] if isinstance(given, str) else given


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InputError(f"{pattern!r} is not a regular expression: {error}.") from None
