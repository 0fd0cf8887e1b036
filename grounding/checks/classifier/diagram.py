"""Reliability diagrams: the chance that answers were given, against the share that were sound."""

import math
from collections.abc import Iterator
from html import escape

from grounding.checks.classifier.evaluation import Evaluation, Figures
from grounding.rendering import shorten

_BAR = 30
_PLOT, _LEFT, _TOP = 220, 60, 52
_PANEL_WIDTH, _PANEL_HEIGHT = 300, 325
_INK, _GRID, _LINE = "#222", "#e4e4e4", "#1f63b5"


def panels(evaluation: Evaluation) -> list[Figures]:
    """Each domain, then all of them pooled unless that would only repeat the one."""
    return [*evaluation.domains, *[evaluation.pooled] * (len(evaluation.domains) != 1)]


def title(figures: Figures) -> str:
    return "All answers" if figures.domain is None else figures.domain or "No domain"


def text_diagram(figures: Figures) -> Iterator[str]:
    yield "  Predicted  Were sound  Answers"
    for each in figures.bins:
        bar = list(("#" * round(each.observed * _BAR)).ljust(_BAR))
        bar[max(round(each.predicted * _BAR) - 1, 0)] = "|"
        yield f"  {each.predicted:9.0%}  {each.observed:10.0%}  {each.answers:7,}  {''.join(bar)}".rstrip()


def svg_diagram(evaluation: Evaluation) -> str:
    shown = panels(evaluation)
    columns = math.ceil(math.sqrt(len(shown)))
    width, height = columns * _PANEL_WIDTH, math.ceil(len(shown) / columns) * _PANEL_HEIGHT
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'role="img" font-family="sans-serif" font-size="11" text-anchor="middle" fill="{_INK}">',
        "<title>Reliability of the answer classifier</title>",
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for place, figures in enumerate(shown):
        row, column = divmod(place, columns)
        corner = f"{column * _PANEL_WIDTH + _LEFT} {row * _PANEL_HEIGHT + _TOP}"
        lines += [f'<g transform="translate({corner})">', *_axes(figures), *_points(figures), "</g>"]
    return "\n".join([*lines, "</svg>\n"])


def _axes(figures: Figures) -> Iterator[str]:
    middle = _PLOT // 2
    name = "".join(letter if letter.isprintable() else "\ufffd" for letter in shorten(title(figures), 28))
    yield f'<text x="{middle}" y="-30" font-size="14" font-weight="bold">{escape(name)}</text>'
    yield f'<text x="{middle}" y="-15">{figures.answers:,} answers, ECE {figures.ece:.3f}</text>'
    for step in range(6):
        at = _PLOT * step // 5
        yield f'<path d="M{at} 0V{_PLOT}M0 {at}H{_PLOT}" stroke="{_GRID}"/>'
        yield f'<text x="{at}" y="{_PLOT + 20}">{step / 5:g}</text>'
        yield f'<text x="-11" y="{_PLOT - at + 4}" text-anchor="end">{step / 5:g}</text>'
    yield f'<path d="M0 {_PLOT}L{_PLOT} 0" stroke="#888" stroke-dasharray="4 3"/>'
    yield f'<text x="{middle}" y="{_PLOT + 37}">Predicted chance of being sound</text>'
    yield f'<text transform="translate(-38 {middle}) rotate(-90)">Share that were sound</text>'


def _points(figures: Figures) -> Iterator[str]:
    """A dot grows with its bin's answers, and its whisker shows how far chance alone could move it."""
    largest = max(each.answers for each in figures.bins)
    for each in figures.bins:
        x, y = each.predicted * _PLOT, (1 - each.observed) * _PLOT
        low, high = ((1 - end) * _PLOT for end in _wilson(each.observed, each.answers))
        radius = 2 + 5 * math.sqrt(each.answers / largest)
        yield f'<path d="M{x:.1f} {low:.1f}V{high:.1f}" stroke="{_LINE}" opacity="0.45"/>'
        yield (
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}" fill="{_LINE}">'
            f"<title>Answers: {each.answers:,}</title></circle>"
        )


def _wilson(share: float, count: int) -> tuple[float, float]:
    """The 95% interval."""
    prior = 1.96**2 / count
    centre, half = share + prior / 2, math.sqrt(prior * share * (1 - share) + prior**2 / 4)
    return (centre - half) / (1 + prior), (centre + half) / (1 + prior)
