"""Labelled answers with a signal to learn."""

from random import Random

from grounding import Auditor, Inventory
from grounding.checks import Subject
from grounding.checks.classifier import Example

INVENTORY = Inventory.from_records(
    [
        {"name": "KiCad", "description": "Draws schematics and routes boards.", "licence": "GPL"},
        {
            "name": "LTspice",
            "description": "Simulates analogue circuits quickly.",
            "aliases": ["SwitcherCAD"],
        },
        {"name": "Gerbv", "description": "Shows fabrication files in layers."},
    ]
)
INVENTED = ["orders parts overnight", "writes firmware by itself", "won 12 awards", "ships with Quantum Mode"]
FILLER = ["Indeed.", "Good luck.", "Enjoy it.", "That is all there is to it.", "Have fun with the project."]


def pairs(count, domain="", seed=0):
    """For each question, one answer from the record and one invented."""
    random, examples = Random(seed), []
    for number in range(count):
        item = random.choice(list(INVENTORY))
        shared = {"question": f"Which tool suits job {domain}{seed}x{number}?", "domain": domain}
        for hallucinated, claim in (False, item.description.lower()), (True, random.choice(INVENTED) + "."):
            text = f"{item.name} {claim} {random.choice(FILLER)}"
            examples.append(Example(text, hallucinated, context=f"{item.name}: {item.description}", **shared))
    return examples


def rows(examples):
    return [{"answer": e.answer, "hallucinated": e.hallucinated, "question": e.question} for e in examples]


def subject(text, question="Which tool suits job 7?"):
    return Subject(text, INVENTORY, Auditor(INVENTORY).audit(text, question=question).mentions, question)
