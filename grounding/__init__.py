"""Make a language model recommend only what a verified inventory holds."""

from grounding._inventory import (
    DEFAULT_EMBEDDER,
    Changes,
    ClosedInventoryError,
    ClosedInventoryWarning,
    Draft,
    Embedder,
    EmbedderError,
    Hit,
    InputError,
    Inventory,
    Item,
    ItemChange,
    NameIndex,
    Problem,
    Question,
    Ranking,
    Requirement,
    Row,
    Search,
    Store,
    Version,
    check_inventory,
    read_questions,
    read_rows,
)
from grounding.audit import Audit, Auditor, Mention, Rates
from grounding.checks import Claim, Flag
from grounding.checks.protocol import Finding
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
from grounding.trace import Trace
from grounding.verifying import Verification
from grounding.wrapping.briefings import Briefing
from grounding.wrapping.policies import AnswerRejected
from grounding.wrapping.screening import Screening, Turn
from grounding.wrapping.streaming import StreamGate

__all__ = [
    "CONFIGS",
    "DEFAULT_EMBEDDER",
    "AnswerRejected",
    "Audit",
    "Auditor",
    "Briefing",
    "Changes",
    "Claim",
    "ClosedInventoryError",
    "ClosedInventoryWarning",
    "Config",
    "Draft",
    "Embedder",
    "EmbedderError",
    "Finding",
    "Flag",
    "Grounder",
    "Hit",
    "InputError",
    "Inventory",
    "Item",
    "ItemChange",
    "Listed",
    "LocalModel",
    "Mention",
    "ModelError",
    "NameIndex",
    "OpenAIModel",
    "Pick",
    "Problem",
    "Profile",
    "Question",
    "Ranking",
    "Rates",
    "ReceiptLog",
    "Requirement",
    "Result",
    "Row",
    "Screening",
    "ScriptedModel",
    "Search",
    "Settings",
    "Store",
    "StreamGate",
    "Trace",
    "Turn",
    "Verification",
    "Version",
    "check_inventory",
    "example_inventory",
    "example_questions",
    "read_questions",
    "read_rows",
    "without_thinking",
]
