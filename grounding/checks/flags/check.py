"""The red-flag check: run the rules, ask the judge if there is one, and weigh what they found."""

from collections import Counter
from collections.abc import Iterable, Iterator

from grounding._inventory import InputError
from grounding.audit.auditor import MAX_ANSWER_LENGTH
from grounding.checks.flags import circles, form, rigour
from grounding.checks.flags.completeness import completeness
from grounding.checks.flags.contradictions import contradictions
from grounding.checks.flags.counts import miscounts
from grounding.checks.flags.judge import FAULTS, Ruling, ruling
from grounding.checks.flags.kinds import KINDS, OFF_BY_DEFAULT, PENALTIES, UNJUDGED, Hit, excerpt, reliability
from grounding.checks.flags.listings import listings
from grounding.checks.flags.reading import Reading
from grounding.checks.flags.records import Records
from grounding.checks.flags.steps import missing_steps
from grounding.checks.flags.wording import telling_phrases
from grounding.checks.protocol import Assessment, Finding, Flag, Subject
from grounding.models import Model, load_model

_MOST_OF_A_KIND = 20


class FlagCheck:
    """Scores an answer's reliability from its red flags, and fails it under `threshold`.

    `enable` and `disable` take kinds of flag; all but `schedule` are on. `max_length` is in characters.
    `judge`, a model or its spec, reads each answer that the rules pass.
    """

    name = "flags"

    def __init__(
        self,
        threshold: float = 0.7,
        judge: Model | str | None = None,
        enable: str | Iterable[str] = (),
        disable: str | Iterable[str] = (),
        max_length: int = 12_000,
    ) -> None:
        if not isinstance(threshold, int | float) or not 0 <= threshold <= 1:
            raise InputError(f"The threshold for red flags must be from 0 to 1, not {threshold!r}.")
        if not isinstance(max_length, int) or max_length < 1:
            raise InputError(f"max_length is a number of characters, at least 1, not {max_length!r}.")
        if not isinstance(judge, Model | str | None):
            raise InputError(f'The judge must be a model or a spec such as "openai:NAME", not {judge!r:.60}.')
        on, off = _kinds(enable), _kinds(disable)
        if both := on & off:
            raise InputError(f"{min(both)!r} is both enabled and disabled. Keep it in one list.")
        self._kinds = (KINDS.keys() - OFF_BY_DEFAULT | on) - off
        self._threshold, self._max_length = threshold, max_length
        self._judge = load_model(judge) if isinstance(judge, str) else judge
        if self._judge and self._kinds.isdisjoint(FAULTS):
            raise InputError(
                f"The judge has nothing to look for. Leave one of these on: {', '.join(FAULTS)}."
            )

    @property
    def options(self) -> dict[str, object]:
        return {
            "threshold": self._threshold,
            "judge": self._judge.name if self._judge else None,
            "kinds": sorted(self._kinds),
            "max_length": self._max_length,
        }

    def __call__(self, subject: Subject) -> Assessment:
        if len(subject.text) > MAX_ANSWER_LENGTH:
            raise InputError(
                f"Red flags are sought in at most {MAX_ANSWER_LENGTH:,} characters. Split the text."
            )
        flags, crowded = self._by_rules(Reading(subject))
        judged = Ruling()
        if self._judge and reliability(flags) >= self._threshold:
            judged = ruling(self._judge, subject, self._kinds)
        flags = [*judged.flags, *flags]
        escalate = any(flag.kind == UNJUDGED for flag in flags)
        score = 0.0 if escalate else reliability(flags)
        more = [f"There are more than {_MOST_OF_A_KIND} flags of the kind {kind}." for kind in crowded]
        findings = [*self._findings(flags), *(Finding(kind="red_flag", message=each) for each in more)]
        return Assessment(
            check=self.name,
            score=score,
            findings=tuple(findings) if escalate or score < self._threshold else (),
            escalate=escalate,
            flags=tuple(sorted(flags, key=lambda flag: (flag.start, flag.end))),
            warnings=(*judged.warnings, *more),
        )

    def _by_rules(self, reading: Reading) -> tuple[list[Flag], list[str]]:
        """The flags, worst first, and the kinds of which there were too many to give."""
        records = Records(reading)
        hits = (hit for hit in self._hits(reading, records) if hit.kind in self._kinds)
        seen: Counter[str] = Counter()
        flags = []
        for hit in sorted(dict.fromkeys(hits), key=lambda hit: -PENALTIES[hit.severity]):
            if seen[hit.kind] > _MOST_OF_A_KIND or (not hit.of_layout and records.hold(hit.start, hit.end)):
                continue
            seen[hit.kind] += 1
            if seen[hit.kind] <= _MOST_OF_A_KIND:
                flags.append(_flag(hit, reading))
        return flags, [kind for kind, count in seen.items() if count > _MOST_OF_A_KIND]

    def _hits(self, reading: Reading, records: Records) -> Iterator[Hit]:
        if len(reading.text) > self._max_length:
            problem = f"runs past the limit of {self._max_length:,} characters."
            yield Hit("too_long", self._max_length, len(reading.text), "high", problem, of_layout=True)
        lists = listings(reading)
        yield from form.malformed(reading)
        yield from form.nonsense(reading)
        yield from telling_phrases(reading, self._kinds)
        yield from circles.loops(reading)
        yield from circles.repeats(reading)
        yield from contradictions(reading)
        yield from missing_steps(reading, lists)
        yield from rigour.ratings(reading, records)
        yield from rigour.percentages(reading, records)
        yield from miscounts(reading, lists)
        yield from completeness(reading)

    def _findings(self, flags: list[Flag]) -> Iterator[Finding]:
        """Low flags are left out, unless they would fail the answer by themselves."""
        low_ones_fail = reliability(flag for flag in flags if flag.severity == "low") < self._threshold
        grave = [flag for flag in flags if flag.severity != "low"]
        for flag in flags if low_ones_fail else grave:
            message = f"{flag.message} {flag.action}"
            if flag.kind in KINDS and (label := KINDS[flag.kind].label):
                yield Finding(kind="red_flag", message=message, start=flag.start, end=flag.end, label=label)
            else:
                yield Finding(kind="red_flag", message=message)


def _flag(hit: Hit, reading: Reading) -> Flag:
    start, end = reading.view.span(hit.start, hit.end)
    message = f"{excerpt(reading.text[hit.start : hit.end])} {hit.problem}"
    action = KINDS[hit.kind].action
    return Flag(kind=hit.kind, start=start, end=end, severity=hit.severity, message=message, action=action)


def _kinds(given: str | Iterable[str]) -> set[str]:
    kinds = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if unknown := [kind for kind in kinds if not isinstance(kind, str) or kind not in KINDS]:
        raise InputError(f"Unknown kind of flag {unknown[0]!r}. Use {', '.join(KINDS)}.")
    return set(kinds)
