"""Train a classifier, and calibrate it on scores for answers that the SVM had not seen."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from grounding._inventory import InputError
from grounding.checks.classifier.examples import Example, fingerprint, group_of
from grounding.checks.classifier.features import FEATURES, Description, Floats, describe
from grounding.checks.classifier.model import Classifier, calibrated, has_collapsed
from grounding.checks.classifier.storage import Scorer, Stored
from grounding.extras import require_extra

FOLDS = 5
MIN_GROUPS = 10
MIN_DOMAIN_GROUPS = 25
"""Both count the groups that hold the rarer label."""
MAX_DOMAINS = 30
MAX_EXAMPLES = 100_000

_TAIL = 0.005
"""The share of training answers at each end of a feature that do not count as usual."""


def train(examples: Iterable[Example], *, seed: int = 0) -> Classifier:
    """Needs the `classifier` extra. The same examples and seed give the same classifier."""
    examples = list(examples)
    return fitted(examples, described(examples), seed)


def described(examples: Sequence[Example]) -> list[Description]:
    """Refuses first whatever cannot be trained on."""
    require_extra("classifier", "Training", "sklearn")
    if len(examples) > MAX_EXAMPLES:
        raise InputError(
            f"There are {len(examples):,} answers; the limit is {MAX_EXAMPLES:,}. Take a sample."
        )
    hallucinated, sound = _group_counts(examples)
    if min(hallucinated, sound) < MIN_GROUPS:
        raise InputError(
            f"Training needs hallucinated and sound answers from at least {MIN_GROUPS} groups each, and has "
            f"{hallucinated} and {sound}. Label more. Without a `group` field, answers to one question are one group."
        )
    if (count := len(_large_domains(examples))) > MAX_DOMAINS:
        raise InputError(f"There are {count} large domains; the limit is {MAX_DOMAINS}. Merge some.")
    return [describe(example.answer, example.question, example.context) for example in examples]


def _group_counts(examples: Iterable[Example]) -> tuple[int, int]:
    counts = Counter(label for _, label in {(group_of(e), bool(e.hallucinated)) for e in examples})
    return counts[True], counts[False]


def _large_domains(examples: Sequence[Example]) -> list[str]:
    by_domain = defaultdict(list)
    for example in examples:
        by_domain[example.domain].append(example)
    return sorted(
        name for name, own in by_domain.items() if name and min(_group_counts(own)) >= MIN_DOMAIN_GROUPS
    )


def folds_of(examples: Sequence[Example], seed: int) -> NDArray[np.int_]:
    """Each answer's fold. Whole groups are dealt out in turn, so that labels and domains spread evenly."""
    groups = defaultdict(list)
    for example in examples:
        groups[group_of(example)].append(example)

    def kind(name: str) -> tuple[int, str]:
        labels = [example.hallucinated for example in groups[name]]
        return any(labels) + all(labels), groups[name][0].domain

    shuffled = random.Random(seed).sample(sorted(groups), len(groups))
    fold = {name: turn % FOLDS for turn, name in enumerate(sorted(shuffled, key=kind))}
    return np.array([fold[group_of(example)] for example in examples])


def fitted(examples: Sequence[Example], descriptions: Sequence[Description], seed: int) -> Classifier:
    from grounding.checks.classifier import svm

    labels = np.array([example.hallucinated for example in examples], dtype=bool)
    members = {name: np.array([e.domain == name for e in examples]) for name in _large_domains(examples)}
    everyone = np.ones(len(examples), dtype=bool)

    def fit_on(rows: NDArray[np.bool_]) -> svm.Fit:
        chosen = list(compress(descriptions, rows))
        return svm.fit(chosen, labels[rows], {name: own[rows] for name, own in members.items()})

    final, folds = fit_on(everyone), folds_of(examples, seed)
    margins = {domain: np.zeros(len(examples)) for domain in final.weights}
    unknown = np.zeros(len(examples))
    for fold in range(FOLDS):
        partial = fit_on(folds != fold)
        held = list(compress(descriptions, folds == fold))
        for domain, values in partial.margins(held).items():
            margins[domain][folds == fold] = values
        unknown[folds == fold] = [partial.vocabulary.unknown_share(each) for each in held]
    features = np.array([description.features for description in descriptions])

    def scorer(domain: str | None, rows: NDArray[np.bool_]) -> Scorer:
        of_terms, of_features, (bias,) = np.split(final.weights[domain].round(6), [-len(FEATURES) - 1, -1])
        platt = svm.platt(margins[domain][rows], labels[rows])
        least, most = _usual(features[rows])
        own = list(compress(examples, rows))
        return Scorer(
            term_weights=of_terms.tolist(),
            feature_weights=of_features.tolist(),
            bias=bias,
            platt=platt,
            reads=[part for part in ("question", "context") if any(getattr(e, part) for e in own)],
            least=least.tolist(),
            most=most.tolist(),
            most_unknown=_usual(unknown[rows])[1],
            collapsed=has_collapsed(calibrated(margins[domain][rows], platt)),
        )

    return Classifier(
        Stored(
            terms=final.vocabulary.terms,
            idf=final.vocabulary.idf.round(6).tolist(),
            fallback=scorer(None, everyone),
            scorers={name: scorer(name, rows) for name, rows in members.items()},
            domains=sorted({example.domain for example in examples}),
            fingerprints=sorted(set(map(fingerprint, examples))),
        )
    )


def _usual(values: Floats) -> tuple[Floats, Floats]:
    """The range of each column, less its tails, and with room for the next answer to differ a little."""
    least, most = np.quantile(values, [_TAIL, 1 - _TAIL], axis=0)
    room = np.maximum(values.std(axis=0) / 2, 0.05)
    return least - room, most + room
