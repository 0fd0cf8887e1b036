"""Checks beyond names. Each one turns an answer into findings and a score; see `Check`."""

from grounding.checks.protocol import Assessment, Check, Claim, Evidence, Finding, Flag, Subject

__all__ = ["Assessment", "Check", "Claim", "Evidence", "Finding", "Flag", "Subject"]
