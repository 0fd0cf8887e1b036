"""Turn one sentence into statements."""

import re

from grounding.checks.claims.clauses import clauses, is_opinion, is_remark, only_terms
from grounding.checks.claims.english import PREPOSITIONS, THIRD_PERSON, VERBS
from grounding.checks.claims.indirect import read_epithets, read_lead_in, read_without_subject
from grounding.checks.claims.page import Page, Topic
from grounding.checks.claims.subjects import CONTRAST, UNSURE, VERB_NEXT, Anchor, Subjects

MOST_SUBJECTS = 12

_OPENS = re.compile(r"(?:[\s#>+•\"“\0]|-(?=\s)|\d{1,3}[.)](?=\s))*+")
_SINGULAR = {"are": "is", "have": "has", "do": "does", "were": "was", "aren't": "isn't", "don't": "doesn't"}
_LEAD_INS = PREPOSITIONS | UNSURE | CONTRAST | {"the"}


def read_sentence(
    page: Page, subjects: Subjects, start: int, end: int, owner: Topic = (), *, aside: bool = False
) -> None:
    """`owner` is the item of the list entry, section or cell, which takes what has no subject."""
    opening = _OPENS.match(page.masked, start, end)
    if (start := opening.end() if opening else start) == end:
        return
    earlier = subjects.topic
    anchors = subjects.find(start, end, owner)
    if not subjects.topic and not page.mentions(start, end) and is_remark(page.words(start, end)):
        subjects.topic = earlier
    if page.plain[start:end].rstrip(' \t\r\n\0"”)').endswith("?"):
        return
    described = bool(anchors) and read_lead_in(page, start, anchors[0])
    if owner and not (described or (anchors and _is_lead_in(page.words(start, anchors[0].start)))):
        anchors.insert(0, Anchor(owner, start, start))
    elif not anchors:
        read_without_subject(page, start, end)
    for anchor, following in zip(anchors, [*anchors[1:], None], strict=False):
        stop = end if not following else following.end if following.form == "object" else following.start
        # A pronoun with nothing listed before it is about something else.
        if anchor.form != "unsure" and (anchor.topic or any(subjects.group)):
            _say(page, anchor, stop, aside=aside and anchor.start == anchor.end)
    if not owner:
        read_epithets(page, start, end)


def _say(page: Page, anchor: Anchor, end: int, *, aside: bool) -> None:
    topic = anchor.topic if len(anchor.topic) <= MOST_SUBJECTS else ()
    if anchor.epithet and topic:
        page.add(topic[0], f"is a {page.words(*anchor.epithet)}", *anchor.epithet)
    previous = ""
    for n, (start, stop) in enumerate(clauses(page.plain, anchor.end, end, plural=len(topic) > 1)):
        said = _singular(page.words(start, stop), plural=len(topic) > 1)
        if not said or is_remark(said):
            continue
        if previous.startswith("is ") and not VERB_NEXT.search(said[:80]) and only_terms(previous[:80]):
            said = f"is {said}"
        previous = said
        if anchor.form == "neither":
            said = _denied(said)
        follows_subject = n == 0 and anchor.start < anchor.end and not page.plain[anchor.end : start].strip()
        for item in filter(None, topic) if topic else (None,):
            text = ""
            if item and follows_subject and (anchor.form == "owner" or said[0].islower()):
                text = f"{item.name}'s {said}" if anchor.form == "owner" else f"{item.name} {said}"
            begins = anchor.start if follows_subject else start
            page.add(item, said, begins, stop, text=text, aside=aside or is_opinion(said))


def _is_lead_in(words: str) -> bool:
    """What comes before a subject and claims nothing: "However," or "For small boards,"."""
    first, _, rest = words.casefold().partition(" ")
    return first in _LEAD_INS or (not rest and first.endswith(",") and not only_terms(first))


def _singular(said: str, *, plural: bool) -> str:
    said = re.sub(r"^['’](?:s|re) ", "is ", said)
    if not plural:
        return said
    verb, space, rest = re.sub(r"^(\w+ )?(?:both|all|each) ", r"\1", said).partition(" ")
    third = next((form for form in (f"{verb}s", f"{verb}es") if verb in VERBS and form in THIRD_PERSON), verb)
    return _SINGULAR.get(verb, third) + space + rest


def _denied(said: str) -> str:
    verb, _, rest = said.partition(" ")
    return f"{verb} not {rest}" if verb in ("is", "was", "can", "does") else f"never {said}"
