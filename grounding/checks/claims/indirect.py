"""Claims that do not follow their subject."""

import re

from grounding.checks.claims.clauses import FINITE, is_opinion, is_remark, only_terms
from grounding.checks.claims.english import PREPOSITIONS
from grounding.checks.claims.page import NAME, Page
from grounding.checks.claims.subjects import Anchor
from grounding.checks.claims.terms import has_term, terms_in
from grounding.checks.claims.words import read

_DOES_WITH = re.compile(
    rf"you\s(?:can|cannot|have to|must|need to)|(?:with|in)\s++{NAME}++\s*+,|there\s(?:is|are)\b"
    r"|[\w ]{1,40}?\s(?:is|are)(?:\snot|n['’]t)?\s(?:supported|included|available)\s(?:by|in)\s",
    re.IGNORECASE,
)
_EPITHET = re.compile(
    rf"\b[Tt]he ([a-z][a-z, -]{{3,40}}?) ++({NAME}++)(?!['’]|\s*+(?!{FINITE}|for|to|and)[a-z])"
)
_NAMED_LAST = re.compile(r"\s(?:is|are|includes?|would be)\s*+$")
_PART_OF = re.compile(rf"the\s([\w -]{{1,40}}?)\s++of\s++{NAME}++\s++(?={FINITE})", re.IGNORECASE)
_USE_TO = re.compile(rf"(?:you (?:can|could) (?:also )?)?use\s++{NAME}++\s++to\s", re.IGNORECASE)
_OWN_TASK = re.compile(r"\b(?:your?|it|this|that|these|them)\b")
_NEED_FIRST = re.compile(
    rf"""(?:for|if\ you\ (?:need|want)|if\ you(?:['’]re|\ are)(?=\ on\ ))\s([^,{NAME}]{{3,80}}+),\s++
    (?:I(?:['’]d|\ would)?\ )?(?:use|try|choose|pick|recommend|suggest|go\ with)\s++{NAME}++\s*+[.!]?\s*+$""",
    re.IGNORECASE | re.VERBOSE,
)
_COST = re.compile(
    rf"you\scan\s(?:get|use|download|install)\s++{NAME}++\s++for\s(free)\s*+[.!]?\s*+$", re.IGNORECASE
)
_DESCRIBES_FIRST = re.compile(
    rf"""(?:(?P<kind>being|as(?=\ an?\ ))\s
      |(?P<has>(?:with|thanks\ to)\ its)\s|(?P<price>at\ (?:just\ |only\ )?)(?=[$€£\d])
      |(?=(?:weighing|costing|priced|licensed|written\ in|(?:made|developed)\ by)\s))
    (?P<said>(?:[^,{NAME}]|,(?=\d)){{2,120}}+),\s++(?:the\s++)?$""",
    re.IGNORECASE | re.VERBOSE,
)
_OF_A_LIST = re.compile(
    r"""[\s#]*+(?:(?:all\ of\ )?(?:these|they|the\ following)(?:\ [a-z]++)?\ are\ (?:all\ |both\ )?(?P<all>[^:]{3,60}):
      |(?:here\ are\ )?(?:some\ |a\ few\ |two\ |three\ )?(?P<kind>[^:]{3,40}?)\ (?:tools|options|software):?)\s*+""",
    re.IGNORECASE | re.VERBOSE,
)


def said_of_list(lead_in: str) -> str:
    """The price or licence that "These are free:" or "Paid tools" gives to each entry below."""
    found = _OF_A_LIST.fullmatch(lead_in)
    said = (found["all"] or found["kind"]) if found else ""
    # "Free and paid tools" sorts nothing.
    return f"is {said}" if only_terms(said) and len(list(terms_in(said, read(said)))) == 1 else ""


def read_without_subject(page: Page, start: int, end: int) -> None:
    """As in "You can script A in Python", "Use A to draw maps" and "One free option is A"."""
    listed = [name for name in page.mentions(start, end) if name.item]
    if not listed:
        return
    name = listed[0]
    stop = start + len(page.plain[start:end].rstrip(".! \r\n"))
    if use := _USE_TO.match(page.masked, start, end):
        said = page.words(use.end(), stop)
        # No record speaks of the reader's own task.
        page.add(name.item, f"can {said}", start, stop, aside=bool(_OWN_TASK.search(said)))
    elif need := _NEED_FIRST.match(page.masked, start, end):
        page.add(name.item, page.words(*need.span(1)), start, stop, aside=True)
    elif _COST.match(page.masked, start, end):
        page.add(name.item, "is free", start, stop)
    elif part := _PART_OF.match(page.masked, start, end):
        said = f"{page.words(*part.span(1))} {page.words(part.end(), stop)}"
        page.add(name.item, said, start, stop, text=page.words(start, stop))
    elif is_remark(page.words(start, end)):
        return
    elif len(listed) == 1 and _DOES_WITH.match(page.masked, start, end):
        said = f"{page.words(start, name.start)} {page.words(name.end, end)}".rstrip(".! ")
        page.add(name.item, said, start, stop, text=page.words(start, stop))
    elif verb := _NAMED_LAST.search(page.masked, max(start, name.start - 20), name.start):
        page.add(name.item, page.words(start, verb.start()), start, name.end, aside=True)


def read_lead_in(page: Page, start: int, subject: Anchor) -> bool:
    """As in "Being free, A suits students" and "With its 3D viewer, A is a good start"."""
    lead = _DESCRIBES_FIRST.match(page.masked, start, subject.start)
    if lead and subject.form == "subject" and len(subject.topic) == 1 and (item := subject.topic[0]):
        said = ("is " if lead["kind"] else "has " if lead["has"] else "") + page.words(*lead.span("said"))
        # "As a student," and "As an example," do not describe the subject.
        aside = is_opinion(said) or (lead[0].casefold().startswith("as") and not has_term(said))
        page.add(item, said, *lead.span("said"), aside=aside)
        return True
    return False


def read_epithets(page: Page, start: int, end: int) -> None:
    """As in "the free A". Other words there may be opinion, so they count only if contradicted."""
    for epithet in _EPITHET.finditer(page.masked, start, end):
        if epithet[1].rpartition(" ")[2] not in PREPOSITIONS and (item := page.named(*epithet.span(2))[0]):
            is_term = only_terms(epithet[1])
            if is_term or " " not in epithet[1]:
                page.add(item, f"is {epithet[1]}", *epithet.span(1), aside=not is_term)
