"""A summary as the lines and tables of a terminal."""

from collections.abc import Iterator

from grounding.logs import wording
from grounding.logs.entries import Audited
from grounding.logs.summary import Group, NameRow, Summary
from grounding.rendering import percent

Table = tuple[list[str], list[list[object]]]

_FAILING_SHOWN = 5
_PROBLEMS_SHOWN = 3
_VARIANTS_SHOWN = 2
_GROUPS_SHOWN = 40


def conclusion(summary: Summary) -> str:
    hr, p_any, strict_hr, strict_p_any = wording.rate_cells(summary.rates)
    rates = f"HR: {hr} (strict: {strict_hr}). P_any: {p_any} (strict: {strict_p_any})."
    return "\n".join([wording.headline(summary), rates, *wording.findings(summary)])


def details(summary: Summary, top: int) -> Iterator[str | Table]:
    for field in summary.by:
        groups = list(map(_group_cells, summary.groups(field, _GROUPS_SHOWN)))
        yield from ("", ([field, "Answers", "Failing", *wording.RATE_LABELS.values()], groups))
        yield from _more(summary.count_groups(field) - _GROUPS_SHOWN, "a JSON report has every group")
    for excluded, title in ((False, "Outside the inventory"), (True, "Ruled out")):
        if names := list(map(_name_cells, summary.names(top, excluded=excluded))):
            yield from ("", ([title, "Mentions", "Answers", "Failing", "Cumulative", "Notes"], names))
            yield from _more(summary.count_names(excluded=excluded)[0] - top, "see --top and --report")
    if summary.failing:
        yield "\nFailing answers:"
        yield from map(_failure, summary.first_failing[:_FAILING_SHOWN])
        yield from _more(summary.failing - _FAILING_SHOWN, "--json lists every answer")


def _group_cells(group: Group) -> list[object]:
    return [group.value or "(none)", group.rates.responses, group.failing, *wording.rate_cells(group.rates)]


def _name_cells(row: NameRow) -> list[object]:
    variants = ", ".join(row.variants[:_VARIANTS_SHOWN])
    notes = "; ".join(filter(None, [wording.remark(row), variants and f"also {variants}"]))
    share = percent(row.cumulative_share)
    return [row.name, row.mentions, row.answers, row.failing_answers, share, notes]


def _failure(entry: Audited) -> str:
    names = list({mention.key: mention.name for mention in entry.mentions if mention.fails}.values())
    more = len(names) - _PROBLEMS_SHOWN
    line = f"[{entry.id}] {', '.join(names[:_PROBLEMS_SHOWN])}" + f" and {more:,} more" * (more > 0)
    return "  " + " ".join(line.split())


def _more(number: int, hint: str) -> Iterator[str]:
    if number > 0:
        yield f"  and {number:,} more; {hint}"
