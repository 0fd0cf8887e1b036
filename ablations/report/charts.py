"""Charts as SVG that stands alone or inside the page."""

import itertools
import math
from collections.abc import Iterator, Sequence
from html import escape

from ablations.conclusions import describe
from ablations.grouping import grouped
from ablations.report.wording import TITLES, interval_of, share_within
from ablations.summary import ArmSummary, Summary
from grounding.cli.output import printable
from grounding.rendering import shorten

_STYLE = """<style>
.chart{--paper:#fff;--pen:#1b2230;--faint:#5b6577;--grid:#e1e5ec;--harm:#c2382b;--gain:#1c7c4a;--dot:#3563c9;
font:13px system-ui,sans-serif}
@media (prefers-color-scheme:dark){.chart{--paper:#1b212b;--pen:#e7ebf2;--faint:#9ba6b8;--grid:#2d3644;
--harm:#f2857a;--gain:#5fcb92;--dot:#7ea3f5}}
.chart text{fill:var(--pen,#1b2230)}.chart .faint{fill:var(--faint,#5b6577);font-size:11.5px}
.chart .strong{font-weight:600}.chart .paper{fill:var(--paper,#fff)}.chart .grid{stroke:var(--grid,#e1e5ec)}
.chart .harm{color:var(--harm,#c2382b)}.chart .gain{color:var(--gain,#1c7c4a)}.chart .dot{color:var(--dot,#3563c9)}
.chart .range{stroke:currentColor;stroke-linecap:round;stroke-width:6;opacity:.3}.chart circle{fill:currentColor}
.chart .leader{stroke:var(--faint,#5b6577);stroke-width:.7}.chart .cross{stroke:currentColor;opacity:.25}
</style>"""
_WIDTH, _LABELS, _ROW = 1100, 290, 24
_VALUE_ROOM, _CHARACTER = 46, 7
_QUARTERS = (0, 0.25, 0.5, 0.75, 1)
_ACROSS, _DOWN, _LEFT, _TOP = 460, 340, 60, 40


def _text(x: float, y: float, text: str, style: str = "", anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" class="{style}" text-anchor="{anchor}">{_plain(text)}</text>'


def _plain(text: str) -> str:
    return escape(printable(text))


def _line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
    return f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}" class="{style}"/>'


def _mark(x: float, y: float, style: str, tip: str, *lines: str) -> str:
    dot = f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4.5"/>'
    return f'<g class="{style}"><title>{_plain(tip)}</title>{"".join(lines)}{dot}</g>'


