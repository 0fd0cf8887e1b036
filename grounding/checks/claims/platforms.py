"""Claims on where an item runs."""

import re

from grounding.checks.claims.english import PREPOSITIONS
from grounding.checks.claims.reading import Point, Reading, verdict_of
from grounding.checks.claims.records import Field, Record
from grounding.checks.claims.words import Word, key_of, read

_KINDS = {"ubuntu debian fedora": "linux", "iphone ipad": "ios"}
_PLATFORMS = {
    key_of(name): key_of(name) for name in ("windows", "macos", "linux", "ios", "android", "web")
} | {key_of(name): key_of(kind) for names, kind in _KINDS.items() for name in names.split()}
_WEB, _PLATFORM, _ONLY = key_of("web"), key_of("platform"), key_of("only")
_DESKTOPS = frozenset(map(key_of, ["windows", "macos", "linux"]))
_SPARE = tuple(
    map(key_of, ["platform", "build", "install", "system", "machine", "computer", "pc", "device", "need"])
)
_SEVERAL = re.compile(
    r"\b(?:(?:cross|multi)[- ]?platform|(?P<all>all (?:three |3 )?(?:major |main )?(?:desktop )?"
    r"(?:platforms|operating systems)))\b",
    re.IGNORECASE,
)
_SYSTEM = r"(?:Windows|macOS|Linux|iOS|Android|\w{0,5}BSD|Unix)"
_EXCLUSIVE = re.compile(rf"\b({_SYSTEM}(?:(?:, |,? and | or |/){_SYSTEM}){{0,5}})[ -]only\b", re.IGNORECASE)
_MAX_DESCRIPTION = 2_000
_RUNS_ON = re.compile(
    r"\b(?:(?:runs?|works?)(?: \w+ly)? (?:on|in|under)|available|platforms?:)", re.IGNORECASE
)


def is_platform(word: str) -> bool:
    return key_of(word) in _PLATFORMS


def compare_platforms(reading: Reading, record: Record) -> None:
    """A record's list of platforms is taken to be complete."""
    field = next(filter(_lists_platforms, record.fields), None) or _exclusive_platforms(record)
    if not field:
        return
    listed = {_PLATFORMS.get(key, key) for entry in field.entries for key in entry if key in _PLATFORMS}
    claimed = [word for word in reading.left if _names_a_platform(word, reading, record, listed)]
    outcomes = [(_runs_on(_PLATFORMS[word.key], listed), word.negated) for word in claimed]
    if several := _SEVERAL.search(reading.text):
        enough = listed >= _DESKTOPS if several["all"] else len(listed) > 1
        outcomes.append(
            (enough or (None if _WEB in listed else False), reading.within(*several.span())[0].negated)
        )
        reading.take(*several.span())
    if not outcomes:
        return
    if claimed and not any(word.negated for word in claimed) and reading.take_keys(_ONLY):
        outcomes.append((len(field.entries) <= len({_PLATFORMS[word.key] for word in claimed}), False))
    reading.take_keys(*(word.key for word in claimed), *_SPARE)
    for runs, negated in outcomes:
        firm = not negated and bool(several or _RUNS_ON.search(reading.text))
        correction = f"{record.item.name} runs on {field.shown}."
        reading.points.append(Point(verdict_of(runs, negated=negated), field.evidence, correction, firm))


def _exclusive_platforms(record: Record) -> Field | None:
    """A description's "Linux and BSD only" is a complete list too."""
    found = _EXCLUSIVE.search(record.item.description[:_MAX_DESCRIPTION])
    if not found or any(word.negated for word in read(record.item.description[: found.end()])[-2:]):
        return None
    names = re.split(r"\s*(?:,|/|\band\b|\bor\b)[\s,]*(?:and\s)?", found[1])
    entries = frozenset((word.key,) for name in names for word in read(name))
    return Field("platforms", frozenset([_PLATFORM]), frozenset(), names, entries, None, (), ", ".join(names))


def _lists_platforms(field: Field) -> bool:
    known = [any(key in _PLATFORMS for key in entry) for entry in field.entries]
    return any(known) and (_PLATFORM in field.keys or (all(known) and key_of("tags") not in field.keys))


def _runs_on(platform: str, listed: set[str]) -> bool | None:
    # What runs in a browser can be used from anywhere.
    return platform in listed or (None if _WEB in listed else False)


def _names_a_platform(word: Word, reading: Reading, record: Record, listed: set[str]) -> bool:
    """Not "opens a window", "builds Android apps" or "writes a web page"."""
    if word.key not in _PLATFORMS or word.text.casefold() == "window":
        return False
    if (
        _PLATFORMS[word.key] not in listed
        and record.prose.has(word.key)
        and not _RUNS_ON.search(reading.text)
    ):
        return False
    following = next((each for each in reading.left if 0 <= each.start - word.end <= 1), None)
    if not following or following.key in (*_SPARE, _ONLY, *_PLATFORMS):
        return True
    before = [each.text.casefold() for each in reading.words if each.start < word.start]
    return before[:1] in (["is"], ["a"], ["an"], []) and PREPOSITIONS.isdisjoint(before)
