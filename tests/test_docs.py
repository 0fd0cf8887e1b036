"""The manual's self-contained examples run, and its links lead somewhere."""

import importlib
import io
import re
import shlex
from itertools import takewhile
from pathlib import Path

import pytest

from grounding.cli import COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# An example that reads the user's own files or calls their server cannot run here.
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    if "assert " in code
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_holds(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text("utf-8"))
    assert [(file, at) for file, at in links if at not in anchors_of(page.parent / (file or page.name))] == []


def commands_in(page):
    """The words of each shell command in a page."""
    for block in re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        for line in block.replace("\\\n", " ").splitlines():
            yield shlex.split(line, comments=True)


def options_of(words):
    command = importlib.import_module(COMMANDS[words[0]][0]).command
    command = command.commands[words[1]] if hasattr(command, "commands") else command
    return {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_have_their_options_and_those_on_the_example_run(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GROUNDING_MODEL", "none")
    for words in commands_in(page):
        if words[:1] == ["echo"] and words[2] == ">":
            Path(words[3]).write_text(words[1])
        if "grounding" not in words:
            continue
        given = list(takewhile(lambda word: word != ">", words[words.index("grounding") + 1 :]))
        assert {word for word in given if word.startswith("--")} <= options_of(given)
        needs_more = any(re.match(r"hf:|openai:|workflow", word) for word in given)
        if ("example" in given or given[0] == "receipts") and not needs_more:
            piped = words[1] if words[0] == "echo" else ""
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
            done = run(*given)
            # Each piped example shows a finding.
            assert done.status == bool(piped), (given, done.err)
