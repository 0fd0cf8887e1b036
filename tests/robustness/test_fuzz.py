"""Damaged and hostile input ends in a result or in our own error, never in anything else."""

import contextlib
import json
import subprocess
import sys
import warnings

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from grounding import ClosedInventoryError, Grounder, Inventory, ScriptedModel, read_questions
from grounding.logs import read_answers
from tests.ask.conftest import TOOLS

seeded = settings(
    max_examples=120, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
INVENTORY = Inventory.from_records(TOOLS)
GROUNDER = Grounder(INVENTORY, None, embedder=None)
PIECES = [
    *(
        '{"picks":',
        '[{"name":',
        '"KiCad"',
        '"Zap"',
        '"Protel"',
        ',"reason":',
        "null",
        "1e999",
        "\\ud800",
        "\\u0000",
    ),
    *(
        "<think>",
        "</think>",
        "```",
        "```json\n",
        "KiCad",
        "PLECS is",
        " free",
        " not ",
        " 900",
        "It",
        "RouteWizard Pro",
    ),
    *(
        "\n- ",
        "\n1. ",
        "\n## ",
        "**",
        "| ",
        "|---|",
        ". ",
        ": ",
        " and ",
        "probably",
        "all five",
        "\ud800",
        "\x1b[31m",
    ),
    *'{}[]",\\\n\r\t 立',
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)
values = st.recursive(
    st.sampled_from(["KiCad", "Zap", "Protel", "", None, 1, True]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["picks", "name", "reason"]), inner)
    ),
    max_leaves=8,
)


@seeded
@given(texts | values.map(json.dumps), st.sampled_from(["C4", "C5"]))
def test_no_reply_puts_an_unlisted_name_in_a_result(reply, config):
    model = ScriptedModel(reply.encode(errors="replace").decode())
    result = GROUNDER.with_options(model=model, config=config).ask("What lays out circuit boards?")
    assert all(INVENTORY.get(item.id).active for item in result.items)
    assert json.loads(result.trace.model_dump_json())["format"] == 1


@seeded
@given(texts)
def test_every_span_of_a_verdict_lies_in_its_text(text):
    verdict = GROUNDER.verify(text)
    assert all(text[each.start : each.end] == each.text for each in verdict.mentions)
    assert all(0 <= each.start <= each.end <= len(text) for each in (*verdict.claims, *verdict.flags))


@seeded
@given(texts, st.sampled_from(["reject", "remove"]))
def test_no_name_that_fails_gets_through_a_wrapper(text, policy):
    result = GROUNDER.wrap(lambda question: text, policy=policy)("What lays out boards?")
    assert not any(mention.fails for mention in result.mentions)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    paths = [folder / f"tools.{suffix}" for suffix in ("csv", "tsv", "json", "jsonl", "yaml", "xlsx")]
    for path in paths:
        INVENTORY.export(path)
    return [(path, path.read_bytes()) for path in paths]


DAMAGE = [
    b"",
    b'"',
    b"\0",
    b"\xff",
    b"\n",
    b"\r",
    b",",
    b";",
    b"{",
    b"[",
    b": ",
    b"&a ",
    b"*a",
    b"!!x ",
    b"\\ud800",
    b"9" * 5000,
]
edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 30), st.sampled_from(DAMAGE) | st.binary(max_size=4)),
    min_size=1,
    max_size=4,
)


@settings(seeded, max_examples=400)
@given(st.integers(0, 5), edits)
def test_a_damaged_file_is_read_or_clearly_refused(samples, which, edits):
    path, data = samples[which]
    for place, length, new in edits:
        at = int(place * len(data))
        data = data[:at] + new + data[at + length :]
    path.write_bytes(data)
    for read in (Inventory.load, read_questions, read_answers):
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(ClosedInventoryError):
            assert all(each is not None for each in read(path))


OVERSIZED = {
    "name.csv": ("name\n" + "x" * 301, "300"),
    "deep.json": ("[" * 100_000, "nest"),
    "deep.yaml": ("[" * 100_000, "nest"),
    "bomb.yaml": (
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)),
        "anchors",
    ),
}
UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
from grounding.cli import main
print([main(["inventory", "list", "--inventory", path]) for path in sys.argv[1:]])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap on memory.")
def test_input_past_a_limit_is_refused_within_a_gigabyte(tmp_path):
    for name, (content, _) in OVERSIZED.items():
        (tmp_path / name).write_text(content)
    paths = [tmp_path / name for name in OVERSIZED]
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP, *paths], capture_output=True, text=True)
    assert done.stdout.strip() == str([2] * len(paths))
    for message, (_, cause) in zip(done.stderr.split("Error: ")[1:], OVERSIZED.values(), strict=True):
        assert cause in message
