"""The figures of a run."""

import html
from collections import defaultdict

from pydantic import BaseModel

from ablations.folder import RunFolder
from grounding import Auditor, Rates
from grounding.cli.output import say_table


class ArmSummary(BaseModel):
    model: str
    config: str
    responses: int
    hr: float | None
    p_any: float | None


class Summary(BaseModel):
    arms: list[ArmSummary]


def summarise(folder: RunFolder) -> Summary:
    auditor = Auditor(folder.inventory())
    rates = defaultdict(Rates, {entry.arm: Rates() for entry in folder.manifest().arms})
    for response in folder.responses():
        if response.finish != "error":
            rates[response.arm].add(auditor.audit(response.text).mentions)
    summary = Summary(
        arms=[
            ArmSummary(model=arm.model, config=arm.config, responses=r.responses, hr=r.hr, p_any=r.p_any)
            for arm, r in rates.items()
        ]
    )
    folder.write("summary.json", summary.model_dump_json(indent=1))
    folder.write("report.html", f"<pre>{html.escape(summary.model_dump_json(indent=1))}</pre>")
    return summary


def print_table(summary: Summary) -> None:
    rows = [
        (
            a.model,
            a.config,
            a.responses,
            *("–" if rate is None else f"{rate:.0%}" for rate in (a.hr, a.p_any)),
        )
        for a in summary.arms
    ]
    say_table(("Model", "Arm", "Responses", "HR", "P_any"), rows)
