"""`grounding audit`"""

import json

import click

from grounding import Auditor, Inventory
from grounding.cli.output import DONE, FINDINGS, say_json
from grounding.cli.sources import inventory_options, json_option


@click.command("audit")
@inventory_options
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.File(encoding="utf-8-sig"))
@json_option
def command(inventory: Inventory, files: tuple[click.utils.LazyFile, ...], as_json: bool) -> int:
    """Find names outside the inventory in answers and logs."""
    auditor, status = Auditor(inventory), DONE
    for record in (json.loads(line) for file in files for line in file if line.strip()):
        question = record.get("question") or record.get("prompt") or record.get("query") or ""
        audit = auditor.audit(record["text"], question=question)
        say_json({"id": record.get("id"), "passed": audit.passed, **audit.model_dump(mode="json")})
        status = status if audit.passed else FINDINGS
    return status
