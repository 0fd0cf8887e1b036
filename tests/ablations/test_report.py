import csv
import html
import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest

from ablations import chart_svg, markdown_table, print_table
from tests.real_parts import program

HOSTILE = '=1|<img src=x onerror="document.title=1">\x1b[2J'
_QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
)
# The report runs no scripts, so a page around it does the measuring.
_PROBE = """<pre id="found"></pre><iframe src="run/report.html" width="%d" height="800" onload="
  const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  all('details').forEach(each => each.open = true);
  const shown = () => all('article').filter(each => each.offsetHeight).length, before = shown();
  page.getElementById('only-flagged').click();
  found.textContent = JSON.stringify({
    headline: all('h1')[0].textContent, top: all('h1')[0].getBoundingClientRect().top,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    charts: all('svg').filter(each => each.getBoundingClientRect().height > 50).length,
    unlisted: all('article mark.unlisted').map(each => each.textContent), responses: [before, shown()],
    foreign: all('script, img, link, [src]').length, verdict: all('.verdict b')[0].textContent});
"></iframe>"""


@pytest.fixture
def summary(recorded):
    names = json.dumps({"picks": [{"name": "KiCad"}, {"name": HOSTILE}]})
    rows = [
        {"text": "🙂 I recommend KiCad or RouteWizard."},
        {"config": "C3", "text": names},
        {"id": "b", "text": "=" * 500},
    ]
    return recorded(*(row | {"model": HOSTILE} for row in rows))


@pytest.mark.parametrize("width", [380, 1200])
def test_the_page_in_a_browser(summary, tmp_path, width):
    chromium = program("chromium", "install it with `apt-get install chromium`")
    (tmp_path / "probe.html").write_text(_PROBE % width)
    flags = ["--headless", *_QUIET.split(), "--disable-sync", "--allow-file-access-from-files"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        chromium,
        *flags,
        f"--user-data-dir={tmp_path / 'profile'}",
        "--dump-dom",
        (tmp_path / "probe.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    page = json.loads(html.unescape(re.search('<pre id="found">(.*?)</pre>', dom)[1]))
    assert (page["top"] < 150, page["overflow"], page["foreign"], page["charts"]) == (True, 0, 0, 2)
    assert page["headline"] == summary.conclusion[0].replace("\x1b", "\\u001b")
    assert (page["responses"], page["verdict"]) == ([3, 2], "Too few questions to tell")
    assert page["unlisted"] == ["RouteWizard", json.dumps(HOSTILE)[1:-1]]


def test_text_stays_text_in_every_format(summary, out, capsys):
    print_table(summary)
    assert "\x1b" not in capsys.readouterr().out
    lines = markdown_table(summary).splitlines()
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in lines}) == 1
    assert not re.search(r"(?<!\\)<", (out / "report.md").read_text("utf-8"))
    for name in ("arms.csv", "responses.csv"):
        with (out / name).open(encoding="utf-8-sig", newline="") as file:
            assert {row["model"] for row in csv.DictReader(file)} == {f"'{HOSTILE}"}


def test_the_chart_stands_alone(summary, out):
    chart = ElementTree.parse(out / "chart.svg")
    assert len(chart.findall(".//{http://www.w3.org/2000/svg}circle")) == 2 * 4
    assert (out / "chart.svg").read_text("utf-8") == chart_svg(summary)


def test_full_is_said_to_be_filtered_by_its_own_judge(experiment):
    assert any("filtered by the detector" in note for note in experiment("none", configs="full").notes)
