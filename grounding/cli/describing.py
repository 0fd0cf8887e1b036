"""Results and verifications, for people to read."""

from collections.abc import Iterator

from grounding import Result, Verification
from grounding.outcomes import FROM_RECORD
from grounding.rendering import counted, shorten

_QUOTE = 160


def describe(result: Result) -> str:
    """A result for people to read."""
    lines = [result.text]
    if result.closest:
        lines.append("Closest: " + ", ".join(f"{each.name} ({each.score:.2f})" for each in result.closest))
    if rated := [
        f"{pick.name} {pick.confidence:.0%}" for pick in result.items if pick.confidence is not None
    ]:
        lines.append("Confidence: " + ", ".join(rated))
    if outside := dict.fromkeys(mention.name for mention in result.mentions if mention.reason != FROM_RECORD):
        lines.append("Named above, but not a listed choice: " + ", ".join(outside))
    if result.overrode_model:
        lines.append(f"The ranking overrode the model, which chose {result.model_pick or 'nothing'}.")
    if any(pick.forced for pick in result.items):
        lines.append("The model would have named something else; the vocabulary forced its choice.")
    if result.trust is not None:
        lines.append(f"Trust: {result.trust:.2f}")
    if result.stopped and result.status == "rejected":
        lines.append(f"Stopped: {result.stopped.replace('_', ' ')}")
    return "\n".join([*lines, *_signals(result, every_claim=False)])


def describe_verification(verdict: Verification) -> str:
    why = f" ({verdict.stopped.replace('_', ' ')})" if verdict.stopped else ""
    lines = [f"{verdict.decision}{why}, trust {verdict.trust:.2f}"]
    told = {"contradicted", "unverifiable", "red_flag"}
    lines += [
        f"  {finding.kind}: {finding.message}" for finding in verdict.findings if finding.kind not in told
    ]
    if doubtful := dict.fromkeys(m.name for m in verdict.mentions if m.suspect and not m.fails):
        lines.append(f"  Perhaps names, and not listed: {', '.join(doubtful)}")
    return "\n".join([*lines, *(f"  {line}" for line in _signals(verdict, every_claim=True))])


def _signals(outcome: Result | Verification, *, every_claim: bool) -> Iterator[str]:
    for claim in outcome.claims:
        if every_claim or claim.verdict != "supported":
            yield f"{claim.verdict} ({claim.score:.2f}): {shorten(claim.text, _QUOTE)}"
            yield from (f"    {each.source}: {shorten(each.text, _QUOTE)}" for each in claim.evidence[:1])
            yield from [f"    correction: {claim.correction}"] * bool(claim.correction)
    for flag in outcome.flags:
        words = shorten(outcome.text[flag.start : flag.end], _QUOTE // 2)
        yield f'{flag.kind} ({flag.severity}): "{words}". {flag.action}'
    if (vote := outcome.vote) and vote.samples:
        votes = {**vote.tally, **({"nothing fits": vote.abstentions} if vote.abstentions else {})}
        counts = ", ".join(f"{name} {count:g}" for name, count in votes.items()) or "none"
        yield f"Votes: {counts} ({counted(vote.samples, 'sample')}, {vote.flagged} flagged)"
    if consensus := outcome.consensus:
        others = ", ".join(f"{each.model} chose {each.pick or 'nothing'}" for each in consensus.panel)
        yield f"Agreement {consensus.answer.agreement:.2f}, risk {consensus.answer.risk:.2f}: {others}"
