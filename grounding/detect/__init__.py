"""Find tool names in any answer, with no inventory and no language model."""

from .confidence import BLOCK_CONFIDENCE, REPORT_CONFIDENCE
from .finder import FoundName, find_names
from .jsontext import Readable, readable

__all__ = ["BLOCK_CONFIDENCE", "REPORT_CONFIDENCE", "FoundName", "Readable", "find_names", "readable"]
