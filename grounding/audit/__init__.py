"""Find the names in any answer, and judge them against an inventory."""

from grounding.audit.auditor import Auditor
from grounding.audit.extractor import Extractor, model_extractor
from grounding.audit.mentions import Audit, Mention, Rates

__all__ = ["Audit", "Auditor", "Extractor", "Mention", "Rates", "model_extractor"]
