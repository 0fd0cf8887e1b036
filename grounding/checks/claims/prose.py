"""Running text, indexed by its words, terms and numbers."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from grounding.checks.claims.english import IMPLIES, NOT_ABSENCES, PREPOSITIONS, THIRD_PERSON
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
_BEFORE_VERB = frozenset(["and", "that", "which", "it", "then", "also"])
_IMPLIED = {key_of(word): tuple(map(key_of, implied.split())) for word, implied in IMPLIES.items()}


class Place(NamedTuple):
    word: Word
    quote: Evidence
    has_target: bool
    """Its sentence says what something is turned into."""
    general: bool
    """It is about the item as a whole, not one of the things in a list."""
    before: Word | None = None
    """The word that runs straight on to it."""
    verbs: frozenset[str] = frozenset()
    """The keys of the verbs whose clause it is in."""


class Prose:
    """The first `describing` texts are sentences about the item. The rest are its fields."""

    def __init__(self, texts: Sequence[Evidence], names: Sequence[str], describing: int) -> None:
        self._names = names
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
        verbs = _verbs_over(words)
        for previous, word in zip([None, *words], words, strict=False):
            lead = previous if previous and word.start <= previous.end + 1 else None
            general = word.start < listing or not describes
            forms = [
                word,
                *(word._replace(key=key) for key in _IMPLIED.get(word.key, ()) if not word.negated),
            ]
            for form in filter(None, (*forms, absence(word), lead and joined(lead, word))):
                if len(places := self.places[form.key]) < _PLACES_PER_WORD:
                    places.append(Place(form, quote, has_target, general, lead, verbs[word]))
        if describes:
            self.terms += [(term, quote) for term in _epithets(sentence, self._names)]
            self.terms += [(term, quote) for term in map(as_stated, terms_in(sentence, words)) if term]
        for quantity in quantities_in(sentence):
            after, before = neighbours(quantity, words)
            # "Studio 2015" is a name, which no other number contradicts.
            counts = not (before and before[0].text[0].isupper() and before[0].end + 1 == quantity.start)
            for word in (*after, *before):
                self.counts[word.key].append((quantity, counts and not word.negated, quote))

    def has(self, key: str) -> bool:
        return key in self.places


def _verbs_over(words: list[Word]) -> dict[Word, frozenset[str]]:
    """In "reads and checks maps, and writes reports", maps are read and checked, but not written."""
    over: dict[Word, frozenset[str]] = {}
    verbs: frozenset[str] = frozenset()
    has_object = False
    for before, word, after in zip([None, *words], words, [*words[1:], None], strict=False):
        opens = not before or before.phrase != word.phrase or before.text.casefold() in _BEFORE_VERB
        # "Plots of loss" and "plots," are nouns.
        goes_on = after and after.phrase == word.phrase and after.text not in PREPOSITIONS
        if word.text.casefold() in THIRD_PERSON and opens and (goes_on or not (before and has_object)):
            meant = frozenset([word.key, *_IMPLIED.get(word.key, ())])
            verbs, has_object = frozenset() if word.light else meant if has_object else verbs | meant, False
        else:
            has_object = has_object or not word.light
        over[word] = verbs
    return over


def absence(word: Word) -> Word | None:
    """ "Cordless" as "no cord"."""
    said = word.text.casefold()
    if len(said) < 7 or not said.endswith("less") or said in NOT_ABSENCES or word.negated:
        return None
    return word._replace(key=key_of(said.removesuffix("less")), negated=True)


def joined(first: Word, second: Word) -> Word | None:
    """ "Data set" and "data-set" as "dataset"."""
    if second.start > first.end + 1 or min(len(first.text), len(second.text)) < 3 or first.light:
        return None
    return second._replace(key=key_of(first.text + second.text)) if first.negated == second.negated else None


def _epithets(sentence: str, names: Sequence[str]) -> list[Term]:
    """As in "part of the open-source Acme project", wherever in the sentence it stands."""
    leads = [sentence[:at].rpartition(" the ")[2] for name in names if (at := sentence.find(f" {name} ")) > 0]
    return [
        term
        for lead in leads
        for term in terms_in(lead, read(lead))
        if (term.start, term.end) == (0, len(lead))
    ]


def neighbours(quantity: Quantity, words: list[Word]) -> tuple[list[Word], list[Word]]:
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
        after, before = neighbours(claimed, reading.words)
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
