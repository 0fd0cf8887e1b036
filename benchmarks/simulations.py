"""Check the statistics of `grounding ablate` on simulated runs whose truth is known.

python benchmarks/simulations.py [TRIALS]
"""

import sys
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import stats

from ablations.anomaly import weigh
from ablations.contrasts import effect_weights
from ablations.stats import ALPHA, Counts, contrast, paired_sum, rate
from ablations.summary import Recall
from grounding import CONFIGS

REPEATS = 3
LABELLED_ANSWERS, NAMES_IN_EACH = 30, 8


def simulate(
    random: np.random.Generator, rates: Sequence[float], questions: int, clustering: float = 0.3
) -> list[Counts]:
    """Outside and all names for each question, in arms with these true rates.

    A question's own rate is drawn from a beta distribution whose intraclass correlation is `clustering`,
    and a question that is hard in one arm tends to be hard in the others.
    """
    hardness, size = random.normal(size=questions), 1 / clustering - 1
    arms = []
    for true in rates:
        quantile = stats.norm.cdf(0.8 * hardness + 0.6 * random.normal(size=questions))
        names = random.poisson(2.5 * REPEATS, questions)
        outside = random.binomial(names, stats.beta.ppf(quantile, true * size, (1 - true) * size))
        arms.append(np.column_stack([outside, names]).astype(float))
    return arms


def rate_coverage(true: float, questions: int, clustering: float, trials: int) -> tuple[float, float]:
    """How often our interval holds the truth, and how often one that takes names as independent does."""
    random, ours, naive = np.random.default_rng(1), 0, 0
    for _ in range(trials):
        [counts] = simulate(random, [true], questions, clustering)
        interval = rate(counts)
        ours += interval is not None and interval.low <= true <= interval.high
        outside, names = counts.sum(axis=0)
        naive += (
            min(stats.binom.cdf(outside, names, true), stats.binom.sf(outside - 1, names, true)) >= ALPHA / 2
        )
    return ours / trials, naive / trials


def contrast_coverage(rates: Sequence[float], weights: Sequence[float], questions: int, trials: int) -> float:
    random, true = np.random.default_rng(2), np.dot(rates, weights)
    intervals = (paired_sum(simulate(random, rates, questions), weights) for _ in range(trials))
    return sum(each is not None and each.low <= true <= each.high for each in intervals) / trials


def rejections(rates: Sequence[float], weights: Sequence[float], questions: int, trials: int) -> float:
    random = np.random.default_rng(3)
    tests = (contrast(simulate(random, rates, questions), weights) for _ in range(trials))
    return sum(test is not None and test.p < ALPHA for test in tests) / trials


def verdicts(
    hr: tuple[float, float], recall: tuple[float, float], questions: int, trials: int
) -> dict[str, float]:
    """The share of each verdict, given the true HR and recall for C0 and C3. `raw gap` is a plain test's."""
    random, found = np.random.default_rng(4), Counter[str]()
    for _ in range(trials):
        seen, measured = [], []
        for counts, true in zip(simulate(random, hr, questions), recall, strict=True):
            missed = random.binomial(counts[:, 0].astype(int), 1 - true)
            seen.append(counts - missed[:, None])
            labelled = random.binomial(NAMES_IN_EACH, true, LABELLED_ANSWERS)
            measured.append(rate(np.array([(each, NAMES_IN_EACH) for each in labelled], dtype=float)))
        result = weigh(
            seen[1], seen[0], Recall(prose=measured[0], json_text=measured[1], source="simulation")
        )
        found[result["verdict"]] += 1
        found["raw gap"] += result["gap"].low > 0
    return {
        name: found[name] / trials
        for name in ("anomaly", "no anomaly", "too few questions to tell", "raw gap")
    }


def factorial(*mechanisms: str) -> tuple[list[float], list[float]]:
    """Rates in which the schema does nothing, and the weights of one effect."""
    weights = effect_weights(mechanisms, CONFIGS.values())
    rates = [0.75 * (0.3 if config.context else 1) * (0.1 if config.vocabulary else 1) for config in weights]
    return rates, list(weights.values())


def main(trials: int) -> None:
    print(
        f"{trials:,} trials a row, {REPEATS} repeats\n\nCoverage of a rate: ours, and with names as independent"
    )
    for true, questions, clustering in [
        *((true, questions, 0.3) for true in (0.01, 0.1, 0.5) for questions in (10, 60)),
        *((true, 60, 0.8) for true in (0.01, 0.1, 0.5)),
    ]:
        ours, naive = rate_coverage(true, questions, clustering, trials)
        print(f"  HR {true:4.0%}, {questions} questions, correlation {clustering}: {ours:.1%}, {naive:.1%}")
    print("Coverage of a contrast at 10 and 60 questions")
    for name, (rates, weights) in {
        "75% less 70%": ([0.75, 0.7], [1, -1]),
        "2% less 70%": ([0.02, 0.7], [1, -1]),
        "2% less 1%": ([0.02, 0.01], [1, -1]),
        "vocabulary": factorial("vocabulary"),
        "context x vocabulary": factorial("context", "vocabulary"),
    }.items():
        print(f"  {name}:", *(f"{contrast_coverage(rates, weights, size, trials):.1%}" for size in (10, 60)))
    print("False alarms of the paired test at 60 questions")
    for name, (rates, weights) in {
        "50% and 50%": ([0.5, 0.5], [1, -1]),
        "schema": factorial("schema"),
    }.items():
        print(f"  {name}: {rejections(rates, weights, 60, trials):.1%}")
    print("The C3 verdict")
    for name, hr, recall in [
        ("planted, 60% to 80%", (0.6, 0.8), (0.85, 0.85)),
        ("none", (0.6, 0.6), (0.85, 0.85)),
        ("bias alone, recall 50% and 90%", (0.6, 0.6), (0.5, 0.9)),
    ]:
        for questions in (60, 500):
            shares = verdicts(hr, recall, questions, trials)
            print(f"  {name}, {questions} questions:", ", ".join(f"{k} {v:.1%}" for k, v in shares.items()))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
