"""Tell a name that an answer recommends from one that it declines or merely repeats.

Only known wordings excuse a name, so an unusual sentence errs towards failing the answer.
"""

import re
from collections.abc import Iterable, Iterator

from grounding.audit.mentions import Stance

_WINDOW = 120
# This many characters on one side of a name, matching a record, make it a quotation.
_QUOTE = 15
_MARKS = re.compile(r"[*_`\"“”]")
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|\n")
_NOT = r"(?:\snot|n['’]t|\snever|\sno\slonger)"
_DETERMINER = r"(?:(?:the|an?|any|your|their|its|using|existing|current|old|native)\s){0,2}$"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_DECLINED_BEFORE = _pattern(
    rf"(?:\b(?:we|i|catalog\w*|inventory|list)(?:['’](?:m|re)|\s\w+){{0,2}}?(?:{_NOT}|\scannot|\sunable\sto)\s"
    r"(?:(?:currently|able\sto|yet)\s)?"
    r"(?:carry|have|offer|stock|list|include|contain|support|recommend|suggest|provide|sell|approve|allow|use|find)"
    rf"|(?:^|[,:-]\s|please\s|you\s)(?:(?:do|should|must|can|may){_NOT}|can['’]t|cannot|never)\s(?:use|install|buy|need)"
    r"|(?:^|[,:-]\s|please\s|should\s|would\s|['’]d\s)(?:avoid|skip)"
    r"|\bno\sneed\s(?:for|to\suse)|\badvise\sagainst"
    r"|\binstead\sof|\brather\sthan|\bin\splace\sof|\bunlike"
    r"|(?<!\bno\s)(?<!\bno\sbetter\s)(?<!\bno\sreal\s)(?<!\bno\sgood\s)"
    r"\b(?:alternatives?|replacements?|substitutes?)\s(?:to|for)|\breplaces|\baway\sfrom"
    rf")\s{_DETERMINER}"
)
_DECLINED_AFTER = _pattern(
    rf"(?:\s\d[\d.]*)?,?\s\(?(?:which\s|however,\s|unfortunately\s)?(?:(?:is|are|was){_NOT}\s(?:currently\s)?"
    r"(?:(?:available|supported)(?!\s(?:on|for|as|in\s(?!(?:our|the|this)\b)))|listed|approved|allowed|permitted"
    r"|offered|carried|stocked|recommended|an?\s(?:option|approved|listed)|something\s(?:we|i)"
    r"|(?:in|on|part\sof|among|one\sof)\s(?:our|the|this|my|your)\s(?:\w+\s)?"
    r"(?:catalog|inventory|list|database|tools|range))"
    r"|(?:is|are|was|has\sbeen|have\sbeen)\s(?:retired|discontinued|withdrawn|banned|unavailable|unlisted))"
)
# "Use X, not Y", but not "If not Y, then X".
_CONTRASTED = _pattern(r"\b(?:use|try|choose|pick|recommend|go\swith)\s[^,]{1,40}(?:,|\sand|\sbut)\snot\s$")
_NEITHER = _pattern(r"\bneither\s(?:[^,]{1,40}\snor\s)?$")
_IS_OFFERED = _pattern(
    r"(?:\snor\s[^,]{1,40}?)?\s(?:is|are)\s(?:listed|approved|available(?!\s(?:on|for|as)\b)"
    r"|(?:in|on)\s(?:our|the|this)\s(?:catalog|inventory|list))"
)
# The rest of "X, Y and Z are not listed", from X.
_OTHER_SUBJECTS = re.compile(r"(?:(?:,|,? and|,? or)(?: [A-Z][\w.+#-]*){1,3}){1,5}(?= (?:are|have))")
_DECLINED_NEXT = _pattern(
    r"\?\s(?:sorry,\s|no,\s)?(?:we|i)\s(?:do\snot|don['’]t)\s(?:have|carry|offer|list|stock)\s(?:it|that)[.,;]"
)
_PRAISED_AFTER = _pattern(r"\s(?:(?:highly|strongly)\s)?enough\b|\s(?:too\shighly|more\b)")
_TAKE_IT = (
    r"(?<!not\s)(?<!n['’]t\s)\b(?:use|try|recommend|suggest|download|install|get|buy)\s(?:using\s)?it\b"
)
# A capital in between would be another name, which "it" then stands for.
_TAKEN_BACK = re.compile(
    rf"^(?:[^A-Z]|\bI\b|(?<=\s)(?=(?:But|However|Still|Yet|You|Use|Try|It)\b).)*?(?i:{_TAKE_IT}"
    r"|\bit(?:['’]s|\sis|\sremains|\swould\sbe)\s(?:(?!not)\w+\s){0,2}(?:best|great|good|excellent|ideal|worth|perfect))"
)
_RECOMMENDED_BEFORE = _pattern(
    r"(?:(?<!\byou\s)(?<!\balready\s)(?<!\bcurrently\s)\buse|(?<!\byou['’]re\s)(?<!\byou\sare\s)(?<!\balready\s)\busing"
    r"|\b(?:try|recommend\w*|suggest\w*|consider|choose|pick|install|download|get|buy|prefer|such\sas|no\s(?:\w+\s){1,2}(?:to|for))"
    r"|\b(?:go|going|stick|sticking|stay|start|continue|(?:pair|combine|do)\s\w+)\swith|\b(?:go|opt|sign\sup)\sfor"
    r"|\b(?:switch\w*|mov\w+|upgrad\w+|turn|stick|migrat\w+)\sto|\b(?:look|rely)\s(?:at|into|on))"
    rf"\s{_DETERMINER}|^\W*(?:yes|sure|absolutely|definitely)\b"
)
_RECOMMENDED_AFTER = _pattern(
    r"\s(?:(?:is|are|remains|would\sbe|will\sbe)\s(?:\w+\s){0,3}"
    r"(?:best|great|good|excellent|ideal|perfect|fine|solid|right|recommended|way)|(?:will|would|can|should)\s)"
)
_URGED_BEFORE = _pattern(
    r"\b(?:use|using|try|recommend|suggest|consider|install|download|check\sout|look\s(?:at|into)|go\swith|opt\sfor"
    r"|switch\sto|(?:tool|app|program|package|librarie|plugin|software)s?,?\s(?:like|such\sas)"
    r"|(?:option|choice|alternative|pick|bet)\sis)\s(?:the\s)?$"
)
# In "Use Kelvin connections", the name only describes what is urged.
_PHRASE_END = _pattern(
    r"(?!-|\s[a-z])|\s(?:for|to|if|and|or|in|on|with|as|at|which|when|because|since|so|but|instead|first|too|here)\b"
)
_URGED_AFTER = _pattern(
    r"\s(?:is|would\sbe)\s(?:\w+\s){0,3}(?:best|worth|option|choice|alternative|free|excellent|ideal)\b"
)
_IN_PASSING_BEFORE = _pattern(
    r"(?:\b(?:about|from|to|with|for|than|of|by|into|in|on|like|as|regarding|your|between|versus|vs\.?)"
    r"|\b(?:import|export|read|open|support|convert|integrate|extend|complement|mention|query|search|wrap)(?:s|es|ed|ing)?"
    r"|\byou(?:['’]re|['’]ve|\sare|\shave)?\s(?:already\s|currently\s)?(?:use|using|have|run|chosen|chose|named|know))"
    rf"\s{_DETERMINER}"
)
_IN_PASSING_AFTER = _pattern(
    r"-(?:based|compatible|like|style)\b|\s(?:files?|projects?|formats?|users?|models?)\b"
)
_LIST_JOIN = _pattern(r"\s?/\s?|,\s|,?\s(?:or|nor|and)\s")
_NEW_CLAUSE = _pattern(r"\s(?:is|does|has|will|would|can|could|should|may|\w+s)\b(?<!\sfiles)(?<!\smodels)")


