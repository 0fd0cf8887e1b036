"""A trained classifier as one JSON file, with a format version and a checksum."""

import hashlib
import json
import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from grounding._inventory import InputError
from grounding.checks.classifier.features import FEATURES
from grounding.saving import checked_target, replacing

FORMAT = 1
MAX_FILE_BYTES = 2**26

_KIND = "answer-classifier"
_Number = Annotated[float, Field(ge=-1e12, le=1e12)]
_PerFeature = Annotated[tuple[_Number, ...], Field(min_length=len(FEATURES), max_length=len(FEATURES))]


class Scorer(BaseModel, frozen=True, extra="forbid"):
    """The SVM's weights for one domain, their calibration, and what its training answers were like."""

    term_weights: tuple[_Number, ...]
    feature_weights: _PerFeature
    bias: _Number
    platt: tuple[_Number, _Number]
    """The slope and intercept that turn the SVM's margin into the log odds of a hallucination."""
    reads: tuple[Literal["question", "context"], ...]
    """What training never had is left out of scoring too."""
    least: _PerFeature
    most: _PerFeature
    most_unknown: _Number
    collapsed: bool


class Stored(BaseModel, frozen=True, extra="forbid"):
    terms: tuple[str, ...]
    idf: tuple[_Number, ...]
    fallback: Scorer
    scorers: dict[str, Scorer]
    domains: tuple[str, ...]
    """All that training saw, including those too small for a scorer."""
    fingerprints: tuple[str, ...]

    @model_validator(mode="after")
    def _one_weight_a_term(self) -> Self:
        weights = (scorer.term_weights for scorer in (self.fallback, *self.scorers.values()))
        if any(len(each) != len(self.terms) for each in (self.idf, *weights)):
            raise ValueError("the weights do not match the terms")
        return self


def checksum(body: Any) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


def writable(target: str | os.PathLike[str]) -> Path:
    """The path, unless saving there would fail, or destroy something other than a classifier."""
    path = checked_target(target, [".json"])
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(200)
        if start and f'"{_KIND}"'.encode() not in start:
            raise InputError(
                f"{path} exists and is not an answer classifier. Choose another name, or remove it."
            )
    return path


def write(stored: Stored, target: str | os.PathLike[str]) -> None:
    body = stored.model_dump()
    document = {"kind": _KIND, "format": FORMAT, "sha256": checksum(body), "classifier": body}
    with replacing(writable(target)) as draft:
        draft.write_text(json.dumps(document, separators=(",", ":")) + "\n", encoding="utf-8")


def read(source: str | os.PathLike[str]) -> Stored:
    path = Path(source).expanduser()
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise _unusable(path, f"it is over the limit of {MAX_FILE_BYTES >> 20} MB")
        document = json.loads(path.read_bytes())
    except InputError:
        raise
    except OSError as error:
        raise _unusable(path, error.strerror or str(error)) from None
    except (ValueError, RecursionError):
        raise _unusable(path, "it is cut off, damaged or not JSON") from None
    if not isinstance(document, dict) or document.get("kind") != _KIND:
        raise _unusable(path, "it is some other kind of file")
    if isinstance(version := document.get("format"), int) and version > FORMAT:
        raise InputError(f"{path} was written by a newer closed-inventory. Upgrade to read it.")
    if version != FORMAT or document.get("sha256") != checksum(document.get("classifier")):
        raise _unusable(path, "it was damaged or edited")
    try:
        return Stored.model_validate(document.get("classifier"))
    except ValidationError as error:
        raise _unusable(path, f"it is damaged: {error.errors()[0]['msg']}") from None


def _unusable(path: Path, why: str) -> InputError:
    return InputError(
        f"Cannot read the answer classifier {path} ({why}). Make one with `grounding classifier train`."
    )
