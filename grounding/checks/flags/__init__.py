"""Red flags: signs in an answer's own form and wording that it should not be trusted."""

from grounding.checks.flags.check import FlagCheck

__all__ = ["FlagCheck"]
