"""Cut what is said of one subject into single claims, and tell claims from remarks."""

import re
from collections.abc import Iterator

from grounding.checks.claims.english import AUXILIARIES, OPINIONS, THIRD_PERSON, VERBS
from grounding.checks.claims.terms import terms_in
from grounding.checks.claims.words import content, read


def _any(words: frozenset[str]) -> str:
    return "|".join(sorted(words)).replace("'", "['’]")


ADVERB = r"(?:(?:also|only|still|even|never|now|just|both|all|each|[a-z]{2,15}ly)\s{1,9}){0,2}"
FINITE = rf"{ADVERB}(?:{_any(AUXILIARIES | THIRD_PERSON)})(?![\w-])"
PLURAL = rf"{ADVERB}(?:{_any(AUXILIARIES | VERBS)})(?![\w-])"
_STARTS_PREDICATE = re.compile(rf"{FINITE}\s{{1,9}}(?!(?:of|and|or|such)\b)\S", re.IGNORECASE)
_STARTS_PLURAL = re.compile(rf"{PLURAL}\s{{1,9}}(?!(?:of|and|or|such)\b)\S", re.IGNORECASE)
_STARTS_CLAUSE = re.compile(r"(?:no|not|making|you|I|we)\b", re.IGNORECASE)
_JOINT = re.compile(
    r"(?P<hard>;|(?<=\)):|\s[—–-]\s|—|,\s(?:so|because|since|if|although|though)\b)\s*+"
    r"|(?:,\s*+(?:(?:and|but|yet|which)\s++)?|\s(?P<word>and|but|yet|which|that)\s++|\)\s++)",
    re.IGNORECASE,
)
_EDGE = " \t\r\n\0,;:.!—–-"
_OPENER = re.compile(r"(?:which|that|and|but)\s++", re.IGNORECASE)
_CLOSER = re.compile(r"\b(?:and|but|while|whereas|because|since|as|although|though|so|that|yet)$")
_SHORT = 50
_OPINION = re.compile(
    rf"""(?:(?:is|are|would\ be|could\ be|might\ be|may\ be|seems?|looks?|remains?
      |mak(?:es?|ing)\ (?:it|them))\ )?
    (?:(?:an?|the|my|your|one\ of\ the|most|very|quite|really|also|both|another|not|well|\w+ly)[ -]){{0,4}}
    (?:(?:{_any(OPINIONS)})(?:\ (?:choice|option|fit|bet|pick|match|tool|alternative|way|place|candidate)s?)?
      |(?:choice|option|fit|bet|pick|match|alternative|candidate|way\ to\ go)s?)
    (?:$|\ (?:for|if|when|to|here|overall|than|in\ (?:your|this|my))\b)
    |(?:(?:would|should|will|could|might|may|also|best)\ ){{0,2}}
    (?:(?:suit|fit|meet|serve|match)(?:e?s)?\ (?:you|your|the\ (?:bill|request|need|job|task)|this|that|best|well)\b
      |(?:is|are|be)\ (?:\w+\ )?worth\b|do(?:es)?\ the\ (?:job|trick)|(?:is|are)\ what\ (?:you|I)\b|stands?\ out\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_REMARK = re.compile(
    r"""(?:I|we|my|let(?:\ me|\ us|['’]s)|hope|please|thanks?|hello|hi|sure|good\ luck|happy|feel\ free
    |here|if|when|once|unlike|you(?!\ (?:can|cannot|have\ to|must|need\ to\ pay)\b)
    |you\ can\ (?:also\ )?(?:use|try|find|consider|start|download|get)
    |try|consider|avoid|see|visit|click|select|choose|download|install|remember|make\ sure|go\ (?:to|with)|start
    |use\ (?:it|this|the)|check\ (?:out|the)|note|depends)\b(?!-)""",
    re.IGNORECASE | re.VERBOSE,
)


def clauses(text: str, start: int, end: int, *, plural: bool = False) -> Iterator[tuple[int, int]]:
    """ "is free and runs on Linux" is two; "runs on Windows and Linux" is one."""
    for joint in _JOINT.finditer(text, start, end):
        if joint["hard"] or _divides(text, start, joint, end, plural):
            yield from _trimmed(text, start, joint.start() + joint[0].startswith(")"))
            start = joint.start() + 1 if joint[0].endswith("if ") else joint.end()
    yield from _trimmed(text, start, end)


def _divides(text: str, start: int, joint: re.Match[str], end: int, plural: bool) -> bool:
    left = text[start : joint.start()].strip(_EDGE) if joint.start() - start < _SHORT else "…"
    if left.casefold() in THIRD_PERSON | VERBS:  # "designs and analyses filters"
        return False
    if (_STARTS_PLURAL if plural else _STARTS_PREDICATE).match(text, joint.end(), end):
        # After "that", a verb may belong to the object: "finds files that are too big".
        return joint["word"] not in ("that", "which") or bool(
            re.match(r"\W*(?:is|an?)\b", text[start : start + 9], re.I)
        )
    if joint["word"] in ("that", "which") or joint[0].startswith(")"):
        return False
    if _STARTS_CLAUSE.match(text, joint.end(), end) and (joint[0].startswith(",") or only_terms(left)):
        return True
    right = text[joint.end() : end] if end - joint.end() < _SHORT else "…"
    return only_terms(left) or (not joint["word"] and only_terms(right))


def only_terms(text: str) -> bool:
    """Whether it gives a price or licence, and nothing that the next words could belong to."""
    words = read(text)
    terms = list(terms_in(text, words))
    if not terms or any(word.negated or word.text.casefold() in ("a", "an") for word in words):
        return False
    return all(any(term.start <= word.start < term.end for term in terms) for word in content(words))


def _trimmed(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    piece = text[start:end]
    start += len(piece) - len(piece := piece.lstrip(_EDGE))
    piece = piece.rstrip(_EDGE)
    if opener := _OPENER.match(piece):
        start, piece = start + opener.end(), piece[opener.end() :]
    if closer := _CLOSER.search(piece, max(0, len(piece) - 10)):
        piece = piece[: closer.start()].rstrip(_EDGE)
    if piece.startswith("(") and ")" not in piece[:-1]:
        start, piece = start + 1, piece[1:]
    if piece.endswith(")") and "(" not in piece:
        piece = piece[:-1]
    if piece:
        yield start, start + len(piece)


def is_opinion(said: str) -> bool:
    return bool(_OPINION.match(said))


def is_remark(said: str) -> bool:
    """Advice, instructions and small talk."""
    return bool(_REMARK.match(said))
