"""Read the shape of a question: its separate needs, and the items that it wants to get away from."""

import re

from ..items import Item
from ..names import NameIndex
from .lexical import keywords

_MOST_NEEDS = 6
_NEED_BOUNDARY = re.compile(
    r"(?<=[.?!;])\s+|\n|[。；？]|,?\s(?:and\s(?:also|then)|as\swell\sas|plus|along\swith|then)\s"
    r"|,\sand\s|\sand\s(?=(?:an?|one|some|something|another|I|we|can|could)\s)",
    re.IGNORECASE,
)
_LIST_BOUNDARY = re.compile(r",\s|\sand\s")
_AWAY_BEFORE = re.compile(
    r"\b(?:(?:alternatives?|replacements?|substitutes?|successors?|equivalents?|competitors?)\s(?:to|for|of)"
    r"|instead\sof|in\splace\sof|(?:other|rather|\w+er)\sthan|besides|except(?:\sfor)?|apart\sfrom|similar\sto"
    r"|replac(?:e|es|ing)|(?:away|switch\w*|mov\w+|migrat\w+)\s(?:from|off)|(?:but|and|is|,)\snot|isn['’]t"
    r"|(?:something|anything|tool|app|program|software|one)s?\slike"
    r"|(?:can['’]?t|cannot|don['’]t\swant\sto|do\snot\swant\sto)\s(?:use|afford))\s(?:the\s|our\s|my\s|using\s)?[\"“'`*]*$",
    re.IGNORECASE,
)
_AWAY_AFTER = re.compile(r"[\s-](?:alternative|replacement|substitute|equivalent|clone)s?\b", re.IGNORECASE)
_JOINED = re.compile(r"\s*(?:,|/|,?\s*(?:and|or|nor))\s*")
_LOOK_BACK = 60


def split_needs(question: str) -> list[str]:
    """The clauses that may each ask for something else; none for a question of one clause."""
    clauses = _NEED_BOUNDARY.split(question)
    if len(clauses) == 1:
        clauses = _LIST_BOUNDARY.split(question)
    needs = [clause.strip() for clause in clauses if len(keywords(clause)) >= 2]
    return needs[:_MOST_NEEDS] if len(needs) > 1 else []


def unwanted_items(question: str, names: NameIndex) -> list[Item]:
    """The items that the question asks for an alternative to."""
    unwanted: list[Item] = []
    last_end = None
    for start, end, item in names.scan(question):
        continues = last_end is not None and _JOINED.fullmatch(question, last_end, start)
        before = question[max(0, start - _LOOK_BACK) : start]
        if continues or _AWAY_BEFORE.search(before) or _AWAY_AFTER.match(question, end):
            unwanted.append(item)
            last_end = end
    return unwanted