def is_urged(before: str, after: str) -> bool:
    """Whether the words on either side of a name tell the reader to take it."""
    return bool((_PHRASE_END.match(after) and _URGED_BEFORE.search(before)) or _URGED_AFTER.match(after))


def stances(
    text: str, spans: Iterable[tuple[int, int]], question: str, records: str, short_forms: set[str]
) -> Iterator[Stance]:
    """How each name is used. `records` is what the inventory says of the items that the text names.

    `short_forms` are words that stand for those items, as "Altium" does beside "Altium Designer".
    """
    records = records.casefold()
    sources = f"{question.casefold()} {records}"
    previous: tuple[int, Stance] | None = None
    for start, end in spans:
        echoes = _holds(sources, text[start:end].casefold())
        name, lead = text[start:end], text[max(0, start - _QUOTE) : start]
        # A quotation often starts after the "Name: " of a list entry.
        around = [lead + name, lead.rpartition(": ")[2] + name], [text[start : end + _QUOTE]]
        sides = [
            echoes and any(len(words) > len(name) + 1 and words.casefold() in records for words in side)
            for side in around
        ]
        stance: Stance = "echo"
        # With the record's words on both sides, even a "such as" before the name is the record's own.
        if not all(sides) or start < _QUOTE:
            short = name in short_forms
            stance = _stance_at(
                text, start, end, echoes=echoes, quoted=any(sides), shortened=short, previous=previous
            )
        previous = end, stance
        yield stance


