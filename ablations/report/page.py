"""The report as one HTML page, with no scripts and nothing to fetch."""

from collections.abc import Iterator
from importlib.resources import files

from ablations.conclusions import describe
from ablations.contrasts import TESTED, Readings
from ablations.reading import Reading
from ablations.report import charts, tables, wording
from ablations.stats import ALPHA
from ablations.summary import Summary
from grounding import Mention
from grounding.cli.output import printable
from grounding.rendering import counted

_NAMES_SHOWN, _NAMES_FOLDED = 15, 300


def render_page(summary: Summary, readings: Readings) -> str:
    import jinja2

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals |= {"describe": describe, "counted": counted, "pieces": _pieces}
    template = environment.from_string(files("ablations.report").joinpath("page.html").read_text("utf-8"))
    page = template.render(
        summary=summary,
        readings=readings,
        names=(summary.outside_names[:_NAMES_SHOWN], summary.outside_names[_NAMES_SHOWN:_NAMES_FOLDED]),
        tested=TESTED,
        alpha=ALPHA,
        charts=charts,
        tables=tables,
        wording=wording,
    )
    return printable(page.replace("\r\n", "\n"))


def _pieces(reading: Reading) -> Iterator[tuple[str, Mention | None]]:
    """The text in order, each piece with the mention that it is, if any."""
    position = 0
    for mention in reading.mentions:
        if mention.start >= position:
            yield reading.text[position : mention.start], None
            yield mention.text, mention
            position = mention.end
    yield reading.text[position:], None
