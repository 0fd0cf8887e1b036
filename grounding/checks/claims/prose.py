"""Compare a claim with running text. Every word of the claim that says something must be found there."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from grounding.checks.claims.english import IMPLIES, KINDS, PREPOSITIONS, THIRD_PERSON, VERBS
from grounding.checks.claims.quantities import Quantity, holds, quantities_in
from grounding.checks.claims.reading import Point, Reading, verdict_of
from grounding.checks.claims.terms import Term, as_stated, terms_in
from grounding.checks.claims.words import Word, content, key_of, read
from grounding.checks.protocol import Evidence
from grounding.passages import passages
from grounding.rendering import shorten

_MAX_QUOTE = 400
_MAX_SENTENCE = 1_000
_PLACES_PER_WORD = 20
_IMPLIED = {key_of(word): (key_of(implied),) for word, implied in IMPLIES.items()}
_KINDS = frozenset(map(key_of, KINDS))


class Place(NamedTuple):
    word: Word
    quote: Evidence
    has_target: bool
    """Its sentence says what something is turned into."""
    general: bool
    """It is about the item as a whole, not one of the things in a list."""


class Prose:
    """The first `describing` texts are sentences about the item. The rest are its fields."""

    def __init__(self, texts: Sequence[Evidence], names: Sequence[str], describing: int) -> None:
        self.places: dict[str, list[Place]] = defaultdict(list)
        self.terms: list[tuple[Term, Evidence]] = []
        self.counts: dict[str, list[tuple[Quantity, bool, Evidence]]] = defaultdict(list)
        for n, text in enumerate(texts):
            for passage in passages(text.text):
                sentence = text.text[passage.start : passage.end][:_MAX_SENTENCE]
                quote = Evidence(text=shorten(sentence, _MAX_QUOTE), source=text.source)
                subject = next((name for name in names if sentence.startswith(f"{name} ")), "")
                self._add(sentence.removeprefix(subject), quote, describes=n < describing)

    def _add(self, sentence: str, quote: Evidence, *, describes: bool) -> None:
        words = read(sentence)
        has_target = any(word.role == "target" for word in words)
        listing = next((word.start for word in words if word.phrase or word.text == "with"), len(sentence))
        for word in words:
            for key in (word.key, *(() if word.negated else _IMPLIED.get(word.key, ()))):
                if len(places := self.places[key]) < _PLACES_PER_WORD:
                    places.append(Place(word, quote, has_target, word.start < listing or not describes))
        if describes:
            self.terms += [(term, quote) for term in map(as_stated, terms_in(sentence, words)) if term]
        for quantity in quantities_in(sentence):
            after, before = _neighbours(quantity, words)
            # "Studio 2015" is a name, which no other number contradicts.
            counts = not (before and before[0].text[0].isupper() and before[0].end + 1 == quantity.start)
            for word in (*after, *before):
                self.counts[word.key].append((quantity, counts and not word.negated, quote))

    def has(self, key: str) -> bool:
        return key in self.places


def _neighbours(quantity: Quantity, words: list[Word]) -> tuple[list[Word], list[Word]]:
    """The words that a number counts, and the one before it."""
    after: list[Word] = []
    end = quantity.end
    for word in (word for word in words if word.start >= quantity.end):
        if word.text in PREPOSITIONS | {"and", "or"} or len(after) == 3 or word.start > end + 1:
            break
        after, end = after + content([word]), word.end
    return after, [word for word in content(words) if word.end <= quantity.start][-1:]


def compare_counts(reading: Reading, texts: Sequence[Prose]) -> None:
    for claimed in quantities_in(reading.text):
        if not reading.untaken(claimed.start, claimed.end):
            continue
        after, before = _neighbours(claimed, reading.words)
        stated = [
            each for word in after or before for text in texts for each in text.counts.get(word.key, ())
        ]
        negated = reading.within(claimed.start, claimed.end)[0].negated
        outcomes = [
            (holds(claimed, quantity), counts, quote)
            for quantity, counts, quote in stated[:_PLACES_PER_WORD]
            if quantity.dimension == claimed.dimension
        ]
        right = [Point(verdict_of(True, negated=negated), quote) for fits, _, quote in outcomes if fits]
        wrong = [quote for fits, counts, quote in outcomes if fits is False and counts]
        if right:
            reading.points.append(right[0])
        elif wrong and len(wrong) == len(outcomes) and not negated:
            reading.points.append(Point("contradicted", wrong[0], wrong[0].text))
        else:
            reading.points.append(Point("unverifiable"))
        reading.take(claimed.start, claimed.end)


def compare_words(reading: Reading, texts: Sequence[Prose]) -> None:
    """Leaves in the reading the words that the texts do not bear out."""
    found = {
        word: [place for text in texts for place in text.places.get(word.key, ()) if _same_role(word, place)]
        for word in reading.left
    }
    if any(not places and any(text.has(word.key) for text in texts) for word, places in found.items()):
        reading.points.append(
            Point("unverifiable")
        )  # The word is there in another role, which fools verifiers.
    for first, second in pairwise(reading.left):
        if found[first] and found[second] and not _belong_together(first, second, found):
            found[second] = []
    if any(places for word, places in found.items()):
        found = {
            word: places for word, places in found.items() if places or word.key not in _KINDS or word.negated
        }
    reading.left = [word for word, places in found.items() if not places]
    asserted = [places for word, places in found.items() if places and not word.negated]
    denied = [places for word, places in found.items() if word.negated]
    affirmed = [[place for place in places if not place.word.negated] for places in asserted]
    if refuted := [places[0] for places, plain in zip(asserted, affirmed, strict=True) if not plain]:
        reading.points.append(Point("contradicted", refuted[0].quote, refuted[0].quote.text))
    else:
        reading.points += [Point("supported", quote) for quote in _fewest_quotes(affirmed)]
    if denied and all(denied):
        reading.points.append(_denial(denied))


def _denial(denied: list[list[Place]]) -> Point:
    """The texts hold every word of what the claim denies. Do they deny it too?"""
    denials = [[place for place in places if place.word.negated] for places in denied]
    if not any(denials):
        quote = _fewest_quotes(denied)[0]
        return Point("contradicted", quote, quote.text)
    agrees = all(denials) or any(
        len(some) == len(places) for some, places in zip(denials, denied, strict=True)
    )
    return Point("supported" if agrees else "unverifiable", _fewest_quotes([d for d in denials if d])[0])


def _same_role(word: Word, place: Place) -> bool:
    """ "Turns A into B" is not "turns B into A", and "for Go" is not "written in Go"."""
    if "language" in (word.role, place.word.role):
        return word.role == place.word.role or (place.quote.text.casefold().startswith("language"))
    if word.role == "target" and place.has_target:
        return place.word.role == "target"
    return not (word.role and place.word.role) or word.role == place.word.role


def _belong_together(first: Word, second: Word, found: dict[Word, list[Place]]) -> bool:
    """A "3D viewer" and a "fast router" do not make a "3D router"."""
    if (
        second.start > first.end + 1
        or first.text.casefold() in THIRD_PERSON
        or first.text.casefold() in VERBS
    ):
        return True
    return any(
        one.general or other.general or (one.quote is other.quote and one.word.phrase == other.word.phrase)
        for one in found[first]
        for other in found[second]
    )


def _fewest_quotes(found: list[list[Place]]) -> list[Evidence]:
    """Sentences that between them hold each word."""
    wanted = [dict.fromkeys(place.quote for place in places) for places in found]
    quotes = []
    while wanted:
        quotes.append(max(wanted[0], key=lambda quote: sum(quote in each for each in wanted)))
        wanted = [each for each in wanted if quotes[-1] not in each]
    return quotes
