import pytest

from grounding import Grounder, Inventory, ScriptedModel
from grounding.checks import Assessment, Finding

RECORDS = [
    {
        "name": "KiCad",
        "description": "Lays out circuit boards.",
        "price": "free",
        "platforms": ["Windows", "Linux"],
    },
    {
        "name": "Altium Designer",
        "description": "Lays out circuit boards.",
        "price": "paid",
        "platforms": ["Windows"],
    },
    {
        "name": "LTspice",
        "description": "Simulates circuits.",
        "price": "free",
        "platforms": ["Windows", "macOS"],
    },
]
QUESTION = "What lays out circuit boards?"
picks = ScriptedModel.picks


class Hedges:
    """A user's own check: each "perhaps" halves the score, and one is allowed."""

    name = "hedges"

    def __init__(self):
        self.options = {"allowed": 1}

    def __call__(self, subject):
        count = subject.text.count("perhaps")
        findings = [Finding(kind="hedge", message=f"It hedges {count} times.")] * (count > 1)
        return Assessment(check=self.name, score=0.5**count, findings=findings)


@pytest.fixture(scope="session")
def base():
    return Grounder(Inventory.from_records(RECORDS), None, embedder=None)


@pytest.fixture
def ask(base):
    def ask(*replies, **options):
        model = ScriptedModel(*replies)
        return base.with_options(model=model, **options).ask(QUESTION), model.requests

    return ask
