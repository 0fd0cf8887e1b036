import pytest

from grounding import Auditor, Inventory
from grounding.checks import Subject
from grounding.checks.flags import FlagCheck

INVENTORY = Inventory.from_records(
    [
        {"name": "KiCad", "category": "PCB design"},
        {"name": "DipTrace", "category": "PCB design"},
        {"name": "LibrePCB", "category": "PCB design"},
        {"name": "Protel", "category": "PCB design", "active": False},
        {"name": "LTspice", "category": "Simulation"},
        {"name": "ngspice", "category": "Simulation"},
        {
            "name": "Xyce",
            "category": "Simulation",
            "description": "Probably the fastest solver, used by 60% of laboratories.",
            "rating": 4.5,
        },
        {"name": "Presumably Pro", "category": "Calculators"},
    ]
)


@pytest.fixture(scope="session")
def subject():
    auditor = Auditor(INVENTORY)
    return lambda text, question="": Subject(text, INVENTORY, auditor.audit(text).mentions, question)


@pytest.fixture
def flagged(subject):
    """The kind and the words of each flag."""

    def flagged(text, question="", **options):
        flags = FlagCheck(**options)(subject(text, question)).flags
        return [(flag.kind, text[flag.start : flag.end]) for flag in flags]

    return flagged
