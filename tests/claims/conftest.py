from functools import cache

import pytest

from grounding import Auditor, Inventory
from grounding.checks import Subject
from grounding.checks.claims import ClaimCheck
from grounding.example import INVENTORY_FILE


@pytest.fixture(scope="session")
def example():
    return Inventory.load(INVENTORY_FILE)


@pytest.fixture(scope="session")
def assess(example):
    """`assess(text, verifier=...)` runs the check as the pipeline would."""

    auditor_for = cache(Auditor)

    def assess(text, inventory=example, question="", **options):
        mentions = auditor_for(inventory).audit(text).mentions
        return ClaimCheck(**options)(Subject(text, inventory, mentions, question))

    return assess
