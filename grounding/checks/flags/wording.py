"""Turns of phrase that betray confusion, a guess or a made-up schedule."""

import re
from collections.abc import Collection, Iterator

from grounding.checks.flags.kinds import Hit, Severity
from grounding.checks.flags.numbers import NUMBER
from grounding.checks.flags.reading import Reading, phrases

_LOST = phrases("""
    wait[,.!…—-]{1,3} ?(?:no|what|actually|that's (?:not|wrong)|I(?:'m| am| was)|let me)
    (?:no|actually|but|oh),? wait(?=[,.!…—])
    (?:scratch|strike|disregard) that(?=[,.!;:—])
    (?:ignore|forget|disregard) (?:what|everything) I (?:just )?(?:said|wrote)
    let me (?:start (?:over|again)|try (?:that )?again|re-?(?:calculate|consider|think|do))
    I(?:'m| am)(?: getting| a bit| a little| so)? (?:confused|lost)(?=[,.!;]| about| by| here)
    I(?: have|'ve| seem to have)? lost track
    I(?:'m| am| keep) (?:going (?:a?round )?in circles|contradicting myself)
    I (?:made a mistake (?:above|earlier|there|in my)|misspoke|mixed (?:\\w+ ){0,2}up|was wrong)
""")
_UNSURE = phrases("""
    hm{2,4}|oops|on second thoughts?|hold on(?=[,.!])|or (?:was|is) it(?: \\w+){0,2}(?=\\?)
    I(?:'m| am) not (?:quite |really )?sure what you(?:'re| are)? (?:asking|mean|want)
    I (?:don't|do not) (?:quite |really )?understand (?:what|whether|the question|your question)
    (?:that|this) (?:doesn't|does not) (?:make sense|add up|seem right)
""")
_CHECKED = "(?:check|verif|test|confirm|tr[iy]|validat)(?:y|ed|ied)?"
_UNCHECKED = phrases(f"""
    I (?:haven't|have not|didn't|did not|never) (?:actually |yet |really )?(?:{_CHECKED}|run|ran)
    no need to (?:check|verify|test|confirm)
    I skipped (?:the|that|this) (?:checks?|tests?)
""")
_GUESSED = phrases("""
    probably(?! (?:recommend|suggest|want|go with))|(?<!the )most likely(?! to)
    presumably|chances are|my (?:best )?guess|I(?:'d| would)? (?:guess|assume|presume|suppose|suspect)
    I(?:'m| am) (?:assuming|guessing|(?:pretty|fairly) sure)
    (?:as far as I|if I) (?:remember|recall|know)|IIRC|AFAIK
    (?:should|ought to) (?:be (?:fine|ok|okay|compatible|safe|good|correct|supported|available)|(?:just )?work)
    (?:should|ought to) (?:already |still )?be (?:there|free(?! (?:of|from|to))|in stock|on the (?:\\w+ )?list)
    (?:should|ought to) (?:already|still) (?:be|have|work)
""")
_HEDGED = phrases("""
    I (?:think|believe)(?! (?:of|in|about)\\b)
    (?:should|ought to) (?:be (?:enough|sufficient)|do the trick|suffice)
""")
# A guess that comes with a way to check it does not stand in for the check.
_SAYS_TO_CHECK = phrases(r"(?:but|so|please) (?:\w+ ){0,3}(?:check|verify|confirm|test)")

_AMOUNT = rf"(?:{NUMBER}(?:\.\d)?(?: ?(?:-|–|to) ?{NUMBER})?|an?|half an?|a few|a couple of|several)"
_DURATION = (
    rf"{_AMOUNT}[ -](?:working |business )?(?:min(?:ute)?|hour|hr|day|week|fortnight|month|sprint|year)s?"
)
_ROUGHLY = r"(?:(?:about|around|roughly|approximately|only|just|up to|at least|under) |~ ?)?"
_SCHEDULED = phrases(rf"""
    (?:(?:will|should|would|may|might|could|'ll) (?:take|need)|takes|allow|budget|within) {_ROUGHLY}{_DURATION}
    (?:done|ready|finished|completed?|ship|deliver) in {_ROUGHLY}{_DURATION}
    (?:ETA|estimated?|effort|timeline|duration)\b[^.\n\d]{{0,40}}?{_DURATION}
    (?<=\(){_ROUGHLY}{_DURATION}(?=\))
    (?:week|day|month|sprint)s? \d{{1,2}}(?:[-–]\d{{1,2}})?(?=\**[:)])
    by (?:next (?:week|month)|tomorrow|(?:mon|tues|wednes|thurs|fri)day|the end of (?:the )?(?:day|week|month))
    (?:(?:by|in) |(?<=\())Q[1-4](?: 20\d\d)?
""")

_RULES: tuple[tuple[str, re.Pattern[str], Severity, str], ...] = (
    ("confusion", _LOST, "high", "shows that the answer lost its way."),
    ("confusion", _UNSURE, "medium", "shows that the answer is unsure of itself."),
    ("assumption", _UNCHECKED, "medium", "says that a check was not made."),
    ("assumption", _GUESSED, "medium", "is a guess in place of a check."),
    ("assumption", _HEDGED, "low", "is a belief in place of a check."),
    ("schedule", _SCHEDULED, "high", "is a schedule or a time estimate."),
)


def telling_phrases(reading: Reading, kinds: Collection[str]) -> Iterator[Hit]:
    rules = [rule for rule in _RULES if rule[0] in kinds]
    for sentence in reading.sentences:
        for kind, pattern, severity, problem in rules:
            matches = list(pattern.finditer(reading.words, sentence.start, sentence.end))
            if matches and not (kind == "assumption" and _is_open(sentence.words)):
                yield from (Hit(kind, *match.span(), severity, problem) for match in matches)


def _is_open(sentence: str) -> bool:
    return sentence.endswith("?") or bool(_SAYS_TO_CHECK.search(sentence))
