import pytest

from grounding import Grounder, Inventory
from tests.ask.conftest import TOOLS


@pytest.fixture(scope="session")
def grounder():
    return Grounder(Inventory.from_records([*TOOLS, "Git", "GitLab", "Yahoo! Pipes"]), None, embedder=None)
