"""Vary marked answers: other names, other layouts, and short excerpts like the reasons that get checked."""

import json
import re
from collections.abc import Iterator, Sequence
from random import Random

from grounding.detect.jsontext import readable
from grounding.detect.words import is_neutral, technical_terms, zipf

from .labels import OTHER, TOOL
from .names import category, descriptive_name, invented_name, same_shape

SWAPPED_SHARE = 0.3
_SENTENCE_END = re.compile(r"(?<=[a-z)⟧⟫][.!?]) (?=[A-Z⟦⟪])")
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+\.) +\**([^:*\n]{3,50}?)(?::\*\*|\*\*:|:|\** [-–—]) +(.+)")
_TITLE = re.compile(r"(?<=[*\"] |\*\*|# |\. )[A-Z][a-z]{3,}(?: [A-Z][a-z]{3,})?(?=[*:\n])")
_PHRASE = re.compile(
    r"(?:(?<=, )|(?<=\()|(?<= the )|(?<= and )|(?<= for )|(?<= as )|(?<= with )|(?<= or )|(?<= a )|(?<= like ))"
    r"[a-z]{3,}(?: [a-z]{3,}){1,2}(?=[,.)]| (?:and|or|to|for|in|with|is) )"
)
_TERMS = sorted(technical_terms())
_ABBREVIATION = re.compile(r"⟦.*?⟧|⟪.*?⟫|\b[A-Z]{3,5}\b")
_TEXT_KEYS = (
    "reason",
    "answer",
    "text",
    "description",
    "why",
    "notes",
    "summary",
    "details",
    "content",
    "tip",
)
_NAME_KEYS = (
    "name",
    "tool",
    "tool_name",
    "toolName",
    "software",
    "product",
    "app",
    "item",
    "pick",
    "library",
)


