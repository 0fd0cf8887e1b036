"""Check a finished text, as at a hand-off between agents, and decide what should happen to it."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from pydantic import BaseModel, Field

from grounding._inventory import MAX_QUESTION_LENGTH, InputError, Where, parse_requirements
from grounding.audit import Mention
from grounding.budgets import Budget
from grounding.checks.protocol import Claim, Finding, Flag, Subject
from grounding.checks.running import assess, attempt_fields
from grounding.closing import Closer, Verdict
from grounding.drafts import findings_on
from grounding.drivers import drive
from grounding.feedback import Coach
from grounding.models.protocol import Message, Reply, Request
from grounding.receipts import Receipt
from grounding.rendering import storable
from grounding.repair import Try
from grounding.trace import NONE_APPLIED, Attempt, Consensus, Stop, Trace, Vote
from grounding.voting import settle


class Verification(BaseModel, frozen=True):
    """For the caller's own code. Unlike a `Result`, it quotes the text, whatever the decision."""

    decision: Verdict
    trust: float
    """The product of the checks' scores, or 0 if the text recommends a name that it may not."""
    text: str
    """What the offsets refer to. Of several samples, the one that the decision is about."""
    findings: tuple[Finding, ...]
    claims: tuple[Claim, ...]
    flags: tuple[Flag, ...]
    mentions: tuple[Mention, ...]
    feedback: str = ""
    """What to tell the author, if the decision is `retry`."""
    stopped: Stop | None = None
    """Why it is `escalate`."""
    vote: Vote | None = None
    consensus: Consensus | None = None
    receipt: Receipt | None = None
    warnings: tuple[str, ...] = ()
    trace: Trace = Field(exclude=True, repr=False)


def verify(texts: Sequence[str], question: str, where: Where, attempt: int, closer: Closer) -> Verification:
    pipeline = closer.pipeline
    inventory, settings = pipeline.auditor.inventory, pipeline.settings
    # Any iterable will not do: of a dict, only the first key would be checked.
    if not isinstance(texts, Sequence) or not texts or not all(isinstance(text, str) for text in texts):
        raise InputError(
            "Give a text to verify, or a list of samples to vote on. For structured data, give its JSON text."
        )
    if not isinstance(question, str) or attempt < 1:
        raise InputError("The question is text, and attempts count from 1.")
    requirements = parse_requirements(where, inventory)
    trace = pipeline.new_trace(question, requirements, "text")

    def check(_: Try) -> Generator[None, str, tuple[Attempt, Subject]]:
        text = yield None
        mentions = pipeline.auditor.audit(text, question=question, where=requirements).mentions
        subject = Subject(text, inventory, mentions, question)
        empty = [] if text.strip() else [Finding(kind="malformed", message="The text is empty.")]
        stored = storable(text)
        verdicts = attempt_fields(stored, assess(pipeline.checks, subject), [*empty, *findings_on(mentions)])
        request = Request(messages=(Message(role="user", content=trace.question),))
        return Attempt(
            request=request, reply=Reply(text=stored), mechanisms=NONE_APPLIED, **verdicts
        ), subject

    def alternatives() -> list[str]:
        query = question[-MAX_QUESTION_LENGTH:].strip()
        return (
            [each.name for each in pipeline.shortlist(query, requirements, None)[1].shortlist]
            if query
            else []
        )

    coach, given = Coach(question, alternatives, pipeline.critic), iter(texts)
    lead = (settings.vote or len(texts) // 2 + 1) if len(texts) > 1 else None
    once = settings.model_copy(update={"max_attempts": 1, "vote": lead, "max_samples": len(texts)})
    run = drive(settle(check, once, coach, lambda s: next(iter(recommended(s)), None)), lambda _: next(given))
    final, left = run.attempts[run.chosen], settings.max_attempts - attempt
    retry = run.stopped == "attempts" and left > 0
    trace = replace(run, stopped=None if retry else run.stopped).recorded_in(trace)
    subject = run.read
    items = recommended(subject)
    if not run.stopped:
        trace = closer.second_opinion(trace, items[0] if items else None)
    decision: Verdict = "retry" if retry else "escalate" if trace.stopped else "proceed"
    advice = coach.advise([final], coach.ladder(1)[0], Budget(once).remaining(left)) if retry else None
    return Verification(
        decision=decision,
        trust=final.trust,
        text=subject.text,
        findings=final.findings,
        claims=final.claims,
        flags=final.flags,
        mentions=tuple(subject.mentions),
        feedback=advice.messages[-1].content if advice else "",
        stopped=trace.stopped,
        vote=trace.vote,
        consensus=trace.consensus,
        receipt=closer.record(trace, subject.text, "verified", decision, items),
        warnings=tuple(
            dict.fromkeys([*final.warnings, *trace.warnings, *(advice.warnings if advice else ())])
        ),
        trace=trace,
    )


def recommended(subject: Subject) -> list[str]:
    """The ids of the listed items that a text recommends, in its order."""
    names = (
        m.item for m in subject.mentions if m.item and m.status == "listed" and m.stance == "recommended"
    )
    return [item.id for name in dict.fromkeys(names) if (item := subject.inventory.resolve(name))]
