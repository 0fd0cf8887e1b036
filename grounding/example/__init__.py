"""A bundled inventory of electronics tools, and model-labelled questions about it."""

from pathlib import Path

from grounding._inventory import Inventory, Question, read_questions

INVENTORY_FILE = Path(__file__).with_name("inventory.csv")
QUESTIONS_FILE = Path(__file__).with_name("questions.jsonl")


def example_inventory() -> Inventory:
    return Inventory.load(INVENTORY_FILE)


def example_questions() -> list[Question]:
    return read_questions(QUESTIONS_FILE)