def vary(marked: str, known_names: Sequence[str], random: Random) -> str:
    marked = swap_names(marked, known_names, random)
    if random.random() < 0.15 and (topics := _TITLE.findall(marked)):
        for name in random.sample(names := sorted(set(TOOL.findall(marked))), len(names) // 3):
            marked = marked.replace(f"⟦{name}⟧", f"⟦{descriptive_name(random.choice(topics), random)}⟧")
    if random.random() < 0.1:
        for name in sorted(set(TOOL.findall(marked))):
            if " " not in name and random.random() < 0.4:
                marked = marked.replace(
                    f"⟦{name}⟧", f"⟦{random.choice([str.lower, str.lower, str.upper])(name)}⟧"
                )
    if random.random() < 0.3:
        marked = _TITLE.sub(lambda title: _as_category(title[0], random), marked)
    if random.random() < 0.3:
        marked = _PHRASE.sub(lambda phrase: _capitalise(phrase[0], random), marked)
    return _restyle(marked, random) + random.choice(["", "\n"])


def _as_category(title: str, random: Random) -> str:
    term = random.choice(_TERMS)
    return random.choice(
        [title, title, title, category(title, random), category(term, random), f"{term} {title}"]
    )


def _capitalise(phrase: str, random: Random) -> str:
    """Models put ordinary phrases in Title Case, and sometimes add their initials."""
    if random.random() > 0.3 or any(zipf(word) > 5.4 for word in phrase.split()):
        return phrase
    initials = "".join(word[0] for word in phrase.split()).upper()
    return f"{phrase.title()} ({initials})" if random.random() < 0.15 else phrase.title()


def swap_names(marked: str, known_names: Sequence[str], random: Random, share: float = SWAPPED_SHARE) -> str:
    """Replace some names whole, and respell some words of the others wherever a label holds them."""
    names = list(dict.fromkeys(TOOL.findall(marked)))
    # Any abbreviation could stand where a listed one does.
    if random.random() < 0.15:
        terms = {
            t: same_shape(t, random) for t in sorted(set(_ABBREVIATION.findall(marked)) & technical_terms())
        }
        marked = _ABBREVIATION.sub(lambda term: terms.get(term[0], term[0]), marked)
    whole = {
        name: _replacement(name, known_names, random)
        for name in names
        if random.random() < share and not any(name != other and name in other for other in names)
    }
    labelled = names + [name for name in OTHER.findall(marked) if not is_neutral(name)]
    words = dict.fromkeys(word for name in labelled for word in name.split())
    respelled = {
        w: same_shape(w, random) for w in words if zipf(w.lower()) < 3.3 and random.random() < SWAPPED_SHARE
    }

    def respell(name: str) -> str:
        return " ".join(respelled.get(word, word) for word in name.split())

    marked = TOOL.sub(lambda label: f"⟦{whole.get(label[1]) or respell(label[1])}⟧", marked)
    return OTHER.sub(lambda label: f"⟪{respell(label[1])}⟫", marked)


def _replacement(name: str, known_names: Sequence[str], random: Random) -> str:
    if name.islower():
        return same_shape(name, random)
    return invented_name(random) if random.random() < 0.4 else random.choice(known_names)


def _restyle(marked: str, random: Random) -> str:
    if readable(marked).strings:
        return _json_as_list(marked, random) if random.random() < 0.2 else marked
    draw = random.random()
    if draw < 0.2:
        marked = re.sub(r"\*\*|^#+ ", "", marked, flags=re.MULTILINE)
    elif draw < 0.3:
        marked = re.sub(r"(?<![*`\[])(⟦[^⟧]+⟧)(?![*`\]])", r"**\1**", marked.replace("**", ""))
    elif draw < 0.4:
        marked = re.sub(r"^(\s*(?:[-*]|\d+\.) +)([^:*\n]{3,50}):", r"\1**\2**:", marked, flags=re.MULTILINE)
    elif draw < 0.5 and "```" not in marked:
        return _list_as_json(marked, random)
    if random.random() < 0.15:
        marked = re.sub(r"(?<=[⟧*]): (?=\w)", random.choice([" - ", " – ", " — ", "\n"]), marked)
    if random.random() < 0.15:
        marked = re.sub(r"⟧(?: or| and|,) ⟦", random.choice(["⟧/⟦", "⟧ / ⟦", "⟧ & ⟦"]), marked)
    if random.random() < 0.05:
        return json.dumps({random.choice(_TEXT_KEYS): marked}, ensure_ascii=False)
    return marked


def _list_as_json(marked: str, random: Random) -> str:
    name_key, text_key = random.choice(_NAME_KEYS), random.choice(_TEXT_KEYS)
    title_key = random.choice(["title", "step", "category", "topic", "name", "phase"])
    entries: list[object] = []
    for line in filter(str.strip, marked.splitlines()):
        if item := _LIST_ITEM.fullmatch(line):
            entries.append({name_key if "⟦" in item[1] else title_key: item[1], text_key: item[2]})
        else:
            entries.append(line.replace("**", "").lstrip("#-* "))
    return json.dumps({random.choice(["items", "steps", "answer"]): entries}, ensure_ascii=False)


def _json_as_list(marked: str, random: Random) -> str:
    view = readable(marked)
    label = random.choice(["\n- **{}**:", "\n1. {}:", "\n### {}\n", "\n- {} -", "\n\n**{}**\n"])
    values = [view.text[start:end] for start, end, key in view.strings if key is not None]
    return "".join(label.format(value) if len(value) < 35 else f" {value}\n" for value in values) or marked


def sentences(marked: str) -> Iterator[str]:
    """The whole sentences of an answer, outside code and tables."""
    view = readable(marked)
    parts = [view.text[start:end] for start, end, _ in view.strings] or marked.split("```")[::2]
    for line in "\n".join(parts).splitlines():
        item = _LIST_ITEM.fullmatch(line)
        for sentence in _SENTENCE_END.split(item[2] if item else line.lstrip("-* ")):
            if sentence.endswith(".") and sentence.count(" ") > 2 and not sentence[0].isdigit():
                yield sentence.replace("**", "")


def short_answer(sentence: str, known_names: Sequence[str], random: Random) -> str:
    """A sentence alone, in a JSON field, or as the reason for a pick."""
    sentence = swap_names(sentence, known_names, random, share=0.6)
    if random.random() < 0.1:
        sentence = sentence.removesuffix(".")
    draw = random.random()
    if draw < 0.75 or sentence[0] in "{[":
        return random.choice(["", "", "", "\n"]) + sentence + random.choice(["", "", "\n"])
    answer: object = {random.choice(_TEXT_KEYS): sentence}
    if draw < 0.9:
        name = f"⟦{_replacement('', known_names, random)}⟧"
        pick = {random.choice(_NAME_KEYS): name, random.choice(_TEXT_KEYS): sentence}
        answer = random.choice([pick, [pick], {random.choice(["tools", "picks", "recommendations"]): [pick]}])
    return json.dumps(answer, ensure_ascii=False)
