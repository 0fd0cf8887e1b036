"""Tell a name that an answer recommends from one that it declines or merely repeats.

Only known wordings excuse a name, so an unusual sentence errs towards failing the answer.
"""

import re

from grounding.audit.mentions import Stance

_WINDOW = 120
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
    r"|(?:^|[,:-]\s|please\s|should\s|would\s|['’]d\s)avoid|\bno\sneed\s(?:for|to\suse)|\badvise\sagainst"
    r"|\binstead\sof|\brather\sthan|\bin\splace\sof|\bunlike"
    r"|(?<!\bno\s)\b(?:alternatives?|replacements?|substitutes?)\s(?:to|for)|\breplaces|\baway\sfrom"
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
    r"|\b(?:try|recommend\w*|suggest\w*|consider|choose|pick|install|download|get|buy|prefer|such\sas|no\s\w+\s(?:to|for))"
    r"|\b(?:go|going|stick|sticking|stay|start|continue|(?:pair|combine|do)\s\w+)\swith|\b(?:go|opt|sign\sup)\sfor"
    r"|\b(?:switch\w*|mov\w+|upgrad\w+|turn|stick|migrat\w+)\sto|\b(?:look|rely)\s(?:at|into|on))"
    rf"\s{_DETERMINER}|^\W*(?:yes|sure|absolutely|definitely)\b"
)
_RECOMMENDED_AFTER = _pattern(
    r"\s(?:(?:is|are|remains|would\sbe|will\sbe)\s(?:\w+\s){0,3}"
    r"(?:best|great|good|excellent|ideal|perfect|fine|solid|right|recommended|way)|(?:will|would|can|should)\s)"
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


def stance_at(
    text: str, start: int, end: int, *, echoes: bool, quoted: bool, previous: tuple[int, Stance] | None
) -> Stance:
    """How the name at `start` to `end` is used.

    `echoes` says that the question or a listed record has the name, and `quoted` that a record has the words
    around it too. `previous` is the end and stance of the name before.
    """
    before = _SENTENCE_END.split(_MARKS.sub("", text[max(0, start - _WINDOW) : start]))[-1].lstrip()
    after, *later = _SENTENCE_END.split(_MARKS.sub("", text[end : end + _WINDOW]))
    if _TAKEN_BACK.search(" ".join([after, *later[:1]])):
        return "recommended"
    if _DECLINED_AFTER.match(after) or _DECLINED_BEFORE.search(before):
        return "declined"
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
