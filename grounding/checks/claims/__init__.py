"""Check what an answer says about listed items against their records and your documents."""

from grounding.checks.claims.check import ClaimCheck
from grounding.checks.claims.evidence import Documents, EvidenceSource
from grounding.checks.claims.verifiers import Judgement, Verifier, load_verifier

__all__ = ["ClaimCheck", "Documents", "EvidenceSource", "Judgement", "Verifier", "load_verifier"]
