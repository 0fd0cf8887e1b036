"""Audit whole logs, report the names outside the inventory, and apply the owner's decisions on them."""

from grounding.logs.auditing import audit_logs
from grounding.logs.entries import Answer, Audited, Skipped
from grounding.logs.reading import read_answers
from grounding.logs.reports import write_report
from grounding.logs.review import apply_review, write_review
from grounding.logs.summary import Example, Group, NameRow, Summary

__all__ = [
    "Answer",
    "Audited",
    "Example",
    "Group",
    "NameRow",
    "Skipped",
    "Summary",
    "apply_review",
    "audit_logs",
    "read_answers",
    "write_report",
    "write_review",
]
