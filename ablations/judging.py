"""A second reading of the responses, by labels or an extractor, since `full` is filtered by the detector itself."""

import math
import os
import unicodedata
from collections.abc import Iterable, Sequence

from ablations.arms import rate_of
from ablations.metrics import any_of, hr
from ablations.reading import Reading, audit, rates_of, whole_names
from ablations.summary import Judged
from grounding import Auditor, InputError, Inventory, Mention, ModelError, read_rows
from grounding.audit import Extractor
from grounding.detect import readable

Labels = dict[str, Sequence[str]]
"""The names in each text. Keyed by the text, so that a label can never go stale."""


def _key(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def read_labels(path: str | os.PathLike[str], readings: Iterable[Reading]) -> Labels:
    texts, labels = {_key(reading.text) for reading in readings}, Labels()
    for row in read_rows(path, {"text": ("answer", "response"), "tools": ("names",)}):
        if row.value("tools") is not None and (text := row.text("text")) in texts:
            labels[text] = row.texts("tools")
            if absent := [
                name for name in labels[text] if name not in text and name not in readable(text).text
            ]:
                raise InputError(
                    f"{path}, {row.place}: {absent[0]!r:.60} is not in the text. Spell it as it is there."
                )
    if not labels:
        raise InputError(
            f'{path} labels no response of this run. Copy its answers.jsonl, and add "tools": [names].'
        )
    return labels


def extract_labels(extractor: Extractor, readings: Iterable[Reading]) -> Labels:
    """A text that the extractor cannot read stays unjudged, but a failure of its service stops the scoring."""
    labels = Labels()
    for text in dict.fromkeys(_key(reading.text) for reading in readings if reading.text):
        try:
            labels[text] = [name for name in extractor(readable(text).text) if name.strip()]
        except ModelError as error:
            if error.kind not in ("service", "too_long"):
                raise
    return labels


class Judge:
    def __init__(self, inventory: Inventory, labels: Labels, ignore: Iterable[str]) -> None:
        self._labels = labels
        self._names: Sequence[str] = ()
        self._auditor = Auditor(
            inventory, ignore=ignore, extractor=lambda _: self._names, report_confidence=math.inf
        )

    def judge(self, readings: Sequence[Reading]) -> Judged | None:
        read = [reading for reading in readings if _key(reading.text) in self._labels]
        if not read:
            return None
        found = {id(reading): self._mentions(reading) for reading in read}
        missed = [
            name
            for reading in read
            for name in {
                m.key: m.name
                for m in found[id(reading)]
                if m.outside and not any(_overlap(m, other) for other in reading.mentions)
            }.values()
        ]
        return Judged(
            responses=len(read),
            hr=rate_of(read, lambda r: hr(found[id(r)])),
            p_any=rate_of(read, lambda r: any_of(r, hr(found[id(r)])[0])),
            p_any_strict=rate_of(read, lambda r: any_of(r, rates_of(found[id(r)]).strict_names)),
            missed=missed,
        )

    def _mentions(self, reading: Reading) -> Sequence[Mention]:
        self._names = self._labels[_key(reading.text)]
        mentions = audit(reading.text, reading.question, self._auditor)
        return whole_names(mentions, reading.text) if reading.outcome == "cut_off" else mentions


def _overlap(one: Mention, other: Mention) -> bool:
    return one.key == other.key or (one.start < other.end and other.start < one.end)
