"""Signed receipts for decisions, chained in an append-only log."""

from grounding.receipts.checking import LogCheck, check_log
from grounding.receipts.keys import create_keys
from grounding.receipts.log import ReceiptLog
from grounding.receipts.receipt import Decision, Receipt, digest_of, policy_digest

__all__ = [
    "Decision",
    "LogCheck",
    "Receipt",
    "ReceiptLog",
    "check_log",
    "create_keys",
    "digest_of",
    "policy_digest",
]
