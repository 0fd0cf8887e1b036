"""The last steps of every run, however it was driven: consensus, the receipt, and escalation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from grounding.consensus import with_consensus
from grounding.models.protocol import Model
from grounding.outcomes import result_of
from grounding.pipeline import Pipeline
from grounding.receipts import Decision, Receipt, ReceiptLog, digest_of, policy_digest
from grounding.results import Result
from grounding.trace import Trace

Verdict = Literal["proceed", "retry", "escalate"]
_WITHHELD = {
    "disagreement": "No answer: the models disagree too much.",
    "unchecked": "No answer: no other model gave a second opinion.",
}


@dataclass(frozen=True)
class Closer:
    pipeline: Pipeline
    panel: Sequence[Model] = ()
    receipts: ReceiptLog | None = None
    on_escalate: Callable[[Trace], object] | None = None

    def close(self, result: Result, *, withhold: bool = True) -> Result:
        trace = result.trace
        if result.status == "grounded" or result.why == "model":
            trace = self.second_opinion(trace, result.items[0].id if result.items else None)
            if trace.stopped and withhold:
                result = result_of(trace, status="rejected", text=_WITHHELD[trace.stopped])
            elif trace.stopped:
                observed = {"status": "rejected", "action": "observed", "items": (), "why": None}
                result = result.model_copy(update=observed)
            warnings = tuple(dict.fromkeys(result.warnings + trace.warnings))
            update = {"consensus": trace.consensus, "stopped": trace.stopped, "warnings": warnings}
            result = result.model_copy(update={"trace": trace, **update})
        verdict: Verdict = "escalate" if trace.stopped else "proceed"
        receipt = self.record(trace, result.text, result.status, verdict, [pick.id for pick in result.items])
        return result.model_copy(update={"receipt": receipt}) if receipt else result

    def second_opinion(self, trace: Trace, pick: str | None) -> Trace:
        if not self.panel:
            return trace
        if trace.question.strip():
            return with_consensus(trace, pick, self.panel, self.pipeline)
        stopped = None if trace.settings.max_risk is None else "unchecked"
        warnings = (*trace.warnings, "Consensus needs the question, and none was given.")
        return trace.model_copy(update={"stopped": stopped, "warnings": warnings})

    def record(
        self, trace: Trace, answer: str, status: str, verdict: Verdict, items: Sequence[str]
    ) -> Receipt | None:
        """The receipt comes first, so that it stands even if the hook raises."""
        receipt = (
            self.receipts.append(_decision(trace, answer, status, verdict, items)) if self.receipts else None
        )
        if verdict == "escalate" and self.on_escalate:
            self.on_escalate(trace)
        return receipt


def _decision(trace: Trace, answer: str, status: str, verdict: Verdict, items: Sequence[str]) -> Decision:
    final = trace.final
    draft = final.reply.text if final and final.reply else answer
    return Decision(
        inventory=trace.inventory,
        policy=policy_digest(trace),
        question=digest_of(trace.question),
        answer=digest_of(answer),
        draft=None if draft == answer else digest_of(draft),
        status=status,
        decision=verdict,
        trust=f"{final.trust if final else 1:.3f}",
        items=tuple(items),
        findings=tuple(finding.kind for finding in final.findings) if final else (),
        claims=tuple(claim.verdict for claim in final.claims) if final else (),
        flags=tuple(flag.kind for flag in final.flags) if final else (),
    )
