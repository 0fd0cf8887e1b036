"""Figures as text."""

from ablations.anomaly import MARGIN
from ablations.conclusions import was_only_prompted
from ablations.stats import Interval
from ablations.summary import ArmSummary, C3Verdict, Recall
from grounding.rendering import percent

NONE = "–"
TITLES = {
    "hr": "HR",
    "p_any": "P_any",
    "hr_strict": "Strict HR",
    "p_any_strict": "Strict P_any",
    "hr_fields": "HR, name fields",
    "p_any_fields": "P_any, name fields",
    "hr_text": "HR, free text",
    "p_any_text": "P_any, free text",
    "hr_detector": "HR, detector alone",
    "hr_recorded": "Recorded HR",
    "accuracy": "First pick right",
    "recall": "Recall",
    "listed_but_wrong": "Listed but wrong",
    "right_abstention": "Right abstention",
    "wrong_abstention": "Wrong abstention",
    "success": "Clean and right",
    "valid_json": "Valid JSON",
    "unfinished": "Unfinished",
    "consistency": "Consistency",
    "category_coverage": "Category coverage",
}


def number(value: float | None, digits: int = 0) -> str:
    return NONE if value is None else f"{value:,.{digits}f}"


def limits(low: float, high: float) -> str:
    return f"{100 * low:.0f}–{100 * high:.0f}" if high >= 0.1 else f"{100 * low:.1f}–{100 * high:.1f}"


def share_within(interval: Interval | None) -> str:
    return f"{percent(interval.value)} ({limits(interval.low, interval.high)})" if interval else NONE


def interval_of(arm: ArmSummary, metric: str) -> Interval | None:
    if metric not in arm.intervals:
        return None
    low, high = arm.intervals[metric]
    return Interval(value=getattr(arm, metric), low=low, high=high)


def points(interval: Interval | None) -> str:
    """A difference between rates, in percentage points."""
    if interval is None:
        return NONE
    value, low, high = (f"{100 * each:+z.1f}".replace("-", "−") for _, each in interval)
    return f"{value} ({low} to {high})"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def remarks(arm: ArmSummary) -> str:
    """What kept the arm from being as designed."""
    kinds = ("failed", "cut_off", "refused", "rejected", "missing")
    counts = [f"{count:,} {kind.replace('_', ' ')}" for kind in kinds if (count := getattr(arm, kind))]
    marks = ["not run" * bool(arm.unsupported), "not enforced" * was_only_prompted(arm)]
    return ", ".join(filter(None, [*counts, *marks]))


def recall_sentence(recall: Recall) -> str:
    return (
        f"The detector finds {share_within(recall.prose)} of names in prose and "
        f"{share_within(recall.json_text)} in JSON, measured on {recall.source}."
    )


def bias_sentence(verdict: C3Verdict) -> str:
    if not verdict.gap:
        return "One of the two arms has no name that the detector finds, so there is no gap to measure."
    if verdict.bias_could_explain:
        return "The difference in recall could explain the gap."
    if verdict.verdict == "anomaly":
        return "The difference in recall cannot explain the gap."
    if verdict.verdict == "no anomaly":
        return f"A rise of {100 * MARGIN:.0f} points is ruled out, so there is no gap for recall to explain."
    return "The intervals neither show a rise nor rule one out."


def verdict_line(verdict: C3Verdict, recall: Recall) -> str:
    figures = (
        f"Its HR less that of C0 is {points(verdict.gap)} points, or {points(verdict.corrected_gap)} corrected for "
        f"the detector's recall ({recall.prose.value:.0%} in prose, {recall.json_text.value:.0%} in JSON). "
    )
    return f"{verdict.arm}: {verdict.verdict}. {figures * bool(verdict.gap)}{bias_sentence(verdict)}"
