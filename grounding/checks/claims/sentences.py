"""Find what each part of a sentence is about."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from grounding._inventory import Item
from grounding.checks.claims.clauses import FINITE, PLURAL, clauses, is_opinion, is_remark
from grounding.checks.claims.english import PREPOSITIONS, THIRD_PERSON, VERBS
from grounding.checks.claims.page import NAME, Page, Topic

MOST_SUBJECTS = 12

_NAMES = rf"{NAME}++(?:\s*+(?:,\s*+(?:(?:and|n?or)\s++)?|(?:and|n?or|&)\s++|/\s*+){NAME}++)*+"
_KIND = r"(?:tool|software|program|package|app|application|product|suite|library|item|option|one)"
_SUBJECT = re.compile(
    rf"""(?:\b(?P<lead>both|neither)\s{{1,9}})?(?P<names>{_NAMES})(?P<owner>['’]s?(?!\w))?
    |\b(?:(?P<its>its|their)|the\ (?P<which>former|latter)(?:\ {_KIND})?
      |(?P<many>they|(?:both|neither|all|each)(?:\ of\ (?:them|these))?(?:\ (?:two|three|{_KIND}s?))?|these(?:\ {_KIND}s)?)
      |(?P<one>it|(?:this|the)\ {_KIND}|this))\b(?!-)""",
    re.IGNORECASE | re.VERBOSE,
)
_VERB_NEXT = re.compile(rf"['’](?:s|re)\b|\s*+{FINITE}")
_PLURAL_NEXT = re.compile(rf"\s*+{PLURAL}")
_GLOSS_NEXT = re.compile(r"\s*+(?:,\s*+(?:which|an?|the)\b|which\b|[(:—]|[–-]\s)")
_OPENS = re.compile(r"[\s\d.)#>+•\"“-]*+(?:the\s++)?", re.IGNORECASE)
_CLAUSE_OPENS = re.compile(
    r"(?:[,;:(—]|\b(?:and|but|while|whereas|because|since|as|although|though|so|yet))\s*+$", re.I
)
_LAST_WORD = re.compile(r"([a-z]+)\s*+(?:the\s++)?$", re.IGNORECASE)
_UNSURE = frozenset(["if", "whether", "unless", "when", "until", "assuming", "suppose"])
_CONTRAST = frozenset(["unlike", "than", "over", "of", "like", "not", "replace", "from"])
_DENIED = re.compile(
    r"\b(?:not (?:true|sure|certain)|n['’]t (?:think|know|believe|confirm)|doubt|myth)\b", re.I
)
_EMPTY_IT = re.compile(
    r"(?:['’]s|\s(?:is|may be|might be|would be|can be))\s(?:\w+\s)?(?:important|worth|possible|best|necessary|hard|"
    r"difficult|essential|advisable|recommended|likely|true|a good idea)\s(?:to|that|\w+ing)\b|\s(?:depends|seems|sounds)\b"
)
_DOES_WITH = re.compile(
    rf"you\s(?:can|cannot|have to|must|need to)|(?:with|in)\s++{NAME}++\s*+,|there\s(?:is|are)\b", re.I
)
_NAMED_LAST = re.compile(r"\s(?:is|are|includes?|would be)\s*+$")
_SINGULAR = {"are": "is", "have": "has", "do": "does", "were": "was", "aren't": "isn't", "don't": "doesn't"}
_LOOK_BACK = 40


class Anchor(NamedTuple):
    topic: Topic
    start: int
    end: int
    """What is said of the topic starts here."""
    form: str = "subject"
    """Or `owner`, `neither`, `object`, or `unsure` after "if"."""


class Sentences:
    """Reads sentences in order, remembering what "it" and "the latter" would mean."""

    def __init__(self, page: Page, topic: Topic = ()) -> None:
        self.page = page
        self.topic = topic
        self._group = topic

    def turn_to(self, topic: Topic) -> None:
        self.topic = self._group = topic

    def read(self, start: int, end: int, owner: Topic = (), *, aside: bool = False) -> None:
        """`owner` is the item of the list entry, section or cell, which takes what has no subject."""
        page = self.page
        opening = _OPENS.match(page.masked, start, end)
        first = opening.end() if opening else start
        if first == end:
            return
        anchors = list(self._anchors(first, end, owner))
        if not page.plain[start:end].rstrip(' \t\r\n\0"”)').endswith("?"):
            if owner and not (anchors and _is_lead_in(page.words(first, anchors[0].start))):
                stop = anchors[0].end if anchors and anchors[0].form == "object" else None
                self._say(
                    Anchor(owner, start, start), stop or (anchors[0].start if anchors else end), aside=aside
                )
            elif not anchors:
                self._without_subject(first, end)
            for anchor, following in zip(anchors, [*anchors[1:], None], strict=False):
                stop = (
                    end if not following else following.end if following.form == "object" else following.start
                )
                if not (
                    anchor.form == "unsure"
                    or _DENIED.search(page.plain, max(first, anchor.start - 40), anchor.start)
                ):
                    self._say(anchor, stop)
        self._remember(first, end, anchors, owner)

    def _anchors(self, first: int, end: int, owner: Topic) -> Iterator[Anchor]:
        masked, topic = self.page.masked, self.topic or owner
        group, previous = self._group, first
        for match in _SUBJECT.finditer(
            masked, max(0, first - 4) if masked[first - 4 : first].lower() == "the " else first, end
        ):
            before = masked[max(first, match.start() - _LOOK_BACK) : max(first, match.start())]
            word = found[1].casefold() if (found := _LAST_WORD.search(before)) else ""
            opens = match.start() <= first
            verb = _VERB_NEXT.match(masked, match.end(), end)
            if match["names"]:
                named = self.page.named(*match.span())
                verb = verb or (len(named) > 1 and _PLURAL_NEXT.match(masked, match.end(), end))
                glossed = _GLOSS_NEXT.match(masked, match.end(), end)
                listed = any(named)
                if (opens and (verb or (listed and (not owner or named == owner or glossed)))) or (
                    verb
                    and word not in PREPOSITIONS | THIRD_PERSON
                    and (listed or _CLAUSE_OPENS.search(before))
                ):
                    form = "owner" if match["owner"] else "subject"
                elif glossed and listed and ((previous == first and not owner) or "which" in glossed[0]):
                    form, named = "object", named[-1:]
                else:
                    if listed and previous == first and not owner and word not in _CONTRAST:
                        topic = group = named
                    continue
                topic, group = named, named if len(named) > 1 else group
            else:
                verb = verb or (match["many"] and _PLURAL_NEXT.match(masked, match.end(), end))
                starts_clause = opens or _CLAUSE_OPENS.search(before)
                if match["its"]:
                    if not (
                        opens
                        or (
                            starts_clause
                            and re.match(
                                rf"(?:\s[\w-]+){{1,3}}\s{FINITE}", masked[match.end() : match.end() + 80]
                            )
                        )
                    ):
                        continue
                elif not (
                    (verb and (starts_clause or word in _UNSURE))
                    or (opens and match[0].lower() in ("it", "they"))
                ):
                    continue
                form = (
                    "owner"
                    if match["its"]
                    else "unsure"
                    if _EMPTY_IT.match(masked, match.end(), end)
                    else "subject"
                )
                named = self._meant(match, topic, group)
                topic = named or topic
            if match[0].casefold().startswith("neither"):
                form = "neither"
            previous = match.end()
            yield Anchor(named, match.start(), match.end(), "unsure" if word in _UNSURE else form)

    def _meant(self, pronoun: re.Match[str], topic: Topic, group: Topic) -> Topic:
        if pronoun["which"]:
            return (group[0 if pronoun["which"].lower() == "former" else -1],) if len(group) > 1 else ()
        if pronoun["many"] or pronoun[0].lower() == "their":
            return group if len(group) > 1 else ()
        return topic if len(topic) == 1 else ()

    def _remember(self, first: int, end: int, anchors: list[Anchor], owner: Topic) -> None:
        named = self.page.named(first, end)
        subjects = [anchor.topic for anchor in anchors if anchor.topic]
        if subjects:
            self.topic = subjects[-1]
        elif owner or not named:
            self.topic = owner or (
                self.topic if is_remark(self.page.words(first, min(end, first + 40))) else ()
            )
        else:
            self.topic = self._put_forward(first, end)
        listed = tuple(filter(None, named))
        if len(listed) > 1 or any(len(subject) > 1 for subject in subjects):
            self._group = max((*subjects, listed), key=len)
        elif listed and listed[0] not in self._group:
            self._group = (*self._group[-1:], *listed)

    def _put_forward(self, first: int, end: int) -> Topic:
        """In "Use A instead of B with Python", A."""
        found: list[Item | None] = []
        for mention in self.page.mentions(first, end):
            word = _LAST_WORD.search(self.page.masked[max(first, mention.start - _LOOK_BACK) : mention.start])
            before = word[1].casefold() if word else ""
            if before not in _CONTRAST and (mention.item or not found or before in ("or", "and")):
                found += self.page.named(mention.start, mention.end)
        return tuple(dict.fromkeys(found))

    def _without_subject(self, first: int, end: int) -> None:
        """ "You can script A in Python", and "One free option is A"."""
        page = self.page
        listed = [mention for mention in page.mentions(first, end) if mention.item]
        if not listed or is_remark(page.words(first, end)):
            return
        name, topic = listed[0], tuple(filter(None, page.named(first, end)))
        if len(listed) == 1 and _DOES_WITH.match(page.masked, first, end):
            said = f"{page.words(first, name.start)} {page.words(name.end, end)}".rstrip(".! ")
            text = page.words(first, end).rstrip(".! ")
            page.add(topic[0], said, first, first + len(page.plain[first:end].rstrip()), text=text)
        elif verb := _NAMED_LAST.search(page.masked, max(first, name.start - _LOOK_BACK), name.start):
            page.add(topic[0], page.words(first, verb.start()), first, name.end, aside=True)

    def _say(self, anchor: Anchor, end: int, *, aside: bool = False) -> None:
        page = self.page
        topic = anchor.topic if len(anchor.topic) <= MOST_SUBJECTS else ()
        if not topic and not any(self._group):
            return
        previous = ""
        for n, (start, stop) in enumerate(clauses(page.plain, anchor.end, end, plural=len(topic) > 1)):
            said = _singular(page.words(start, stop), plural=len(topic) > 1)
            if is_remark(said):
                continue
            if previous.startswith("is ") and re.match(r"(?:not )?(?:open|free|paid|closed|propri)", said):
                said = f"is {said}"
            previous = said
            if anchor.form == "neither":
                said = re.sub(
                    r"^(is|was|can|does)\b|^",
                    lambda verb: f"{verb[0]} not " if verb[0] else "never ",
                    said,
                    count=1,
                )
                said = " ".join(said.split())
            whole = n == 0 and anchor.form in ("subject", "owner", "neither") and anchor.start < anchor.end
            for item in filter(None, topic) if topic else (None,):
                text = f"{item.name}'s {said}" if item and n == 0 and anchor.form == "owner" else ""
                if (
                    item
                    and whole
                    and not text
                    and page.plain[anchor.end : start].isspace()
                    and said[0].islower()
                ):
                    text = f"{item.name} {said}"
                page.add(
                    item,
                    said,
                    anchor.start if whole else start,
                    stop,
                    text=text,
                    aside=aside or is_opinion(said),
                )


def _is_lead_in(words: str) -> bool:
    """What comes before a subject and claims nothing: "However," or "For small boards,"."""
    first = words.partition(" ")[0].casefold().rstrip(",")
    return (
        len(words.split()) < 2 and words.endswith(",") and first not in ("free", "paid")
    ) or first in PREPOSITIONS | _UNSURE | _CONTRAST


def _singular(said: str, *, plural: bool) -> str:
    said = re.sub(r"^['’](?:s|re) ", "is ", said)
    if not plural:
        return said
    verb, space, rest = re.sub(r"^(\w+ )?(?:both|all|each) ", r"\1", said).partition(" ")
    third = next((form for form in (f"{verb}s", f"{verb}es") if verb in VERBS and form in THIRD_PERSON), verb)
    return _SINGULAR.get(verb, third) + space + rest
