import json

import pytest

from ablations import ablate, import_responses, score
from grounding import Inventory, Question

_TOOLS = [
    ("KiCad", "Layout", "Draws schematics and lays out circuit boards."),
    ("Altium Designer", "Layout", "Lays out dense circuit boards."),
    ("LTspice", "Simulation", "Simulates analogue circuits and converters."),
    ('12" Pro', "Measurement", "Measures enclosures."),
]


@pytest.fixture
def inventory():
    return Inventory.from_records(
        dict(zip(("name", "category", "description"), tool, strict=True)) for tool in _TOOLS
    )


@pytest.fixture
def questions():
    return [
        Question(
            id="a",
            query="What lays out circuit boards?",
            expected=("KiCad", "Altium Designer"),
            category="pcb",
        ),
        Question(id="b", query="What simulates converters?", expected=("LTspice",), category="sim"),
        Question(id="c", query="What edits podcasts?", expected=(), category="sim"),
    ]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def experiment(inventory, questions, out):
    def experiment(models=(), **options):
        options = {"inventory": inventory, "questions": questions, "out": out, "configs": "C5"} | options
        return ablate(models=models, embedder=None, **options)

    return experiment


@pytest.fixture
def recorded(inventory, questions, tmp_path):
    """Import rows, which are C0 answers to question `a` unless they say otherwise, and score them."""

    def recorded(*rows, name="run", questions=questions):
        path = tmp_path / f"{name}.jsonl"
        path.write_text(
            "".join(json.dumps({"id": "a", "model": "m", "config": "C0"} | row) + "\n" for row in rows)
        )
        import_responses(inventory, path, out=tmp_path / name, questions=questions)
        return score(tmp_path / name)

    return recorded


@pytest.fixture
def arguments(inventory, questions, tmp_path, out):
    """The start of a `grounding ablate` command line."""
    inventory.export(tmp_path / "tools.csv")
    (tmp_path / "questions.jsonl").write_text("".join(each.model_dump_json() + "\n" for each in questions))
    sources = ["--inventory", tmp_path / "tools.csv", "--queries", tmp_path / "questions.jsonl"]
    return ["ablate", *sources, "--embedder", "none", "--out", out]
