"""An answer that says a thing and its opposite, in nearly the same words."""

import re
from collections.abc import Iterator

from grounding.checks.flags.kinds import Hit, excerpt
from grounding.checks.flags.reading import HIDDEN, WORD, Reading, Sentence, phrases

Statement = tuple[tuple[str, ...], bool]
"""What is said, and whether it is affirmed."""

_CONDITIONAL = phrases("if|when|unless|whether|otherwise|until|either|sometimes|some|before|after|now")
_CLAUSE = re.compile(r"(?:(?!, (?:so|but|and|which|because)\b| because\b)[^;])++")
_OPENER = re.compile(r"(?:\W*+(?:however|but|and|so|also|actually|in fact|note that|that said)\b)*+")
_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not", "never": "not"}
_CONTRACTION = re.compile(r"\b(?:can't|cannot|won't|never)\b|n't\b")
_EMPTY_WORDS = frozenset({"not", "do", "does", "a", "an", "the"})
_OPPOSITES = {
    "paid": "free",
    "proprietary": "open-source",
    "closed-source": "open-source",
    "unavailable": "available",
    "unsupported": "supported",
}
_QUALITY = re.compile(
    rf"(?i)[*_]{{0,2}} is (not )?(?:an? )?(free|open[ -]source|available|supported|{'|'.join(_OPPOSITES)})"
    r"(?: to use| software| tool| product(?: with [^.;]{1,60})?)?(?:[.,;!]|\Z)"
)
_ADVICE = re.compile(
    r"(?i)(?:(I (?:do not|don't) recommend|(?:do not|don't|never) use|avoid)|I recommend|use) \**"
)
_ABSTENTION = re.compile(
    r"(?i)(?:nothing|no (?:tool|item)|none)[\w ]{0,30} fits(?: (?:your|the|this) \w+)?\."
)
_ABSTAINS = ("something fits",)


def contradictions(reading: Reading) -> Iterator[Hit]:
    said: dict[Statement, Sentence] = {}
    for sentence in reading.sentences:
        # Under another heading, such as "On Linux:", the opposite may well hold.
        if sentence.kind == "heading" or sentence.words.endswith(":"):
            said = {}
        elif sentence.kind != "row" and "?" not in sentence.words and not _CONDITIONAL.search(sentence.words):
            statements = [*_clauses(reading, sentence), *_about_names(reading, sentence)]
            opposed = (said.get((what, not affirmed)) for what, affirmed in statements)
            if earlier := next(filter(None, opposed), None):
                problem = f"contradicts {excerpt(reading.text[earlier.start : earlier.end])}."
                yield Hit("contradiction", sentence.start, sentence.end, "high", problem)
            said |= dict.fromkeys(statements, sentence)


def _clauses(reading: Reading, sentence: Sentence) -> Iterator[Statement]:
    for clause in _CLAUSE.finditer(reading.words, sentence.start, sentence.end):
        text = _CONTRACTION.sub(lambda short: _CONTRACTIONS[short[0]], clause[0].casefold().replace("’", "'"))
        words = WORD.findall(_OPENER.sub("", text, count=1))
        kept = [word.removesuffix("s") for word in words if word not in _EMPTY_WORDS]
        if len(kept) >= 3 and HIDDEN not in text:
            yield (reading.topic(clause.end()), *kept), words.count("not") % 2 == 0


def _about_names(reading: Reading, sentence: Sentence) -> Iterator[Statement]:
    if _ABSTENTION.fullmatch(sentence.words):
        yield _ABSTAINS, False
    for name in reading.names_in(sentence.start, sentence.end)[:1]:
        before = reading.words[sentence.start : name.start].replace("’", "'")
        is_subject = _OPENER.fullmatch(before.casefold().rstrip(",* "))
        if is_subject and (quality := _QUALITY.match(reading.words, name.end, sentence.end)):
            word = quality[2].casefold().replace(" ", "-")
            yield (name.key, "is", _OPPOSITES.get(word, word)), bool(quality[1]) == (word in _OPPOSITES)
        elif advice := _ADVICE.fullmatch(before):
            # "Avoid X for large boards" does not take back "Use X".
            if not advice[1] or not WORD.search(reading.words, name.end, sentence.end):
                yield (name.key, "is recommended"), not advice[1]
            if not advice[1] and name.item and "instead" not in sentence.words:
                yield _ABSTAINS, True
