"""Going in circles: a loop of words, a sentence said again, or a reason that restates its claim."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from grounding._inventory import keywords
from grounding.checks.flags.kinds import Hit, Severity
from grounding.checks.flags.listings import number_of
from grounding.checks.flags.reading import HIDDEN, WORD, Reading

_LONGEST_LOOP, _TURNS, _LOOP_WORDS = 20, 4, 8
_SHORTEST_SENTENCE, _NEAR = 6, 3
_OF_ITSELF = re.compile(r"\b(?:I|[Ll]et me)\b")
# Hidden text and a table's bars count as words of their own, so that no loop runs through them.
_TOKEN = re.compile(rf"(\w++)|{HIDDEN}++|\|")
_BECAUSE = re.compile(r"\bbecause\b([^,;]*+)")


def loops(reading: Reading) -> Iterator[Hit]:
    tokens = list(_TOKEN.finditer(reading.words))
    known: dict[str, int] = {}
    ids = np.array(
        [
            known.setdefault(word.casefold(), at) if (word := token[1]) and not word.isdigit() else at
            for at, token in enumerate(tokens)
        ]
    )
    told = np.zeros(len(ids), dtype=bool)
    for period in range(1, min(_LONGEST_LOOP, len(ids) // _TURNS) + 1):
        repeats = (ids[period:] == ids[:-period]) & ~told[period:]
        runs = np.flatnonzero(np.diff(repeats, prepend=False, append=False)).reshape(-1, 2) + period
        long = runs[:, 1] - runs[:, 0] + period >= max(_TURNS * period, _LOOP_WORDS)
        for first, last in runs[long].tolist():
            told[first:last] = True
            yield Hit("circular", tokens[first].start(), tokens[last - 1].end(), "high", "repeats in a loop.")


def repeats(reading: Reading) -> Iterator[Hit]:
    said: dict[tuple[str, ...], list[int]] = defaultdict(list)
    heading = entry = lead_in = ""
    for at, sentence in enumerate(reading.sentences):
        is_numbered = number_of(sentence) is not None
        entry = sentence.words if is_numbered else entry
        if sentence.kind == "heading":
            heading, entry, lead_in = sentence.words, "", ""
        elif sentence.words.endswith(":"):
            lead_in = sentence.words
        elif sentence.kind != "row" and len(WORD.findall(sentence.words)) >= _SHORTEST_SENTENCE:
            # The same words about another item, or in another section, say something new.
            topic = "" if _OF_ITSELF.search(sentence.words) else reading.topic(sentence.end)
            words = WORD.findall(reading.text[sentence.start : sentence.end].casefold())
            places = said[heading, entry, lead_in, topic, *words]
            places.append(at)
            if len(places) > 1:
                yield Hit(
                    "circular", sentence.start, sentence.end, _severity(places), "has been said already."
                )
            elif _begs_the_question(sentence.words.casefold()):
                yield Hit(
                    "circular", sentence.start, sentence.end, "medium", "gives its claim as its reason."
                )


def _severity(places: list[int]) -> Severity:
    """A sentence that comes back once, much later, may be a summary."""
    return "high" if len(places) > 2 else "medium" if places[1] - places[0] <= _NEAR else "low"


def _begs_the_question(sentence: str) -> bool:
    for because in _BECAUSE.finditer(sentence):
        reason = set() if HIDDEN in because[1] else set(keywords(because[1]))
        if reason and reason <= set(keywords(sentence[max(0, because.start() - 120) : because.start()])):
            return True
    return False
