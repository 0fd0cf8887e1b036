import pytest

from grounding import Grounder, Inventory, OpenAIModel

TOOLS = [
    {
        "name": "KiCad",
        "aliases": ["KiCad EDA"],
        "description": "Draws schematics and lays out circuit boards.",
        "price": 0,
    },
    {"name": "LTspice", "description": "Simulates analogue circuits and switching regulators.", "price": 0},
    {"name": "PLECS", "description": "Simulates power converters and motor drives.", "price": 900},
    {"name": "Gerbv", "description": "Views Gerber files before fabrication.", "price": 0},
    {"name": "Protel", "description": "Lays out circuit boards.", "active": False, "replacement": "KiCad"},
]


@pytest.fixture
def tools():
    return Inventory.from_records(TOOLS)


@pytest.fixture
def remote(server):
    """A grounder over these records, whose model is the fake server."""

    def remote(records, model="m", **settings):
        model = OpenAIModel(model, base_url=server.url) if isinstance(model, str) else model
        return Grounder(Inventory.from_records(records), model, embedder=None, **settings)

    return remote
