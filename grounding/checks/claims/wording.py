"""Compare a claim's words with running text. Every word that says something must be found there."""

from collections.abc import Sequence
from itertools import pairwise

from grounding.checks.claims.english import KINDS, OPPOSITES, THIRD_PERSON, VERBS
from grounding.checks.claims.prose import Place, Prose, absence, joined
from grounding.checks.claims.reading import Point, Reading, Verdict
from grounding.checks.claims.words import NEED, Word, key_of
from grounding.checks.protocol import Evidence

_KINDS = frozenset(map(key_of, KINDS))
_DESCRIBING = frozenset(["is", "has", "a", "an", "very"])
_OPPOSITES = {
    key_of(word): frozenset(map(key_of, other.split()))
    for line in OPPOSITES.strip().splitlines()
    for side, other in (line.split("/"), line.split("/")[::-1])
    for word in side.split()
}
Found = dict[Word, list[Place]]


def compare_words(reading: Reading, texts: Sequence[Prose]) -> None:
    """Leaves in the reading the words that the texts do not bear out."""
    found = _find(reading, texts)
    if any(not places and any(text.has(word.key) for text in texts) for word, places in found.items()):
        reading.points.append(
            Point("unverifiable")
        )  # The word is there in another role, which fools verifiers.
    for first, second in pairwise(list(found)):
        if opposite := _opposed(first, second, found):
            # What is made for high speeds may cope with low ones, but what is fast is not slow.
            lead = {word.text.casefold() for word in reading.words if word.start < first.start}
            describes = lead <= _DESCRIBING
            verdict: Verdict = "contradicted" if describes else "unverifiable"
            reading.points.append(Point(verdict, opposite.quote, opposite.quote.text))
            found[first] = [opposite]
        elif _under_another_verb(first, second, found):
            reading.points.append(Point("unverifiable"))
        elif found[first] and found[second] and not _belong_together(first, second, found):
            found[second] = []
    # What the text does without is not needed, whichever verb it uses.
    others = [places for word, places in found.items() if word.key != NEED]
    if others and all(places and all(place.word.negated for place in places) for places in others):
        found = {word: places for word, places in found.items() if word.key != NEED}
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


def _find(reading: Reading, texts: Sequence[Prose]) -> Found:
    # A "Language" column may mean either what it is written in or what it works on.
    labelled = reading.text.partition(":")[0].casefold() in ("language", "languages")

    def places_of(word: Word | None) -> list[Place]:
        places = (place for text in texts for place in text.places.get(word.key, ())) if word else ()
        return [place for place in places if word and (labelled or _same_role(word, place))]

    found: Found = {}
    for word in reading.left:
        lacking = None if places_of(word) else absence(word)
        meant = lacking if lacking and places_of(lacking) else word
        found[meant] = places_of(meant)
    for first, second in pairwise(list(found)):
        if not (found[first] and found[second]) and (places := places_of(joined(first, second))):
            found[first] = found[second] = places
    return found


def _opposed(first: Word, second: Word, found: Found) -> Place | None:
    """Where the text has "low noise" for the claim's "high noise", whatever else it calls high."""
    if first.key not in _OPPOSITES or first.negated or second.start > first.end + 1:
        return None
    described = [
        (place.before.key, place) for place in found[second] if place.before and not place.word.negated
    ]
    # In "high and low noise" or "high-pass and low-pass", both hold.
    both = any(
        place.before and one.quote is place.quote and 0 < place.before.start - one.word.end <= len(" and ")
        for one in found[first]
        for _, place in described
    )
    if both or any(key == first.key for key, _ in described):
        return None
    return next((place for key, place in described if key in _OPPOSITES[first.key]), None)


def _under_another_verb(verb: Word, following: Word, found: Found) -> bool:
    """What "reads maps and writes reports" does not read reports."""
    quotes = {place.quote for place in found[verb] if verb.key in place.verbs}
    return (
        verb.text.casefold() in THIRD_PERSON
        and bool(found[following])
        and all(
            place.quote in quotes and place.verbs and verb.key not in place.verbs
            for place in found[following]
        )
    )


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


def _belong_together(first: Word, second: Word, found: Found) -> bool:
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
