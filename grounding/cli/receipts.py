"""`grounding receipts`"""

from pathlib import Path

import click

from grounding.cli.output import DONE, FINDINGS, note, say, say_json
from grounding.cli.sources import json_option
from grounding.receipts import Receipt, check_log, create_keys, digest_of


@click.group("receipts")
def command() -> None:
    """Make a signing key, and check a log of receipts.

    \b
    Example:
      grounding receipts key signing.key
    """


@command.command("key")
@click.argument("file", type=Path)
def key_command(file: Path) -> int:
    """Write a private key to FILE, for its owner alone, and the public key to FILE.pub.

    \b
    Example:
      grounding receipts key signing.key
    """
    public = create_keys(file)
    say(f"Wrote {file}, which signs: keep it secret. Give {public} to whoever checks the log.")
    return DONE


@command.command("check")
@click.argument("log", type=Path)
@click.option("--public-key", metavar="FILE", type=Path, required=True)
@click.option(
    "--head", metavar="DIGEST", help="A receipt that must still be there, to detect a cut-off tail."
)
@click.option(
    "--answer", metavar="FILE", type=Path, help="Show the receipts for this exact text; fail if none."
)
@json_option
def check_command(log: Path, public_key: Path, head: str | None, answer: Path | None, as_json: bool) -> int:
    """Check every signature and the chain. Exits with 1 if a receipt was edited, removed or moved.

    \b
    Example:
      grounding receipts check receipts.jsonl --public-key signing.key.pub
    """
    text = answer.read_bytes().decode("utf-8-sig", errors="replace") if answer else None
    # An editor or `echo` adds a line break that the answer never had.
    wanted = set() if text is None else {digest_of(text), digest_of(text.rstrip("\r\n"))}
    matches: list[Receipt] = []

    def match(receipt: Receipt) -> None:
        if not wanted.isdisjoint([receipt.answer, receipt.draft]):
            matches.append(receipt)

    checked = check_log(log, public_key, head=head, each=match)
    if as_json:
        say_json(
            {"intact": checked.intact, **checked.model_dump(), "matches": [m.model_dump() for m in matches]}
        )
    else:
        for problem in checked.problems:
            say(problem)
        say(f"{'Intact' if checked.intact else 'NOT intact'}. Well-signed receipts: {checked.receipts:,}.")
        say(f"Head: {checked.head or 'none'}")
        for each in matches:
            role = "answer" if each.answer in wanted else "draft"
            say(
                f"Receipt {each.number} has that {role}: {each.time}, {each.decision}, inventory {each.inventory}"
            )
        if answer and not matches:
            say(f"No receipt has the text of {answer}.")
    if checked.torn_tail:
        note("Warning: the log ends in half a receipt, as after a crash. The next writer cuts it off.")
    return DONE if checked.intact and (matches or not answer) else FINDINGS
