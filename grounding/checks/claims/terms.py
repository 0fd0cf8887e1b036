"""What people say about price and licence, in any of the usual ways."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from grounding.checks.claims.english import AUXILIARIES, PREPOSITIONS, THIRD_PERSON
from grounding.checks.claims.words import Word, key_of

_NEEDS = r"(?:(?:requires?|needs?) )?(?:an? |any )?"
_PLAN = r"(?:licen[cs]e|subscription|plan|tier|version|edition|model|fee)s?"
_FAMILY = r"[AL]?GPL|MPL|EPL|ISC|Unlicense"
_AMBIGUOUS_FAMILY = r"MIT|Apache|BSD"
_VERSION = r"(?:[- ]?v?\d(?:\.\d)?(?:-clause|\+|-or-later|-only)?)?"
_PATTERNS = {
    "freemium": rf"freemium(?: {_PLAN})?",
    "free tier": r"free (?:tier|plan|version|edition)s?",
    "wholly free": r"(?:completely|entirely|totally|fully|100%) free(?: of charge)?",
    "free": r"(?<![\w-])free(?: of (?:charge|cost)| to (?:use|download|install)(?: and (?:use|install))?)?"
    r"(?!-|\w| (?:trial|of|from|up|to)\b)|freeware|gratis|(?:no|zero)[- ](?:extra )?(?:cost|charge|fees?)"
    r"|costs? nothing|cost-free|freely available",
    "paid": rf"{_NEEDS}(?:paid(?:-for)?(?: {_PLAN})?|subscription|licen[cs]e fees?|payment)"
    r"|(?:need to |(?<=have to )|(?<=must ))(?:pay|buy|purchase)(?: a licen[cs]e)?"
    r"|costs? (?:money|anything|a (?:thing|penny|cent|dime))",
    "commercial": rf"{_NEEDS}commercial(?! (?:use|support|project))(?: {_PLAN})?",
    "open": r"open[- ]?source(?:d| code)?|FL?OSS|OSS|source(?: code)? is (?:open|public)",
    "proprietary": r"proprietary|closed[- ]?source|source(?: code)? is closed",
    "permissive": r"permissive(?:ly)?(?= licen)",
    "copyleft": r"copyleft",
    "family": rf"(?:GNU )?(?:{_FAMILY}){_VERSION}|(?:{_AMBIGUOUS_FAMILY}){_VERSION}(?=[- ]licen)"
    rf"|(?:(?<=under )|(?<=under the )|(?<=licen[cs]e: )|(?<=licen[cs]e is ))(?:{_AMBIGUOUS_FAMILY}){_VERSION}",
}
_KINDS = list(_PATTERNS)
_TERM = re.compile("|".join(rf"\b({pattern})(?!\w)" for pattern in _PATTERNS.values()), re.IGNORECASE)
_FAMILY_PARTS = re.compile(r"(?:gnu )?([a-z]+?)(?:[- ]?v?(\d).*)?")
_PERMISSIVE = frozenset(["mit", "apache", "bsd", "isc", "unlicense"])

TERM_KEYS = frozenset(map(key_of, ["price", "licence", "released", "distributed", "terms"]))
_PAYING = TERM_KEYS | set(map(key_of, ["need", "charge", "pay", "buy"]))
_OTHERS = frozenset(
    ["tools", "programs", "applications", "apps", "products", "packages", "solutions", "options"]
)
# For each thing that a record may say, the claims that it bears out and those that it rules out.
_FOLLOWS = {
    "free": ({"free", "wholly free", "free tier"}, {"paid", "freemium"}),
    "freemium": ({"freemium", "free tier"}, {"wholly free"}),
    "free tier": ({"free tier"}, set()),
    "paid": ({"paid", "commercial"}, {"free", "wholly free", "freemium", "free tier"}),
    "commercial": ({"commercial"}, set()),
    "open": ({"open"}, {"proprietary"}),
    "proprietary": ({"proprietary"}, {"open", "permissive", "copyleft", "family"}),
    "permissive": ({"permissive", "open"}, {"proprietary", "copyleft"}),
    "copyleft": ({"copyleft", "open"}, {"proprietary", "permissive"}),
}
_FOLLOWS["wholly free"] = _FOLLOWS["free"]
_OPPOSITES = {"free": "paid", "paid": "free", "open": "proprietary", "proprietary": "open"}


class Term(NamedTuple):
    kind: str
    text: str = ""
    start: int = 0
    end: int = 0
    negated: bool = False


def terms_in(text: str, words: list[Word]) -> Iterator[Term]:
    """Those said of the subject itself: not "scans open-source code", nor "its plugins are free"."""
    for match in _TERM.finditer(text):
        at = next((n for n, word in enumerate(words) if word.end > match.start()), None)
        if at is not None and _of_the_subject(words, at, match.end()):
            kind = _KINDS[(match.lastindex or 1) - 1]
            yield Term(kind, match[0].casefold(), *match.span(), words[at].negated)


def _of_the_subject(words: list[Word], at: int, end: int) -> bool:
    here = words[at]
    before = [word for word in words[:at] if (word.sentence, word.phrase) == (here.sentence, here.phrase)]
    said = [word.text.casefold() for word in before]
    verb = next((n for n, word in enumerate(said) if word in AUXILIARIES), 0)
    if any(not word.light and word.key not in TERM_KEYS for word in before[:verb]):
        return False
    after = next((word for word in words[at:] if word.start >= end), None)
    # In "rivals many paid tools", others are paid.
    others = after and after.text in _OTHERS and not all(word.light for word in before)
    if others or _is_object(before):
        return False
    describes_next = (
        after and after.phrase == here.phrase and after.sentence == here.sentence and not after.light
    )
    if not after or not describes_next or after.key in TERM_KEYS:
        return True
    return not any(word in PREPOSITIONS or word in THIRD_PERSON or word in ("has", "have") for word in said)


def _is_object(before: list[Word]) -> bool:
    """As in "replaces proprietary tools" and "can avoid paid licences"."""
    if not before or before[-1].light or before[-1].key in _PAYING:
        return False
    said = [word.text.casefold() for word in before[-2:]]
    return said[-1] in THIRD_PERSON or (said[0] in ("can", "to") and not said[-1].endswith("ly"))


def as_stated(term: Term) -> Term | None:
    """A record's "not free" says "paid"."""
    if not term.negated:
        return term
    return Term(_OPPOSITES[term.kind]) if term.kind in _OPPOSITES else None


def follows(claimed: Term, stated: Term) -> bool | None:
    """Whether the claimed term holds, given the stated one; None when that leaves it open."""
    kind = stated.kind
    if kind == "family":
        family, version = _parts(stated.text)
        if claimed.kind == "family":
            other, other_version = _parts(claimed.text)
            if family != other or (version and other_version and version != other_version):
                return False
            return True if version or not other_version else None
        kind = "permissive" if family in _PERMISSIVE else "copyleft"
    borne_out, ruled_out = _FOLLOWS[kind]
    return True if claimed.kind in borne_out else False if claimed.kind in ruled_out else None


def _parts(licence: str) -> tuple[str, str]:
    parts = _FAMILY_PARTS.fullmatch(licence)
    return (parts[1], parts[2] or "") if parts else (licence, "")


def has_term(text: str) -> bool:
    return bool(_TERM.search(text))
