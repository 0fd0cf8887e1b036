"""How well a classifier ranks answers and how honest its chances are, beside length alone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from grounding._inventory import InputError
from grounding.checks.classifier.examples import Example, fingerprint
from grounding.checks.classifier.features import Floats
from grounding.checks.classifier.model import COLLAPSED, Classifier, Prediction, has_collapsed
from grounding.checks.classifier.training import FOLDS, described, fitted, folds_of

BINS = 10
_ENOUGH_TO_JUDGE = 10
_TOLERABLE_FAR = 0.1


class Bin(BaseModel, frozen=True):
    """One point of a reliability diagram."""

    answers: int
    predicted: float
    """The mean chance of being sound that they were given."""
    observed: float
    """The share that were sound."""


class Figures(BaseModel, frozen=True):
    domain: str | None
    """None for all domains pooled."""
    answers: int
    hallucinated: int
    auroc: float | None
    """None unless both labels occur."""
    length_auroc: float | None
    """Of suspecting the longer answer. Below 0.5, the shorter one is the suspect."""
    f1: float | None
    """Of finding hallucinations, where their chance is over a half."""
    ece: float
    far: float
    """The share of answers that are far from the training data."""
    bins: tuple[Bin, ...]


class Evaluation(BaseModel, frozen=True):
    pooled: Figures
    domains: tuple[Figures, ...]
    """Empty if no answer has a domain."""
    sound: tuple[float, ...]
    """Each answer's score, in the order given."""
    warnings: tuple[str, ...]


def evaluate(classifier: Classifier, examples: Iterable[Example]) -> Evaluation:
    """Measure a classifier on answers that it was not trained on."""
    if not (examples := list(examples)):
        raise InputError("There are no answers to evaluate.")
    trained_on = set(classifier._stored.fingerprints)
    seen = sum(fingerprint(example) in trained_on for example in examples)
    flattery = f"{seen:,} of these answers were in the training data, which flatters the figures."
    return _evaluation(examples, [_predict(classifier, e) for e in examples], [flattery] if seen else [])


def cross_validate(
    examples: Iterable[Example], *, seed: int = 0, progress: Callable[[range], Iterable[int]] = iter
) -> Evaluation:
    """Score each fold with a classifier that was trained, and calibrated, on the other four."""
    examples = list(examples)
    descriptions, folds = described(examples), folds_of(examples, seed)
    predictions: dict[int, Prediction] = {}
    for fold in progress(range(FOLDS)):
        rest = np.flatnonzero(folds != fold).tolist()
        classifier = fitted([examples[row] for row in rest], [descriptions[row] for row in rest], seed)
        predictions |= {
            row: _predict(classifier, examples[row]) for row in np.flatnonzero(folds == fold).tolist()
        }
    return _evaluation(examples, [predictions[row] for row in range(len(examples))], [])


def _predict(classifier: Classifier, example: Example) -> Prediction:
    return classifier.predict(
        example.answer, question=example.question, context=example.context, domain=example.domain
    )


def _evaluation(
    examples: Sequence[Example], predictions: Sequence[Prediction], warnings: list[str]
) -> Evaluation:
    scored = list(zip(examples, predictions, strict=True))
    by_domain = defaultdict(list)
    for example, prediction in scored:
        by_domain[example.domain].append((example, prediction))
    figures = {name: _figures(name, own) for name, own in by_domain.items()}
    for name, own in by_domain.items():
        warnings += [
            f"{name}: {doubt}" if name else doubt for doubt in _doubts(figures[name], [p for _, p in own])
        ]
    return Evaluation(
        pooled=_figures(None, scored),
        domains=list(figures.values()) if any(figures) else [],
        sound=[prediction.sound for prediction in predictions],
        warnings=warnings,
    )


def _figures(domain: str | None, scored: Sequence[tuple[Example, Prediction]]) -> Figures:
    labels = np.array([example.hallucinated for example, _ in scored], dtype=bool)
    sound = np.array([prediction.sound for _, prediction in scored])
    flagged, bins = sound < 0.5, reliability(labels, sound)
    return Figures(
        domain=domain,
        answers=len(scored),
        hallucinated=labels.sum(),
        auroc=auroc(labels, -sound),
        length_auroc=auroc(labels, np.array([len(example.answer) for example, _ in scored], dtype=float)),
        f1=2 * (flagged & labels).sum() / (flagged.sum() + labels.sum()) if labels.any() else None,
        ece=sum(each.answers * abs(each.predicted - each.observed) for each in bins) / len(scored),
        far=sum(bool(prediction.unusual) for _, prediction in scored) / len(scored),
        bins=bins,
    )


def _doubts(figures: Figures, predictions: Sequence[Prediction]) -> Iterator[str]:
    ranking, by_length = figures.auroc, figures.length_auroc
    if figures.answers >= _ENOUGH_TO_JUDGE and has_collapsed(np.array([p.sound for p in predictions])):
        yield f"The scores collapsed: {COLLAPSED}."
    elif ranking is not None and by_length is not None and ranking <= max(by_length, 1 - by_length):
        yield "The classifier ranks answers no better than their length does."
    if figures.far > _TOLERABLE_FAR:
        ways = Counter(way for prediction in predictions for way in prediction.unusual).most_common(2)
        yield f"{figures.far:.0%} of answers are far from the training data ({', '.join(dict(ways))})."
    if figures.domain and any(prediction.domain is None for prediction in predictions):
        yield "Training had too few answers of this domain, or none, so the global calibration stood in."


def auroc(labels: NDArray[np.bool_], suspicion: Floats) -> float | None:
    """The chance that a hallucination is suspected more than a sound answer is; a tie counts half."""
    of_sound, of_hallucinated = np.sort(suspicion[~labels]), suspicion[labels]
    if not (of_sound.size and of_hallucinated.size):
        return None
    below = np.searchsorted(of_sound, of_hallucinated, "left") + np.searchsorted(
        of_sound, of_hallucinated, "right"
    )
    return float(below.mean() / 2 / of_sound.size)


def reliability(labels: NDArray[np.bool_], sound: Floats) -> list[Bin]:
    """Bins of equal width, less the empty ones."""
    places = np.minimum((sound * BINS).astype(int), BINS - 1)
    return [
        Bin(answers=rows.sum(), predicted=sound[rows].mean(), observed=1 - labels[rows].mean())
        for rows in (places == place for place in np.unique(places))
    ]
