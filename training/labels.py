"""Read answers whose tools are marked ⟦like this⟧ and whose other proper names are marked ⟪like this⟫."""

import json
import re
from pathlib import Path

import numpy as np

from grounding.detect.features import Features, extract
from grounding.detect.jsontext import readable
from grounding.detect.network import BEGINS, CONTINUES, OTHER_NAME, OUTSIDE
from grounding.detect.tokens import tokenise

CORPUS = Path(__file__).parent / "corpus"
TOOL = re.compile(r"⟦([^⟦⟧⟪⟫\n]+)⟧")
OTHER = re.compile(r"⟪([^⟦⟧⟪⟫\n]+)⟫")
_LABEL = re.compile(f"{TOOL.pattern}|{OTHER.pattern}")


def read_answers(path: Path) -> dict[str, str]:
    """The marked answers of one file, by id."""
    parts = re.split(r"^=== (\S+).*\n(?:Q:.*\n)?", path.read_text("utf-8"), flags=re.MULTILINE)
    return {name: answer.strip() for name, answer in zip(parts[1::2], parts[2::2], strict=True)}


def read_corpus() -> dict[str, str]:
    return {name: text for path in sorted(CORPUS.glob("*.txt")) for name, text in read_answers(path).items()}


def read_somesci(data: Path) -> list[str]:
    """The paragraphs of SoMeSci's training split that name software, marked like the corpus."""
    paragraphs = []
    for line in (data / "somesci/mentions.jsonl").read_bytes().splitlines():
        row = json.loads(line)
        if row["split"] == "train" and row["mentions"]:
            text, limit = row["text"], len(row["text"])
            for mention in sorted(row["mentions"], key=lambda mention: -mention["start"]):
                start, end = mention["start"], mention["end"]
                left, right = "⟪⟫" if mention["type"] == "OperatingSystem" else "⟦⟧"
                if end <= limit:
                    text, limit = f"{text[:start]}{left}{text[start:end]}{right}{text[end:]}", start
            paragraphs.append(text)
    return paragraphs


def unmarked(marked: str) -> str:
    return _LABEL.sub(lambda label: label[0][1:-1], marked)


def as_record(name: str, marked: str) -> dict[str, object]:
    """The form that grounding.detect.scoring reads."""
    return {
        "id": name,
        "text": unmarked(marked),
        "tools": list(dict.fromkeys(TOOL.findall(marked))),
        "neutral": list(dict.fromkeys(OTHER.findall(marked))),
    }


def as_example(marked: str) -> tuple[Features, np.ndarray]:
    """The features and the tag of each token."""
    view = readable(unmarked(marked))
    tags = np.full(len(marked) + 1, OUTSIDE)
    for before, label in enumerate(_LABEL.finditer(marked)):
        start, end = label.start() - 2 * before, label.end() - 2 * before - 2
        tags[start:end] = CONTINUES if label[1] else OTHER_NAME
        tags[start] = BEGINS if label[1] else OTHER_NAME
    tokens = list(tokenise(view))
    starts = [token.start for token in tokens]
    if len(view.text) < len(unmarked(marked)):
        starts = [view.span(start, start)[0] for start in starts]
    return extract(tokens), tags[starts]
