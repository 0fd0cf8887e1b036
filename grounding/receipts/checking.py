"""Check a log of receipts with the public key alone."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from grounding._inventory import InputError
from grounding.receipts.keys import load_public_key
from grounding.receipts.log import MAX_LINE
from grounding.receipts.receipt import Receipt, is_torn, read_receipt

_MOST_PROBLEMS = 20


class LogCheck(BaseModel, frozen=True):
    receipts: int
    """How many bear a good signature."""
    head: str | None
    """The digest of the last. Keep it elsewhere: only that shows a log that was cut short."""
    problems: tuple[str, ...]
    torn_tail: bool = False
    """The log ends in half a receipt, as after a crash. The next writer cuts it off."""

    @property
    def intact(self) -> bool:
        return not self.problems


def check_log(
    path: str | os.PathLike[str],
    public_key: str | os.PathLike[str],
    *,
    head: str | None = None,
    each: Callable[[Receipt], object] = lambda receipt: None,
) -> LogCheck:
    """`head` is the digest of a receipt that the log must still hold. `each` is given every well-signed one."""
    key = load_public_key(public_key)
    # An empty one, as from a shell variable that was never set, must not pass for a check that was made.
    if head is not None and not re.fullmatch("[0-9a-f]{64}", head := head.strip().lower()):
        raise InputError("The head is a receipt's digest, of 64 hex digits, as an earlier check printed it.")
    if not Path(path).is_file():
        raise InputError(f"There is no log at {path}.")
    problems: list[str] = []
    last, count, torn, unseen, after_bad_line = None, 0, False, head, False
    with Path(path).open("rb") as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE), b""), 1):
            receipt, problem = read_receipt(line), ""
            if len(line) < MAX_LINE and is_torn(line):
                torn = True
            elif not receipt:
                problem = "is not a receipt, or was edited"
            elif not receipt.is_signed_by(key):
                same_key = receipt.key == key.public_bytes_raw().hex()
                problem = "was edited" if same_key else "is signed with another key"
            else:
                if receipt.previous != (last.digest if last else None) and not after_bad_line:
                    after = f"receipt {last.number}" if last else "the start"
                    problem = f"holds receipt {receipt.number}, which does not follow {after}"
                    problem += ": some were removed or moved"
                last, count = receipt, count + 1
                unseen = None if unseen == receipt.digest else unseen
                each(receipt)
            after_bad_line = last is not receipt or not receipt
            if problem and len(problems) < _MOST_PROBLEMS:
                problems.append(f"Line {number} {problem}.")
    if unseen:
        problems.append(f"No receipt has the digest {unseen}: the log was cut short or replaced.")
    return LogCheck(
        receipts=count, head=last.digest if last else None, problems=tuple(problems), torn_tail=torn
    )
