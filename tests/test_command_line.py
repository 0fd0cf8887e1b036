"""What holds for every command: settings files, examples in the help, and errors with no traceback."""

import importlib
import json

import click
import pytest

from grounding.cli import COMMANDS
from tests.fake_server import completion


def commands(name, command):
    yield pytest.param(name.split(), command, id=name)
    for part, each in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {part}", each)


EVERY = [
    each
    for name, (module, _) in COMMANDS.items()
    for each in commands(name, importlib.import_module(module).command)
]


@pytest.mark.parametrize(("words", "command"), EVERY)
def test_the_help_has_an_example(run, words, command):
    shown = run(*words, "--help")
    assert shown.status == 0
    assert f"grounding {' '.join(words)}" in shown.out.partition("Example")[2]


@pytest.mark.parametrize(("words", "command"), [each for each in EVERY if each.id not in ("demo", "score")])
@pytest.mark.parametrize("content", [None, b"\x00\xff\xfe\x01" * 9], ids=["missing", "binary"])
def test_a_missing_or_binary_file_is_a_clear_error(run, tmp_path, monkeypatch, words, command, content):
    monkeypatch.chdir(tmp_path)
    if content:
        (tmp_path / "given").write_bytes(content)
    needed = [each for each in command.params if each.required]
    given = [
        [*each.opts[:1] * isinstance(each, click.Option), *["given"] * max(1, each.nargs)] for each in needed
    ]
    done = run(*words, *(word for each in given for word in each))
    if words == ["receipts", "key"] and not content:
        assert done.status == 0
    else:
        assert (done.status, bool(done.err)) == (2, True)


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "tools.csv").write_text(
        "Label,description,price\nKiCad,Lays out boards,free\nAltium,Lays out boards,paid\n"
    )
    monkeypatch.chdir(tmp_path)

    def project(more=""):
        shared = 'inventory = "tools.csv"\nmodel = "none"\nembedder = "none"\ncolumn = {name = "Label"}\n'
        (tmp_path / "grounding.toml").write_text(shared + more)

    return project


def picked(done):
    return [item["name"] for item in done.lines()[0]["items"]]


def test_a_settings_file_saves_repeating_options(run, project):
    project('[commands.ask]\nwhere = ["price=paid"]\njson = true\n[commands.inventory.search]\njson = true\n')
    assert picked(run("ask", "What lays out boards?")) == ["Altium"]
    assert picked(run("ask", "What lays out boards?", "--where", "price=free")) == ["KiCad"]
    assert len(picked(run("inventory", "search", "boards"))) == 2
    assert "gerbv" in run("inventory", "list", "--inventory", "example").out


def test_paths_are_relative_to_the_file_and_the_environment_wins(run, project, tmp_path, monkeypatch):
    project('where = "price=paid"\n')
    monkeypatch.chdir(tmp_path.parent)
    monkeypatch.setenv("GROUNDING_SETTINGS", str(tmp_path / "grounding.toml"))
    monkeypatch.setenv("GROUNDING_WHERE", "price=free")
    assert picked(run("ask", "--json", "What lays out boards?")) == ["KiCad"]


def test_the_server_goes_only_with_a_model_on_a_server(run, project, server):
    project(f'base_url = "{server.url}"\n')
    server.script(completion({"picks": [{"name": "Altium"}]}))
    assert (run("ask", "What lays out boards?").status, server.requests) == (0, [])
    assert picked(run("ask", "--json", "--model", "openai:m", "What lays out boards?")) == ["Altium"]


@pytest.mark.parametrize(
    ("more", "told"),
    [
        ("max_picks = 2", "[commands.ask]"),
        ("[commands.serve]\nprot = 1", "'prot'"),
        ('[commands.serve]\napi_key = "sk-secret"', "GROUNDING_API_KEY"),
        ("commands = 3", "as a table"),
        ("= =", "not TOML"),
    ],
)
def test_a_bad_settings_file_says_what_to_change(run, project, more, told):
    project(more)
    done = run("serve")
    assert (done.status, told in done.err, "sk-secret" in done.err) == (2, True, False)


def test_markup_and_escapes_in_a_name_stay_text(run, tmp_path):
    name = "[bold]<b>Zap\x1b]0;x\x07"
    (tmp_path / "tools.json").write_text(json.dumps([{"name": name, "description": "Lays out boards"}]))
    source = ("--inventory", tmp_path / "tools.json")
    lexical = (*source, "--embedder", "none", "Lays out boards")
    for words in (
        ("inventory", "list", *source),
        ("inventory", "search", *lexical),
        ("ask", "--model", "none", *lexical),
    ):
        out = run(*words).out
        assert "[bold]<b>Zap" in out and "\x1b" not in out and "\x07" not in out
