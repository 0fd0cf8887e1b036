"""Replace every tool name that the corpus shares with an evaluation set by an invented one of the same shape.

python -m training.disjoin DATA_FOLDER

Run it after adding to the corpus. It edits the files in place and prints no names.
"""

import argparse
import json
import re
from pathlib import Path
from random import Random

from grounding.detect.words import is_neutral, is_plain_word, zipf

from .labels import CORPUS, TOOL
from .names import same_shape

EVALUATION_SETS = ("cadcom_answers", "chat_answers")


def evaluation_names(data: Path) -> set[str]:
    files = [data / folder / "answers.jsonl" for folder in EVALUATION_SETS]
    rows = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    return {name.lower() for row in rows for name in row["tools"]}


def disjoin(answer: str, taken: set[str], random: Random) -> str:
    """Respell the rarest word of each shared name, throughout one answer."""
    while shared := sorted(name for name in TOOL.findall(answer) if _holds_taken(name, taken)):
        part = _holds_taken(shared[0], taken)
        old = min(
            part.split(), key=lambda word: (not word[0].isalpha(), is_neutral(word), zipf(word.lower()))
        )
        answer = _respell(answer, old, same_shape(old, random))
    return answer


def _holds_taken(name: str, taken: set[str]) -> str:
    """The name, or a distinctive word of it, if an evaluation set has that as a tool."""
    distinctive = [word for word in name.split() if zipf(word.lower()) < 4 and not is_neutral(word)]
    return next((part for part in (name, *distinctive) if part.lower() in taken), "")


def _respell(answer: str, old: str, new: str) -> str:
    word = re.compile(rf"(?<![^\W_]){re.escape(old)}(?![^\W_])", re.IGNORECASE)

    def respell(text: str) -> str:
        return word.sub(lambda found: new.lower() if found[0].islower() else new, text)

    if is_plain_word(old):
        return re.sub(r"⟦.*?⟧|^Q:.*", lambda label: respell(label[0]), answer, flags=re.MULTILINE)
    return respell(answer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the evaluation sets")
    arguments = parser.parse_args()

    taken, random = evaluation_names(arguments.data), Random(0)
    for path in sorted(CORPUS.iterdir()):
        separator = r"(?<=\n)" if path.suffix == ".lines" else r"(?<=\n)(?=Q: |=== )"
        before = re.split(separator, path.read_text("utf-8"))
        after = [disjoin(answer, taken, random) for answer in before]
        path.write_text("".join(after), "utf-8")
        print(
            f"{path.name}: changed {sum(old != new for old, new in zip(before, after, strict=True))} answers"
        )


if __name__ == "__main__":
    main()
