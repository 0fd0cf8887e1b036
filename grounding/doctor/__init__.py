"""Find out what one OpenAI-compatible endpoint really enforces, in a few small calls. Not part of the public API."""

from grounding.doctor.endpoint import Endpoint
from grounding.doctor.examination import PROMPT_TOKENS, Diagnosis, examine

__all__ = ["PROMPT_TOKENS", "Diagnosis", "Endpoint", "examine"]
