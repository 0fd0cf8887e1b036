"""Check one reply: its form, the names that it puts forward, and its free text."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

from grounding._inventory import Item, Requirement
from grounding.audit import Auditor, Mention
from grounding.checks.protocol import Finding, Subject
from grounding.choosing import Opinion
from grounding.models.protocol import NOTHING_FITS, AnswerForm, Reply
from grounding.parsing import RawPick, UnreadableReply, read_picks, read_text
from grounding.rendering import answer_lines, whole_reason
from grounding.vocabulary import Vocabulary

# Below this much of the model's probability on all the offered names together, it wanted something else.
_FORCED_BELOW = 0.2
_SENTENCE = re.compile(r"[^\n]+?(?:[.!?](?=\s+[A-Z])|$)", re.MULTILINE)
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")


@dataclass(frozen=True)
class Draft:
    """A reply as read and checked. It is fit to use only if it has no findings."""

    findings: Sequence[Finding] = ()
    names: Sequence[Mention] = ()
    reasons: dict[Item, str] = field(default_factory=dict)
    """The listed picks, in the model's order and without repeats."""
    prose: str = ""
    """The model's own wording, when the answer had no fixed form."""
    withheld: bool = False
    """Some of that wording was dropped, because it may name something unlisted."""
    left_vocabulary: bool = False
    opinion: Opinion = field(default_factory=Opinion)
    forced: bool = False

    @property
    def wording(self) -> str:
        """The model's own words, as the caller would see them."""
        entries = [(item.name, reason) for item, reason in self.reasons.items() if reason]
        return self.prose or "\n".join(answer_lines(entries))


@dataclass(frozen=True)
class Reader:
    """Reads the replies to one question."""

    auditor: Auditor
    vocabulary: Vocabulary
    question: str
    where: Sequence[Requirement]
    unwanted: Sequence[Item]
    _audited: dict[str, Sequence[Mention]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def read(self, reply: Reply, form: AnswerForm) -> Draft:
        masked = reply.vocabulary_by == "token_mask" and form.constrains
        try:
            prose = "" if form.as_json or masked else read_text(reply)
            if form.as_json:
                picks = read_picks(reply)
            else:
                picks = self._listed_entries(read_text(reply)) if masked else self._prose_picks(prose)
        except UnreadableReply as error:
            return Draft([Finding(kind=error.kind, message=str(error))])

        offered = [self.vocabulary.name_for(pick.name) for pick in picks]
        names = [self.judge(name or pick.name) for name, pick in zip(offered, picks, strict=True)]
        reasons: dict[Item, str] = {}
        for name, pick in zip(names, picks, strict=True):
            if not name.fails and (item := self._item(name.item)) and len(reasons) < form.max_picks:
                reasons.setdefault(item, whole_reason(pick.reason, bounded=masked) if form.reasons else "")
        # Text that was not asked for never reaches the caller. In prose, though, every name is a pick.
        in_reasons = {item: self.audit_entry(item.name, reason) for item, reason in reasons.items()}
        in_prose = self.audit(prose)
        failing = [name for name in chain(names, in_prose, *in_reasons.values()) if name.fails]
        # A doubtful name is not worth a retry, nor the risk: the record can give the reason instead.
        doubtful = [item for item in reasons if _recommends_unlisted(in_reasons[item])]
        reasons |= dict.fromkeys(doubtful, "")
        withheld = bool(doubtful) or _recommends_unlisted(in_prose)
        opinion, forced = self._opinion(reply, list(reasons))
        return Draft(
            findings=findings_on(failing),
            names=names,
            reasons=reasons,
            prose=prose if form.reasons and not withheld else "",
            withheld=withheld and not failing,
            left_vocabulary=form.as_json and None in offered,
            opinion=opinion,
            forced=forced,
        )

    def audit(self, text: str) -> Sequence[Mention]:
        """Remembered, since a reason is read in the draft and again in the result."""
        if text and text not in self._audited:
            self._audited[text] = self.auditor.audit(text, question=self.question, where=self.where).mentions
        return self._audited.get(text, ())

    def subject(self, text: str) -> Subject:
        return Subject(text, self.auditor.inventory, self.audit(text), self.question)

    def audit_entry(self, name: str, reason: str) -> list[Mention]:
        """The names in a reason, read as the caller will see it: in its line of the answer."""
        [line] = answer_lines([(name, reason)])
        return (
            [mention for mention in self.audit(line) if mention.end > len(line) - len(reason)]
            if reason
            else []
        )

    def _item(self, name: str | None) -> Item | None:
        return self.auditor.inventory.resolve(name) if name else None

    def judge(self, name: str, also: Sequence[Requirement] = ()) -> Mention:
        judged = self.auditor.judge(name, where=(*self.where, *also))
        if judged.status == "listed" and self._item(judged.item) in self.unwanted:
            reason = "what the request wants an alternative to"
            return judged.model_copy(update={"status": "excluded", "fails": True, "reason": reason})
        return judged

    def _listed_entries(self, text: str) -> list[RawPick]:
        """The lines of a list that our own grammar wrote. A name may hold a colon, so the longest wins."""
        picks = []
        for line in [] if text == NOTHING_FITS else text.split("\n"):
            entry = line.removeprefix("- ")
            ends = [len(entry), *reversed([colon.start() for colon in re.finditer(": ", entry)])]
            end = next((end for end in ends if self.vocabulary.name_for(entry[:end])), len(entry))
            picks.append(RawPick(name=entry[:end], reason=entry[end + 2 :]))
        return picks

    def _prose_picks(self, text: str) -> list[RawPick]:
        """The listed items that free text recommends, each with its sentence as the reason."""
        if text.strip("*\"' ").casefold().startswith(NOTHING_FITS.casefold().rstrip(".")):
            return []
        sentences = list(_SENTENCE.finditer(text))
        starts = [sentence.start() for sentence in sentences]
        picks: dict[str, RawPick] = {}
        for mention in self.audit(text):
            if mention.status == "listed" and mention.stance == "recommended" and mention.name not in picks:
                first, last = (
                    max(0, bisect_right(starts, mention.start) - 1),
                    bisect_left(starts, mention.end),
                )
                around = "".join(sentence[0] for sentence in sentences[first:last])
                entry = _BULLET.sub("", around).replace("**", "").strip()
                picks[mention.name] = RawPick(
                    name=mention.name, reason=entry.removeprefix(f"{mention.text}: ")
                )
        return list(picks.values())

    def _opinion(self, reply: Reply, picks: Sequence[Item]) -> tuple[Opinion, bool]:
        if not reply.scores or not reply.scores.names:
            return Opinion(picks, dict.fromkeys(picks[:1], 1.0), doubt=float(not picks)), False
        best = max(reply.scores.names.values())
        odds = {label: math.exp(score - best) for label, score in reply.scores.names.items()}
        total = sum(odds.values())
        items = {label: self._item(self.vocabulary.name_for(label)) for label in odds}
        support = {item: odds[label] / total for label, item in items.items() if item}
        return Opinion(picks, support, math.exp(reply.scores.nothing_fits)), total * math.exp(
            best
        ) < _FORCED_BELOW


def findings_on(mentions: Iterable[Mention]) -> list[Finding]:
    """One finding for each name that fails."""
    return list(dict.fromkeys(Finding(kind=m.status, message=m.describe()) for m in mentions if m.fails))


def _recommends_unlisted(mentions: Sequence[Mention]) -> bool:
    return any(mention.suspect for mention in mentions)
