"""The sentences and figures that the terminal and the page have in common."""

from grounding.audit import Rates
from grounding.logs.summary import Example, NameRow, Summary
from grounding.rendering import counted, percent

RATE_LABELS = {"hr": "HR", "p_any": "P_any", "hr_strict": "Strict HR", "p_any_strict": "Strict P_any"}
_LEADING_NAMES = 10
_EXISTENCE = {"real": "real", "unknown": "not in the reference", "fabricated": "fabricated"}


def rate(share: float | None) -> str:
    return percent(share, "no names")


def rate_cells(rates: Rates) -> list[str]:
    return [rate(getattr(rates, name)) for name in RATE_LABELS]


def headline(summary: Summary) -> str:
    answers, failing = summary.rates.responses, summary.failing
    if answers == 1:
        return "The answer fails." if failing else "The answer passes."
    if not failing:
        return f"All {answers:,} answers {'that could be read ' * bool(summary.broken)}pass."
    return f"{failing:,} of {answers:,} answers fail{'s' * (failing == 1)} ({percent(failing / answers)})."


def findings(summary: Summary) -> list[str]:
    """What a reader should know next, a sentence each."""
    sentences = []
    names, mentions = summary.count_names()
    if not summary.rates.names:
        sentences.append("No names were found, so there is no HR.")
    elif names:
        sentences.append(
            f"Outside the inventory: {counted(names, 'name')}, with {counted(mentions, 'mention')}."
        )
    if names > _LEADING_NAMES:
        share = percent(list(summary.names(_LEADING_NAMES))[-1].cumulative_share)
        sentences.append(f"Settling the first {_LEADING_NAMES} would remove {share} of those mentions.")
    if names and not summary.failing:
        sentences.append("None fails an answer: each is declined, echoed, or too doubtful to block.")
    if items := summary.count_names(excluded=True)[0]:
        sentences.append(f"Listed but ruled out: {counted(items, 'item')}.")
    if summary.unanswered:
        sentences.append(
            f"{counted(summary.unanswered, 'record')} held no answer, as with a tool call or an error."
        )
    if summary.broken:
        sentences.append(f"{counted(summary.broken, 'broken record')} could not be audited.")
    return sentences


def remark(row: NameRow) -> str:
    options = " or ".join(row.suggestions)
    advice = options and (f"use {options}" if row.status == "excluded" else f"resembles {options}")
    return "; ".join(filter(None, [row.reason, _EXISTENCE.get(row.existence or ""), advice]))


def one_line(example: Example) -> str:
    return " ".join(f"{example.before}{example.text}{example.after}".split())
