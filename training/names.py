"""Invent names, so that the tagger learns what a name looks like and where it stands, not which ones exist."""

import re
from random import Random

from wordfreq import top_n_list

from grounding.detect.words import dictionary, is_neutral, is_plain_word, neutral_names, technical_terms, zipf

_WORDS = [word for word in top_n_list("en", 60_000) if word.isalpha() and word.isascii() and len(word) > 3]
_COMMON = [word for word in _WORDS[300:6000] if len(word) < 8 and not word.endswith(("s", "ed", "ing", "ly"))]
_NOUNS = [
    word
    for word in _WORDS[1500:25_000]
    if word in dictionary() and zipf(word + "s") > 2 and len(word) < 9 and not word.endswith("ing")
]
_RARE = [word for word in _WORDS[9000:] if len(word) < 10 and {word, word.title()}.isdisjoint(dictionary())]
_ENDINGS = "ix,ify,ly,io,ora,ium,ex,o,a,er,able,wise,base,hub,kit,lab,ware,flow,scope,r,on,us"
_KINDS = (
    "Calculator,Calculator,Calculator,Tool,Tools,Toolkit,Toolbox,Planner,Viewer,Analyzer,Designer,Editor,"
    "Manager,Builder,Solver,Simulator,Selector,Estimator,Converter,Checker,Wizard,Explorer,Service,Framework"
)
_MAKERS = sorted(
    name.title() for name in neutral_names() if zipf(name) > 2 and len(name) > 4 and name.isalpha()
)
_EDITIONS = "Pro,Studio,Cloud,Suite,Designer,Express,Lite,Online,One,Plus,Toolkit,Workbench,Enterprise,AI,X"


def coined_word(random: Random) -> str:
    """A lower-case word that English does not have."""
    while True:
        first, second = random.choice(_WORDS), random.choice(_RARE)
        word = random.choice(
            [
                first[: random.randint(2, 4)] + second[-random.randint(3, 4) :],
                first[: random.randint(3, 5)] + random.choice(_ENDINGS.split(",")),
                random.choice(_COMMON) + random.choice(_NOUNS)[: random.randint(3, 6)],
            ]
        )
        if zipf(word) < 1.5:
            return word


def same_shape(word: str, random: Random) -> str:
    """An invented word with the same capitals, digits and signs. A plain word gives another plain word."""

    def replace(run: re.Match[str]) -> str:
        part = run[0]
        if part.isupper():
            return "".join(random.choices("AABCCDDEEFGHIKLMMNOPPRRSSTTUVWX", k=len(part)))
        if is_plain_word(part):
            new = random.choice(_NOUNS if part == word else _COMMON)
        else:
            new = random.choice(_RARE) if zipf(part.lower()) >= 2.5 else coined_word(random)
        return new.capitalize() if part[0].isupper() else new

    for _ in range(20):
        invented = re.sub(r"(?<![.\w])[a-z]+|[A-Z][a-z]+|[A-Z]+(?![a-z])", replace, word)
        if not is_neutral(invented) and invented not in technical_terms():
            break
    return invented


def invented_name(random: Random) -> str:
    coined, plain = coined_word(random).title(), random.choice(_NOUNS).title()
    camel = random.choice(_COMMON).title() + random.choice(_NOUNS).title()
    rare = random.choice(_RARE)
    name = random.choice([coined, coined, coined, camel, camel, plain, plain, rare.title()])
    if random.random() < 0.1:
        digit = random.randint(1, 9)
        name = random.choice(
            [f"{digit}{name}", f"{digit}-{plain}", f"{name}{digit}", name.upper(), f"{name}.io"]
        )
    return f"{name} {random.choice(_EDITIONS.split(','))}" if random.random() < 0.2 else name


def descriptive_name(topic: str, random: Random) -> str:
    """A maker, a topic and a kind of tool, as in Acme Beam Deflection Calculator."""
    maker = random.choice(
        [
            invented_name(random).split()[0],
            coined_word(random).title(),
            same_shape("ABC", random),
            random.choice(_MAKERS),
        ]
    )
    return f"{maker} {topic} {random.choice(_KINDS.split(','))}"


def category(topic: str, random: Random) -> str:
    """The same without a maker, which names no tool: Beam Deflection Calculators."""
    kind = random.choice([*_KINDS.split(","), "Software", "Software", "Tools", "Tools", "Analysis"])
    plural = "s" if kind[-1] in "rltdk" and random.random() < 0.5 else ""
    return f"{random.choice(['', '', '', 'Online ', 'Advanced ', 'Dedicated '])}{topic} {kind}{plural}"
