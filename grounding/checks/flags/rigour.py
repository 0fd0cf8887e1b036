"""Numbers that look measured and are not: ratings with no scale, percentages with no source."""

import re
from collections.abc import Iterator

from grounding.checks.flags.kinds import Hit
from grounding.checks.flags.numbers import NUMBER
from grounding.checks.flags.reading import Reading, phrases
from grounding.checks.flags.records import Records

_FIGURE = r"(?P<figure>\d{1,3}(?:\.\d{1,3})?)"
_SOURCE = re.compile(
    r"https?://|\[\^?\d{1,3}\]|\bet al\b|\([A-Z][^()\n]{0,40}(?:19|20)\d\d\)|="
    r"|(?i:\b(?:according to|sources?:|as reported|reported by|published|datasheet|benchmarked|measured"
    r"|(?:survey|study|report|poll|research)(?: conducted)? (?:by|from)|in (?:my|our) (?:\w+ )?(?:run|test)s?)(?!\w))"
    r"|\b(?!An?\b|The\b|One\b|This\b)[A-Z][\w’']{1,30} (?:20\d\d )?(?i:survey|study|report|poll|census)\b"
)
_SCALE = phrases(r"on an? (?:\S{1,12} )?scale|scale of|scale:|rubric|where \d{1,3} (?:is|means|=)|criteria")
_RATING_WORD = r"(?:score[sd]?|rating|rated|confidence)"
# A bare number is a rating only if no unit follows: a part has a rating of 25 V.
_NO_UNIT = r"(?=[*_]{0,2}(?:[.,;)](?!\d)|[ \t]*+(?:\n|\Z|\|)| (?:for|on|overall|and|against)\b))"
_BARE_RATING = phrases(
    rf"(?:{_RATING_WORD}[*_]{{0,2}}(?: of| is| at|:)?[*_]{{0,2}}|I(?:'d| would)? rate(?: \S{{1,30}}){{1,3}}?)"
    rf" {_FIGURE}{_NO_UNIT}"
)
_OUT_OF = re.compile(
    rf"(?<![\w/.$]){_FIGURE}(?:/| out of )(?:5|10|100)(?![\w/%]|\.\d| of\b)|[★⭐][★⭐☆\ufe0f]++"
)
_OPINION = phrases(rf"{_RATING_WORD}|rate|stars|overall|I(?:'d| would)? give")
_RATING_FIELD = re.compile(r"(?i)[\W_]*+(?:[a-z]{1,20}[ _])?(?:score|rating|confidence)\W*+")
_JSON_NUMBER = re.compile(rf'"\s*+:\s*+"?{_FIGURE}"?\s*+[,}}]')
_CELL = re.compile(r"\|[ *]*+([^|*]*+)")

_PERCENTAGE = re.compile(rf"(?<![\w.,]){_FIGURE} ?(?:%|per ?cent\b)")
_CLAIM_AFTER = re.compile(
    r" (?:of (?!the (?:total|way|width|height)|your|its|their|a\b)|(?:fast|slow|bett|cheap|few|high|low|quick)er"
    r"|more|less|chance|probability|sure|certain|confiden|accura|reliab|success|satisf|uptime"
    r"|(?:improve|reduc|increase|decrease|saving|boost|gain))"
)
_CLAIM_BEFORE = re.compile(
    r"(?i)\b(?:(?:cut|reduc|improv|increas|boost|sav|speed|lower|decreas)\w* (?:\S+ ){0,5}by|saves?"
    r"|(?:accuracy|confidence|reliability|probability|success rate)\W{0,2}(?: of| is)?)"
    r" (?:up to |about |over |around )?\Z"
)
_PEOPLE_OUT_OF = phrases(
    rf"{NUMBER} (?:out of|in) (?:every )?(?:ten|five|four|10|5|4) (?!stars)[a-z]{{3,20}}s"
)
_NOT_A_REPORT = re.compile(
    r"(?i)\b(?:suppose|assuming|never|for example|for instance|e\.g|aim|goal|target)\b"
    r"|^\W*+(?:if|set|use|keep|add|allow|leave|reduce|increase|lower|derate|allocate|save|choose|make)\b"
)


def ratings(reading: Reading, records: Records) -> Iterator[Hit]:
    if _SCALE.search(reading.words) or _SCALE.search(reading.subject.question):
        return
    bare = [*_rated_cells(reading), *_rated_fields(reading)]
    for at, sentence in enumerate(reading.sentences):
        place = reading.words, sentence.start, sentence.end
        numbers, fractions = list(_BARE_RATING.finditer(*place)), list(_OUT_OF.finditer(*place))
        if not (numbers or fractions) or _SOURCE.search(reading.with_previous(at)):
            continue
        bare += ((*match.span(), match["figure"]) for match in numbers)
        if fractions and (reading.names_in(sentence.start, sentence.end) or _OPINION.search(sentence.words)):
            problem = "is a rating that does not say what earns a point."
            fractions = [match for match in fractions if match["figure"] not in records.ratings]
            yield from (Hit("unscaled_rating", *match.span(), "low", problem) for match in fractions)
    for start, end, figure in bare:
        if figure not in records.ratings:
            yield Hit("unscaled_rating", start, end, "medium", "is a rating with no scale.")


def percentages(reading: Reading, records: Records) -> Iterator[Hit]:
    for at, sentence in enumerate(reading.sentences):
        words = sentence.words
        claims = [
            match
            for match in _PERCENTAGE.finditer(words)
            if _is_statistic(match) and match["figure"] not in records.percentages
        ]
        claims += _PEOPLE_OUT_OF.finditer(words)
        if claims and not _NOT_A_REPORT.search(words) and not _SOURCE.search(reading.with_previous(at)):
            for match in claims:
                start, end = sentence.start + match.start(), sentence.start + match.end()
                yield Hit("unsourced_percentage", start, end, "medium", "is a statistic with no source.")


def _is_statistic(match: re.Match[str]) -> bool:
    """Most percentages in technical advice are settings: a duty cycle, a tolerance, a margin."""
    before = match.string[max(0, match.start() - 80) : match.start()]
    return bool(_CLAIM_AFTER.match(match.string, match.end()) or _CLAIM_BEFORE.search(before))


def _rated_cells(reading: Reading) -> Iterator[tuple[int, int, str]]:
    columns: set[int] | None = None
    for row in reading.sentences:
        if row.kind != "row":
            columns = None
            continue
        cells = list(_CELL.finditer(reading.words, row.start, row.end))
        if columns is None:
            columns = {at for at, cell in enumerate(cells) if _RATING_FIELD.fullmatch(cell[1])}
        for at, cell in enumerate(cells):
            if at in columns and re.fullmatch(_FIGURE, figure := cell[1].rstrip()):
                yield cell.start(1), cell.start(1) + len(figure), figure


def _rated_fields(reading: Reading) -> Iterator[tuple[int, int, str]]:
    for key in reading.strings:
        is_rating = key.key is None and _RATING_FIELD.fullmatch(reading.text, key.start, key.end)
        if is_rating and (value := _JSON_NUMBER.match(reading.text, key.end)):
            yield *value.span("figure"), value["figure"]
