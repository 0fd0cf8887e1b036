"""The attempts of a run, ranked and with their feedback, as data for fine-tuning."""

from typing import Any

from grounding.trace import Trace


def ranked_attempts(trace: Trace) -> dict[str, Any] | None:
    """The prompt, and each reply to it, best first. Equal attempts share a rank. None if there was no reply."""
    replied = [(number, attempt) for number, attempt in enumerate(trace.attempts, 1) if attempt.reply]
    if not replied:
        return None
    merits = sorted({attempt.merit for _, attempt in replied}, reverse=True)
    told = {n: after.request.messages[-1].content for n, after in enumerate(trace.attempts) if after.feedback}
    attempts = [
        {
            "rank": merits.index(attempt.merit) + 1,
            "attempt": number,
            "text": attempt.reply.text if attempt.reply else "",
            "passed": attempt.passed,
            "trust": attempt.trust,
            "findings": [finding.message for finding in attempt.findings],
            "feedback": told.get(number),
        }
        for number, attempt in sorted(replied, key=lambda pair: pair[1].merit, reverse=True)
    ]
    prompt = [message.model_dump() for message in trace.attempts[0].request.messages]
    return {"question": trace.question, "model": trace.model, "messages": prompt, "attempts": attempts}
