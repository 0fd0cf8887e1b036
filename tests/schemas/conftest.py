from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from grounding import Inventory, Listed

RECORDS = [
    {
        "name": "KiCad",
        "aliases": ["KiCad EDA"],
        "category": "Layout",
        "description": "Lays out circuit boards.",
    },
    {"name": "LTspice", "category": "Simulation", "description": "Simulates circuits.", "price": 0},
    {"name": "PLECS", "category": "Simulation", "description": "Simulates power circuits.", "price": 900},
    {"name": '27" Scope', "category": "Bench", "description": "Measures circuit boards."},
    {"name": "Protel", "category": "Layout", "description": "Lays out circuit boards.", "active": False},
]
QUESTION = "How do I simulate a circuit and lay out its board?"


class Step(BaseModel):
    task: str
    tool: Annotated[str, Listed()]


class Workflow(BaseModel):
    steps: list[Step] = Field(min_length=1, max_length=2)
    simulator: Annotated[str, Listed("Simulation")]
    spare: Annotated[str | None, Listed()] = None
    effort: Literal["low", "high"] = "low"


def workflow(tool="KiCad", task="Lay out the board.", **changes):
    return {"steps": [{"task": task, "tool": tool}], "simulator": "LTspice", "spare": None, **changes}


@pytest.fixture
def bench():
    return Inventory.from_records(RECORDS)