def _is_declined(before: str, after: str) -> bool:
    others = _OTHER_SUBJECTS.match(after)
    # In "Use X, and Y and Z are not listed", X is no subject.
    subjects_end = others.end() if others and not _RECOMMENDED_BEFORE.search(before) else 0
    return bool(
        _DECLINED_AFTER.match(after, subjects_end)
        or _DECLINED_BEFORE.search(before)
        or (before.endswith("not ") and _CONTRASTED.search(before))
        or (_IS_OFFERED.match(after) and _NEITHER.search(before))
    )


def _holds(text: str, name: str) -> bool:
    return name in text and re.search(rf"(?<!\w){re.escape(name)}(?![\w+#])", text) is not None


def _stance_at(
    text: str,
    start: int,
    end: int,
    *,
    echoes: bool,
    quoted: bool,
    shortened: bool,
    previous: tuple[int, Stance] | None,
) -> Stance:
    """How the name at `start` to `end` is used.

    `echoes` says that the question or a listed record has the name, and `quoted` that a record has the words
    around it too. `previous` is the end and stance of the name before.
    """
    before = _SENTENCE_END.split(_MARKS.sub("", text[max(0, start - _WINDOW) : start]))[-1].lstrip()
    after, *later = _SENTENCE_END.split(_MARKS.sub("", text[end : end + _WINDOW]))
    if _TAKEN_BACK.search(" ".join([after, *later[:1]])) or _PRAISED_AFTER.match(after):
        return "recommended"
    if _is_declined(before, after) or _DECLINED_NEXT.match(text, end):
        return "declined"
    if shortened and not _RECOMMENDED_BEFORE.search(before):
        return "echo"
    if _RECOMMENDED_AFTER.match(after):
        return "recommended"
    if previous and previous[1] != "recommended" and start - previous[0] < _WINDOW:
        join = _MARKS.sub("", text[previous[0] : start])
        # After a bare comma the list must go on, or this is "Instead of X, Y".
        listed = _LIST_JOIN.fullmatch(join) and (join != ", " or _LIST_JOIN.match(after))
        if listed and not _NEW_CLAUSE.match(after) and (echoes or previous[1] == "declined"):
            return previous[1]
    in_passing = echoes and (quoted or _IN_PASSING_BEFORE.search(before) or _IN_PASSING_AFTER.match(after))
    return "echo" if in_passing and not _RECOMMENDED_BEFORE.search(before) else "recommended"
