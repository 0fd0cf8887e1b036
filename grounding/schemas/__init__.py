"""Users' own answer schemas, in which marked fields name items of the inventory."""

from grounding.schemas.gbnf import gbnf
from grounding.schemas.marks import Listed

__all__ = ["Listed", "gbnf"]
