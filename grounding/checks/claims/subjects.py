"""Find the subjects of a sentence, and what its pronouns stand for."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from grounding.checks.claims.clauses import FINITE, PLURAL
from grounding.checks.claims.english import PREPOSITIONS, THIRD_PERSON
from grounding.checks.claims.page import NAME, Page, Topic
from grounding.checks.claims.records import records_of
from grounding.checks.claims.words import key_of, keys_of

UNSURE = frozenset(["if", "whether", "unless", "when", "until", "assuming", "suppose"])
CONTRAST = frozenset(["unlike", "than", "over", "of", "like", "not", "replace", "from"])
VERB_NEXT = re.compile(rf"['’](?:s|re)\b|\s*+{FINITE}")

_NAMES = rf"{NAME}++(?:\s*+(?:,\s*+(?:(?:and|n?or)\s++)?|(?:and|n?or|&)\s++|/\s*+){NAME}++)*+"
_KIND = r"(?:tool|software|program|package|app|application|product|suite|library|item|option|one)"
_NOT_IN_NOUN = rf"(?:{'|'.join(sorted(PREPOSITIONS))}|and|or|that|which|it|this|the|you)\b"
_NOUN = rf"(?:(?!{FINITE}|{_NOT_IN_NOUN})[\w-]{{1,30}}+\ ){{0,3}}?(?!{FINITE})[a-z]{{3,30}}+"
_SUBJECT = re.compile(
    rf"""(?:\b(?:both|neither)\s{{1,9}})?(?P<names>{_NAMES})(?P<owner>['’]s?(?!\w))?
    |\b(?:(?P<its>its|their)|the\ (?P<which>former|latter)(?:\ {_KIND})?
      |(?P<many>they|these(?:\ {_KIND}s)?
        |(?:both|neither|all|each)(?:\ of\ (?:them|these))?(?:\ (?:two|three|{_KIND}s?))?)
      |it|(?:this|the)\ {_KIND}(?![\w-])(?!\ [a-z]++\ {FINITE})
      |(?:this|the)\ (?P<noun>{_NOUN})(?=\s++{FINITE})
      |this)\b(?!-)""",
    re.IGNORECASE | re.VERBOSE,
)
_PLURAL_NEXT = re.compile(rf"\s*+{PLURAL}")
_NOUN_AND_VERB_NEXT = re.compile(rf"(?:\s[\w-]{{1,30}}+){{1,3}}\s{FINITE}")
_GLOSS_NEXT = re.compile(r"\s*+(?:,\s*+(?:which|an?|the)\b|which\b|[(:—]|[–-]\s)")
_CLAUSE_OPENS = re.compile(
    r"(?:[,;:(—]|\b(?:and|but|while|whereas|because|since|as|although|though|so|yet))\s*+$", re.IGNORECASE
)
_LAST_WORD = re.compile(r"\b([a-z]++)\s*+(?:the\s++)?$", re.IGNORECASE)
_EMPTY_IT = re.compile(
    r"(?:['’]s|\s(?:is|may be|might be|would be|can be))\s(?:\w+\s)?(?:important|worth|possible|best|necessary"
    r"|hard|difficult|essential|advisable|recommended|likely|true|a good idea)\s(?:to|that|\w+ing)\b"
    r"|\s(?:depends|seems|sounds)\b"
)
_DOUBTED = re.compile(
    r"\bnot (?:true|sure|certain)|n['’]t (?:think|know|believe|confirm)|\bdoubt|\bmyth", re.I
)
_TAKE_OBJECTS = PREPOSITIONS | THIRD_PERSON
_LEAD_INS = (PREPOSITIONS | CONTRAST | {"besides", "alongside"}) - {"as"}
_BARE_COMMA = re.compile(rf",\s*+(?={NAME})")
_LOOK_BACK = 40
Form = Literal["subject", "owner", "neither", "object", "unsure"]


class Anchor(NamedTuple):
    topic: Topic
    """Empty when a pronoun could mean several things."""
    start: int
    end: int
    """What is said of the topic starts here."""
    form: Form = "subject"
    """An `object` is the B of "A reads B, which is old". Nothing is asserted of an `unsure` one."""
    epithet: tuple[int, int] | None = None
    """The "cordless kettle" of "This cordless kettle is grey"."""


class Subjects:
    """Remembers from one sentence to the next what "it" and "the latter" would mean."""

    def __init__(self, page: Page, topic: Topic = ()) -> None:
        self._page = page
        self.topic = self.group = topic

    def turn_to(self, topic: Topic) -> None:
        self.topic = self.group = topic

    def find(self, start: int, end: int, owner: Topic) -> list[Anchor]:
        earlier = self.group
        self.topic = self.topic or owner
        anchors = list(self._anchors(start, end, owner))
        listed = tuple(filter(None, self._page.named(start, end)))
        subjects = [anchor.topic for anchor in anchors if anchor.topic]
        if subjects:
            self.topic = subjects[-1]
        elif not anchors:
            self.topic = owner or self._put_forward(start, end)
        if len(listed) > 1 or any(len(subject) > 1 for subject in subjects):
            self.group = max((*subjects, listed), key=len)
        elif listed and listed[0] not in earlier:
            self.group = (*earlier[-1:], *listed)
        return anchors

    def _anchors(self, start: int, end: int, owner: Topic) -> Iterator[Anchor]:
        first = True
        for match in _SUBJECT.finditer(self._page.masked, start, end):
            before = self._page.masked[max(start, match.start() - _LOOK_BACK) : match.start()]
            if match["names"] and (subject := _after_lead_in(match, before)):
                before, match = f"{before}{match.string[match.start() : subject.start()]}", subject
            if match["noun"] and not self._is_the_topic(match):
                continue
            anchor = (
                self._name(match, before, owner, first) if match["names"] else self._pronoun(match, before)
            )
            if not anchor:
                continue
            if _last_word(before) in UNSURE or _DOUBTED.search(before):
                anchor = anchor._replace(form="unsure")
            elif match[0].casefold().startswith("neither"):
                anchor = anchor._replace(form="neither")
            self.topic, first = anchor.topic or self.topic, False
            self.group = anchor.topic if len(anchor.topic) > 1 else self.group
            yield anchor

    def _name(self, match: re.Match[str], before: str, owner: Topic, first: bool) -> Anchor | None:
        named = self._page.named(*match.span())
        listed, word = any(named), _last_word(before)
        verb = _follows(match, VERB_NEXT) or (len(named) > 1 and _follows(match, _PLURAL_NEXT))
        gloss = _follows(match, _GLOSS_NEXT)
        if before.casefold().strip() in ("", "the"):
            is_subject = bool(verb or (listed and (owner in ((), named) or gloss)))
        else:
            is_subject = bool(verb and word not in _TAKE_OBJECTS and (listed or _CLAUSE_OPENS.search(before)))
        if is_subject:
            return Anchor(named, *match.span(), "owner" if match["owner"] else "subject")
        if listed and gloss and ("which" in gloss or (first and not owner)):
            return Anchor(named[-1:], *match.span(), "object")
        if listed and first and not owner and word not in CONTRAST:
            self.turn_to(named)
        return None

    def _pronoun(self, match: re.Match[str], before: str) -> Anchor | None:
        said = match[0].casefold()
        opens = not before.strip()
        opens_clause = opens or _CLAUSE_OPENS.search(before) or _last_word(before) in UNSURE
        if match["its"]:
            verb = _follows(match, _NOUN_AND_VERB_NEXT)
        else:
            verb = _follows(match, VERB_NEXT) or (match["many"] and _follows(match, _PLURAL_NEXT))
        if not ((verb and opens_clause) or (opens and said in ("it", "its", "they", "their"))):
            return None
        if match["which"]:
            at = 0 if match["which"].casefold() == "former" else -1
            meant: Topic = (self.group[at],) if len(self.group) > 1 else ()
        elif match["many"] or said == "their":
            meant = self.group if len(self.group) > 1 else ()
        else:
            meant = self.topic if len(self.topic) == 1 else () if self.topic else (None,)
        form: Form = "owner" if match["its"] else "unsure" if _follows(match, _EMPTY_IT) else "subject"
        return Anchor(
            meant, *match.span(), form, match.span("noun") if " " in (match["noun"] or "") else None
        )

    def _is_the_topic(self, match: re.Match[str]) -> bool:
        """Whether "this kettle" or "the kettle" is the item last spoken of, by what its record calls it."""
        if len(self.topic) != 1 or not (item := self.topic[0]):
            return False
        noun = match["noun"].rpartition(" ")[2]
        if match[0].casefold().startswith("this"):
            known = records_of(self._page.inventory).of(item).prose.has(key_of(noun))
            return known or bool(re.fullmatch(rf"{_KIND}|platform|service|model|device", noun))
        return noun == match["noun"] and keys_of(item.category or "")[-1:] == (key_of(noun),)

    def _put_forward(self, start: int, end: int) -> Topic:
        """In "Use A instead of B with Python", A."""
        found: Topic = ()
        for name in self._page.mentions(start, end):
            word = _last_word(self._page.masked[max(start, name.start - _LOOK_BACK) : name.start])
            new = name.item not in found and len(found) < 2
            if new and word not in CONTRAST and (name.item or not found or word in ("or", "and")):
                found += (name.item,)
        return found


def _after_lead_in(match: re.Match[str], before: str) -> re.Match[str] | None:
    """In "Unlike A, B is free", the comma does not join two subjects."""
    comma = _BARE_COMMA.search(match.string, *match.span())
    has_verb = _follows(match, VERB_NEXT) or _follows(match, _PLURAL_NEXT)
    if comma and has_verb and _last_word(before) in _LEAD_INS:
        return _SUBJECT.match(match.string, comma.end(), match.endpos)
    return None


def _follows(match: re.Match[str], pattern: re.Pattern[str]) -> str:
    found = pattern.match(match.string, match.end(), match.endpos)
    return found[0] if found else ""


def _last_word(text: str) -> str:
    found = _LAST_WORD.search(text)
    return found[1].casefold() if found else ""
