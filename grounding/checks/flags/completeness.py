"""Claims to have covered everything, weighed against the inventory and the evidence given."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from grounding._inventory import Fields, Item
from grounding.checks.flags.kinds import Hit, Severity, excerpt
from grounding.checks.flags.numbers import NUMBER, value_of
from grounding.checks.flags.reading import Reading, Sentence, phrases

_INVENTORY = r"(?:the|our|your|this) (?:inventory|catalog(?:ue)?|approved list)"
_GROUP = r"(?P<group>(?:[\w&/-]{1,30} ){0,4}?[\w-]{1,30})"
_IN_IT = rf"(?:(?:listed |available )?(?:in|on) {_INVENTORY}|(?:that )?we have)"
# "Three tools for Linux" is not the size of anything that can be looked up.
_UNQUALIFIED = r"(?![\w-]| (?:that|which|for|with|to|under|(?!and|is|are|so|but|in\b)\w{1,20}(?:ing|ed))\b)"
_ENDS = r"(?=[.,:;!]| in (?:all|total)|\Z)"
_SIZES = (
    phrases(rf"(?:all|of the|there are(?: only)?) (?P<count>{NUMBER}) {_GROUP} {_IN_IT}{_UNQUALIFIED}"),
    phrases(
        rf"{_INVENTORY} (?:has|holds|lists|contains) (?:only |just |exactly )?(?P<count>{NUMBER}) {_GROUP}{_ENDS}"
    ),
)
_WHOLE_LISTS = (
    phrases(
        rf"(?:(?:complete|full|exhaustive) list of(?: all)?(?: the)?|(?:these|those|here) are all(?: of)? the"
        rf"|(?:is|are) the only) {_GROUP} {_IN_IT}{_UNQUALIFIED}"
    ),
    phrases(
        rf"(?:(?:complete|exhaustive) list of(?: all)?(?: the)?|(?:these|those) are all the) {_GROUP}{_ENDS}"
    ),
)
_REVIEWED = r"I(?: have|'ve)? (?:checked|reviewed|compared|tested|verified|evaluated|examined|went through)"
_REVIEWED_ALL = phrases(rf"{_REVIEWED} all (?P<count>{NUMBER}) (?:tools|items|options|products|entries)")
_FAULTS = r"(?:issues|problems|errors|bugs|conflicts|vulnerabilities|defects|violations)"
_UNBACKED = phrases(rf"""
    no (?:\w+ )?{_FAULTS} (?:were |have been )?(?:found|detected|identified)|found no (?:\w+ )?{_FAULTS}
    (?:everything|all (?:\w+ ){{1,2}}?)\s?(?:has been|have been|is|are|was|were) (?:verified|checked|covered|tested)
    (?:is|was|been) (?:fully|exhaustively) (?:tested|verified|checked)|all (?:the )?(?:tests|checks) pass(?:ed)?
    {_REVIEWED} (?:everything|every \w+|all (?:the|of them|possible))
    (?:this|the) list is (?:complete|exhaustive)|there are no other (?:options|tools|alternatives)
    nothing else in {_INVENTORY}|covers? (?:all|every) (?:possible |edge )(?:cases?|scenarios?)
""")
_NOT_ASSERTED = re.compile(
    r"(?i)\b(?:not|if|once|when|until|unless|ensur\w+|sure|verify|confirm|check|whether|for an?|see)\b|n['’]t\b"
)
_EVIDENCE = re.compile(
    r"(?i)`|https?://|\b(?:ran|running|reports?|reported|output|log)\b|\b\d++ (?:tests|checks)"
)
_GENERIC = frozenset(
    [
        "tool",
        "item",
        "entry",
        "entrie",
        "option",
        "product",
        "program",
        "software",
        "approved",
        "listed",
        "and",
    ]
)


class _Shelves:
    """The active items that a phrase such as "simulation tools" stands for."""

    def __init__(self, reading: Reading) -> None:
        self._inventory = reading.subject.inventory
        self._named = reading.items

    def of(self, group: str) -> Sequence[Item] | None:
        return self._inventory.grouped("shelves-1", _shelves).get(_label(group))

    def not_named(self, group: str) -> tuple[int, Item | None]:
        """How many of them the answer leaves out, and the first."""
        shelf, label = self.of(group) or (), _label(group)
        named = sum(label in _shelves(item) for item in self._named)
        return len(shelf) - named, next((item for item in shelf if item not in self._named), None)


def _shelves(item: Fields) -> tuple[str, ...]:
    return ("", _label(item.category)) if item.active else ()


@lru_cache(maxsize=4_096)
def _label(group: str) -> str:
    return " ".join(sorted(_key(group)))


def _key(group: str) -> frozenset[str]:
    """Alike for "Simulation", "simulators" and "simulation tools"."""
    words = {word.removesuffix("s") for word in re.findall(r"\w+", group.casefold())} - _GENERIC
    return frozenset(re.sub(r"(?<=\w{4})(?:ion|or|er|ing)$", "", word) for word in words)


def completeness(reading: Reading) -> Iterator[Hit]:
    shelves = _Shelves(reading)
    own_count = len({name.key for name in reading.names})
    for at, sentence in enumerate(reading.sentences):
        if sentence.words.endswith("?"):
            continue
        if size := _asserted(sentence, *_SIZES):
            items, count = shelves.of(size["group"]), value_of(size["count"])
            if items is not None and count != len(items):
                problem = f"does not match the inventory, which has {len(items)}."
                yield Hit("miscount", *_span(sentence, size), "high", problem)
        elif whole := _asserted(sentence, *_WHOLE_LISTS):
            yield from _whole_list(sentence, whole, shelves)
        elif review := _asserted(sentence, _REVIEWED_ALL):
            if value_of(review["count"]) not in (own_count, len(shelves.of("") or ())):
                problem = "matches neither the inventory nor the names that the answer gives."
                yield Hit("completeness", *_span(sentence, review), "medium", problem)
        elif _asserted(sentence, _UNBACKED) and not _EVIDENCE.search(reading.with_previous(at)):
            for claim in _UNBACKED.finditer(sentence.words):
                yield Hit(
                    "completeness", *_span(sentence, claim), "medium", "does not say how that was checked."
                )


def _whole_list(sentence: Sentence, claim: re.Match[str], shelves: _Shelves) -> Iterator[Hit]:
    of_inventory = claim.re is _WHOLE_LISTS[0]
    # "These are all the tools" may mean those that were asked for.
    if shelves.of(claim["group"]) is None or not (of_inventory or _key(claim["group"])):
        severity: Severity = "medium" if of_inventory else "low"
        yield Hit("completeness", *_span(sentence, claim), severity, "is not backed by the inventory.")
        return
    count, first = shelves.not_named(claim["group"])
    if first:
        problem = f"leaves out {count} in the inventory, such as {excerpt(first.name)}."
        yield Hit("completeness", *_span(sentence, claim), "high", problem)


def _asserted(sentence: Sentence, *patterns: re.Pattern[str]) -> re.Match[str] | None:
    claim = next(filter(None, (pattern.search(sentence.words) for pattern in patterns)), None)
    return claim if claim and not _NOT_ASSERTED.search(sentence.words, 0, claim.start()) else None


def _span(sentence: Sentence, match: re.Match[str]) -> tuple[int, int]:
    return sentence.start + match.start(), sentence.start + match.end()
