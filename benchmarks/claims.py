"""How often true and false claims come out supported.

    python benchmarks/claims.py DATA FILE... [--half development|held-out|all] [--verifier SPEC] [--errors]

DATA holds one folder for each public inventory. benchmarks/claims/README.md describes the files.
"""

import argparse
import hashlib
import json
import time
import warnings
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

from scipy.stats import binomtest

from grounding import Auditor, Inventory
from grounding.checks import Claim, Subject
from grounding.checks.claims import ClaimCheck
from grounding.example import INVENTORY_FILE

SEED = "claims-1"
VERDICTS = ("supported", "contradicted", "unverifiable")


def half_of(line: dict[str, Any]) -> str:
    digest = hashlib.sha256(f"{SEED}\n{line.get('context', '')}{line['text']}".encode()).digest()
    return "held-out" if digest[0] % 2 else "development"


@cache
def auditor_for(name: str, data: Path) -> Auditor:
    with warnings.catch_warnings(action="ignore"):
        return Auditor(Inventory.load(INVENTORY_FILE if name == "example" else data / name / "inventory.csv"))


def claims_in(line: dict[str, Any], check: ClaimCheck, auditor: Auditor) -> list[Claim]:
    context = line.get("context", "")
    text = context + line["text"]
    assessment = check(Subject(text, auditor.inventory, auditor.audit(text).mentions))
    if assessment.escalate:
        raise SystemExit(" ".join(assessment.warnings))
    return [claim for claim in assessment.claims if claim.end > len(context)]


def verdict_on(claims: list[Claim]) -> str:
    """A line is supported when every claim in it is, so a false detail that the splitter drops counts against it."""
    verdicts = {claim.verdict for claim in claims}
    if "contradicted" in verdicts:
        return "contradicted"
    return "supported" if verdicts == {"supported"} else "unverifiable"


def share(counts: Counter[tuple[str, str]], labels: tuple[str, ...], verdict: str) -> str:
    hits = sum(counts[label, verdict] for label in labels)
    total = sum(counts[label, each] for label in labels for each in VERDICTS)
    if not total:
        return "none"
    low, high = binomtest(hits, total).proportion_ci(method="wilson")
    return f"{hits}/{total} = {hits / total:.1%} (95%: {low:.1%} to {high:.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--half", choices=("development", "held-out", "all"), default="development")
    parser.add_argument("--verifier")
    parser.add_argument("--threshold", type=float, default=0.60)
    parser.add_argument("--errors", action="store_true", help="print the lines that came out wrong")
    args = parser.parse_args()
    check = ClaimCheck(verifier=args.verifier, threshold=args.threshold)
    for path in args.files:
        lines = [json.loads(line) for line in path.read_text("utf-8").split("\n") if line.strip()]
        counts: Counter[tuple[str, str]] = Counter()
        unread = 0
        started = time.process_time()
        for line in (line for line in lines if args.half in ("all", half_of(line))):
            claims = claims_in(line, check, auditor_for(line["inventory"], args.data))
            counts[line["label"], verdict_on(claims)] += 1
            unread += not claims
            if args.errors and verdict_on(claims) != line["label"]:
                print(line["label"], json.dumps(line["text"], ensure_ascii=False))
                for claim in claims:
                    print(f"    {claim.verdict} {claim.score:.2f} by {claim.by}: {claim.text}")
        print(
            f"{path.name}, {args.half}: {counts.total()} lines, {time.process_time() - started:.0f} CPU seconds"
        )
        print("  true, supported:            ", share(counts, VERDICTS[:1], "supported"))
        print("  false, supported:           ", share(counts, VERDICTS[1:], "supported"))
        print("  contradicted, found so:     ", share(counts, VERDICTS[1:2], "contradicted"))
        print("  true, called contradicted:  ", share(counts, VERDICTS[:1], "contradicted"))
        print("  silent, called contradicted:", share(counts, VERDICTS[2:], "contradicted"))
        print("  lines that yield no claim:  ", unread)


if __name__ == "__main__":
    main()
