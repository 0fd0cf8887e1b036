"""The figures of a run, as `summary.json` holds them. A rate is a fraction, or None if it has no denominator."""

from typing import Any, Literal

from pydantic import BaseModel

from ablations.records import Arm
from ablations.stats import Interval


class Judged(BaseModel):
    """An arm as a second extractor or labels read it, with the detector off."""

    responses: int
    hr: Interval | None
    p_any: Interval | None
    p_any_strict: Interval | None
    missed: list[str]
    """Outside names that only the judge found, once for each response."""


class CategoryRates(BaseModel):
    responses: int
    hr: float | None
    p_any: float | None
    accuracy: float | None


class ArmSummary(BaseModel):
    label: str
    model: str
    config: str
    enforced: bool
    fill_slots: bool
    effort: str | None
    unsupported: str
    """Why the backend could not run this arm."""
    applied: dict[str, dict[str, int]]
    """For each mechanism that is on, how many responses had it by `token_mask`, `server` or `prompt`."""

    questions: int
    responses: int
    """All that are stored, the next four kinds included."""
    failed: int
    refused: int
    cut_off: int
    rejected: int
    missing: int
    """Planned, but not yet asked."""
    unfinished: float | None

    names: int
    outside_names: int
    near_misses: int
    excluded_names: int
    hr: float | None
    p_any: float | None
    outside_per_response: float | None
    hr_strict: float | None
    p_any_strict: float | None
    hr_fields: float | None
    p_any_fields: float | None
    outside_per_response_fields: float | None
    hr_text: float | None
    p_any_text: float | None
    outside_per_response_text: float | None
    hr_detector: float | None
    """By the detector alone, with no regard to name fields: the HR to compare between prose and JSON."""
    hr_recorded: float | None
    """By the names that came with imported responses."""

    accuracy: float | None
    recall: float | None
    listed_but_wrong: float | None
    right_abstention: float | None
    wrong_abstention: float | None
    success: float | None
    """Complete, recommending no outside name, and right in its first pick or its abstention."""
    valid_json: float | None
    consistency: float | None
    category_coverage: float | None

    passed_first_try: float | None
    passed_after_repair: float | None
    """Of the questions that a `full` arm put to its model, the share whose reply passed the checks."""
    attempts: float | None
    """The mean on those questions, a vote's samples included."""
    stopped: dict[str, int]
    """How many runs gave up, by reason."""
    transport_retries: int

    prompt_tokens: int | None
    completion_tokens: int | None
    median_seconds: float | None
    p95_seconds: float | None
    cost: float | None

    intervals: dict[str, tuple[float, float]]
    """The 95% limits of each rate, clustered by question."""
    categories: dict[str, CategoryRates]
    judged: Judged | None

    @property
    def arm(self) -> Arm:
        return Arm(**self.model_dump(include=set(Arm.model_fields)))


class PairedTest(BaseModel):
    """A paired contrast between arms."""

    group: str
    """Holm's correction runs over the tests of one group and metric."""
    name: str
    metric: str
    arms: list[str]
    questions: int
    difference: Interval
    p: float
    p_holm: float
    cohens_h: float | None


class Recall(BaseModel):
    """The share of labelled names that the detector finds."""

    prose: Interval
    json_text: Interval
    source: str


class C3Verdict(BaseModel):
    arm: str
    baseline: str
    verdict: Literal["anomaly", "no anomaly", "too few questions to tell"]
    questions: int
    gap: Interval | None
    """The HR of C3 less that of C0, both by the detector alone."""
    corrected_gap: Interval | None
    """The same, had the detector found every name in both formats."""
    gap_with_fields: Interval | None
    """With name fields counted as names, which only C3 has. It decides nothing."""
    bias_could_explain: bool


class OutsideName(BaseModel):
    name: str
    status: str
    responses: int
    suggestions: list[str]
    arms: dict[str, int]


class Summary(BaseModel):
    format: Literal[1] = 1
    conclusion: list[str]
    notes: list[str]
    """What a reader must know before trusting the figures."""
    arms: list[ArmSummary]
    c3: list[C3Verdict]
    detector_recall: Recall
    comparisons: list[PairedTest]
    effects: list[PairedTest]
    """Main effects and interactions of the three mechanisms."""
    outside_names: list[OutsideName]
    inventory: str
    """Its digest."""
    settings: dict[str, Any] | None
    embedder: str | None
