"""Counts that the answer's own lists contradict: "here are five", followed by three."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from grounding.checks.flags.kinds import Hit
from grounding.checks.flags.listings import Listing, totals
from grounding.checks.flags.numbers import NUMBER, value_of
from grounding.checks.flags.reading import Reading, Sentence, phrases

THINGS = r"(?:tools|items|options|choices|alternatives|candidates|picks|entries|products|programs|steps)"
_UNITS = r"(?:second|minute|hour|day|week|month|year|time|word|line|sentence|point|bit|character|syllable)s"
_PLURAL = rf"(?!{_UNITS}\b)(?:(?!(?:of|or|to|and|for|per|in)\b)[a-z-]{{1,20}} ){{0,3}}?[a-z]{{2,20}}s"
_ANNOUNCED = phrases(
    rf"(?:here are|below are|there are|these|following|top|I (?:recommend|suggest|found))"
    rf"(?: (?:the|my|top|only|just|all)){{0,3}} (?P<count>{NUMBER}) {_PLURAL}"
)
_ALL = phrases(
    rf"all (?P<count>{NUMBER})(?: (?:[a-z-]{{1,20}} )?{THINGS}|(?= (?:are|have|of (?:them|these))\b|[:.,](?!\d)))"
)
_INLINE_LIST = re.compile(r"[^:,]{0,40}: ([^:;()]{3,400})")
_SEPARATOR = re.compile(r",? (?:and|or) |, ")
_LONGEST_INLINE_ENTRY = 4


def miscounts(reading: Reading, found: Sequence[Listing]) -> Iterator[Hit]:
    firsts = [listing.first for listing in found]
    # Any way of counting the whole answer that gives the number bears it out.
    borne_out = totals(list(found)) | {len({name.key for name in reading.names}), len(reading.items)}
    picks = sum(string.key == "name" for string in reading.strings)
    for at, sentence in enumerate(reading.sentences):
        claim = _ANNOUNCED.search(sentence.words) or _ALL.search(sentence.words)
        if not claim or re.search(r"(?i)\b(?:inventory|catalog)", sentence.words[claim.end() :]):
            continue
        count, after = value_of(claim["count"]), bisect_left(firsts, at + 1)
        entries = _inline_entries(sentence, claim)
        if entries is None:
            if count in borne_out or sentence.words.endswith("?") or _several_counts(sentence):
                continue
            if after < len(found) and firsts[after] == at + 1 and _introduces(sentence, claim):
                entries = len(found[after].entries)
            elif picks:
                entries = picks
            elif claim.re is _ALL and len(found) == after == 1 and found[0].entries[-1].end < sentence.start:
                entries = len(found[0].entries)
        if entries is not None and entries != count:
            span = sentence.start + claim.start(), sentence.start + claim.end()
            yield Hit("miscount", *span, "high", f"does not match the answer's own list of {entries}.")


def _introduces(sentence: Sentence, claim: re.Match[str]) -> bool:
    return claim.re is _ANNOUNCED or sentence.words.rstrip("*").endswith(":")


def _several_counts(sentence: Sentence) -> bool:
    """As in "there are 12 options, and I like three"."""
    return len(re.findall(rf"(?i)\b(?:{NUMBER}|some|few|several|including|among)\b", sentence.words)) > 1


def _inline_entries(sentence: Sentence, claim: re.Match[str]) -> int | None:
    listed = _INLINE_LIST.fullmatch(sentence.words, claim.end())
    if not listed or _several_counts(sentence) or len(re.findall(r"\b(?:and|or)\b", listed[1])) != 1:
        return None
    entries = _SEPARATOR.split(listed[1])
    ends_the_list = re.search(r"\b(?:and|or) [^,]*+$", listed[1])
    is_short = all(len(entry.split()) <= _LONGEST_INLINE_ENTRY for entry in entries)
    return len(entries) if ends_the_list and is_short else None
