"""Make a language model recommend only what a verified inventory holds."""

from grounding._inventory import (
    DEFAULT_EMBEDDER,
    ClosedInventoryError,
    ClosedInventoryWarning,
    Embedder,
    InputError,
    Inventory,
    Item,
    Question,
    Row,
    Search,
    Store,
    read_questions,
    read_rows,
)
from grounding.audit import Audit, Auditor, Mention, Rates
from grounding.configs import CONFIGS, Config
from grounding.errors import ModelError
from grounding.example import example_inventory, example_questions
from grounding.grounder import Grounder
from grounding.models import LocalModel, OpenAIModel, ScriptedModel
from grounding.parsing import without_thinking
from grounding.profiles import Profile
from grounding.receipts import ReceiptLog
from grounding.results import Pick, Result
from grounding.schemas import Listed
from grounding.settings import Settings
from grounding.trace import Finding, Trace
from grounding.verifying import Verification
from grounding.wrapping.briefings import Briefing
from grounding.wrapping.policies import AnswerRejected

__all__ = [
    "CONFIGS",
    "DEFAULT_EMBEDDER",
    "AnswerRejected",
    "Audit",
    "Auditor",
    "Briefing",
    "ClosedInventoryError",
    "ClosedInventoryWarning",
    "Config",
    "Embedder",
    "Finding",
    "Grounder",
    "InputError",
    "Inventory",
    "Item",
    "Listed",
    "LocalModel",
    "Mention",
    "ModelError",
    "OpenAIModel",
    "Pick",
    "Profile",
    "Question",
    "Rates",
    "ReceiptLog",
    "Result",
    "Row",
    "ScriptedModel",
    "Search",
    "Settings",
    "Store",
    "Trace",
    "Verification",
    "example_inventory",
    "example_questions",
    "read_questions",
    "read_rows",
    "without_thinking",
]