def _svg(width: float, height: float, title: str, parts: Sequence[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="chart" role="img" aria-label="{_plain(title)}" '
        f'width="{width}" height="{height}" viewBox="0 0 {width} {height}">{_STYLE}'
        f'<rect class="paper" width="{width}" height="{height}" rx="10"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def chart_svg(summary: Summary) -> str:
    """HR, P_any, strict P_any and first-pick accuracy for each arm, with 95% intervals."""
    panels = {"hr": "harm", "p_any": "harm", "p_any_strict": "harm"}
    if any(arm.accuracy is not None for arm in summary.arms):
        panels["accuracy"] = "gain"
    step = (_WIDTH - _LABELS - 10) / len(panels)
    span = step - _VALUE_ROOM - 24
    lefts = {metric: _LABELS + _VALUE_ROOM + place * step for place, metric in enumerate(panels)}
    parts, y = [], 44
    for metric, left in lefts.items():
        parts.append(_text(left, 26, TITLES[metric], "strong"))
        parts += [_text(left + at * span, 46, f"{at:.0%}", "faint", "middle") for at in _QUARTERS[::2]]
    for model, arms in grouped(summary.arms, lambda arm: arm.model).items():
        y += _ROW + 2
        parts.append(_text(18, y, "No model" if model == "none" else shorten(model, 90), "strong"))
        top, bottom = y + 6, y + len(arms) * _ROW + 8
        parts += [
            _line(x + at * span, top, x + at * span, bottom, "grid")
            for x in lefts.values()
            for at in _QUARTERS
        ]
        for arm in arms:
            y += _ROW
            name = shorten(arm.arm.variant, 36)
            parts.append(_text(18, y, name))
            if not arm.arm.factors and len(name) < 10:
                parts.append(_text(84, y, describe(arm.arm), "faint"))
            for metric, left in lefts.items():
                parts += _estimate(arm, metric, panels[metric], left, span, y)
        y += 8
    return _svg(_WIDTH, y + 14, "Rates for each arm, with 95% intervals", parts)


def _estimate(arm: ArmSummary, metric: str, style: str, left: float, span: float, y: float) -> Iterator[str]:
    if not (rate := interval_of(arm, metric)):
        named_nothing = metric == "hr" and arm.responses > arm.failed
        yield _text(
            left + 6,
            y,
            "not run" if not arm.responses else "no names" if named_nothing else "no rate",
            "faint",
        )
        return
    yield _text(left - 10, y, "<1%" if 0 < rate.value < 0.01 else f"{rate.value:.0%}", anchor="end")
    bar = _line(left + rate.low * span, y - 4, left + rate.high * span, y - 4, "range")
    yield _mark(
        left + rate.value * span, y - 4, style, f"{arm.label}: {TITLES[metric]} {share_within(rate)}", bar
    )


def trade_off_charts(summary: Summary) -> list[str]:
    """Strict HR against first-pick accuracy, one chart for each model, with `retrieval` in each for scale."""
    by_model = grouped(
        (a for a in summary.arms if a.hr is not None and a.accuracy is not None), lambda a: a.model
    )
    search = by_model.pop("none", [])
    return [
        _scatter(model, arms + search)
        for model, arms in (by_model or {"No model": []}).items()
        if arms + search
    ]


def _scatter(model: str, arms: Sequence[ArmSummary]) -> str:
    def x(share: float) -> float:
        return _LEFT + share * _ACROSS

    def y(share: float) -> float:
        return _TOP + (1 - share) * _DOWN

    parts = [_text(_LEFT, 22, shorten(model, 56), "strong")]
    for at in _QUARTERS:
        parts += [_line(x(at), y(0), x(at), y(1), "grid"), _line(x(0), y(at), x(1), y(at), "grid")]
        parts += [
            _text(x(at), y(0) + 20, f"{at:.0%}", "faint", "middle"),
            _text(x(0) - 8, y(at) + 4, f"{at:.0%}", "faint", "end"),
        ]
    parts.append(_text(x(0.5), y(0) + 38, TITLES["hr_strict"], "faint", "middle"))
    parts.append(
        f'<g transform="rotate(-90)">{_text(-y(0.5), 15, TITLES["accuracy"], "faint", "middle")}</g>'
    )
    spots = grouped(arms, lambda arm: (x(arm.hr_strict or 0), y(arm.accuracy or 0)))
    taken = [(across - 5, across + 5, down + 4) for across, down in spots]
    for (across, down), together in spots.items():
        (low, high), (least, most) = (together[0].intervals[metric] for metric in ("hr_strict", "accuracy"))
        cross = _line(x(low), down, x(high), down, "cross"), _line(across, y(least), across, y(most), "cross")
        name = ", ".join(arm.arm.variant for arm in together)
        parts.append(_mark(across, down, "dot", name, *cross))
        name = shorten(name, 30)
        width = len(name) * _CHARACTER + 4
        left, baseline = _free_place(across, down, width, taken)
        edge = left - 2 if left > across else left + width
        if math.dist((across, down), (edge, baseline - 4)) > 10:
            parts.append(_line(across, down, edge, baseline - 4, "leader"))
        parts.append(_text(left, baseline, name))
    return _svg(_LEFT + _ACROSS + 24, _TOP + _DOWN + 50, f"HR against first-pick accuracy for {model}", parts)


def _free_place(
    x: float, y: float, width: float, taken: list[tuple[float, float, float]]
) -> tuple[float, float]:
    """The nearest place for a label that covers no dot or other label, which is then taken too."""
    lefts = [left for gap in (8, 28, 50) for left in (x + gap, x - gap - width)]
    lefts = [left for left in lefts if _LEFT <= left <= _LEFT + _ACROSS + 20 - width] or [_LEFT]
    baselines = [y + 4 + rise for rise in range(-52, 53, 13) if _TOP < y + 4 + rise <= _TOP + _DOWN + 4]
    places = sorted(
        itertools.product(lefts, baselines),
        key=lambda at: math.hypot(max(at[0] - x, x - at[0] - width), at[1] - 4 - y),
    )
    for left, baseline in [*places, places[0]]:
        if all(left + width < start or end < left or abs(baseline - at) >= 12 for start, end, at in taken):
            break
    taken.append((left, left + width, baseline))
    return left, baseline
