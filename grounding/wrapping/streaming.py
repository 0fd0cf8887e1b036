"""Release a streamed answer sentence by sentence, each only once it has been checked."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from grounding._inventory import Fields, InputError, Inventory
from grounding.audit import Mention
from grounding.audit.auditor import MAX_ANSWER_LENGTH
from grounding.drivers import drive
from grounding.outcomes import failed
from grounding.passages import Passage, is_fence, passages
from grounding.results import Result
from grounding.wrapping.deciding import passed
from grounding.wrapping.edits import annotations, edited, removals
from grounding.wrapping.screening import Screening

# A sentence is read after this much of what came before: alone, it would raise far more false alarms.
_CONTEXT = 3000
# A bare name, as in a heading, is hard to judge until something follows it.
_FEWEST_WORDS = 3
_JSON_START = re.compile(r"\s*(?:```(?:json)?\s*)?(?:\{|\[\s*[\"{\[\]])")
_MAY_END = re.compile(r"[\n。！？]|[.!?][\"'”’)*_]*[ \t]")
_NAME_GOES_ON = re.compile(r"[\w+#-]* ?")
_LONGEST_NAME = 200
_INNER_STOP = re.compile(r"[.!?](?= )")


class StreamGate:
    """Give it each chunk with `feed`, pass on what that returns, and `close` it at the end or once `stopped`.

    JSON is held until it is whole, and so is any answer that an optional check must see whole.
    Nothing can be asked again in mid-stream, so `retry` acts as `reject`.
    """

    def __init__(self, screening: Screening) -> None:
        self._screening = screening
        self._policy = screening.terms.policy
        self._text = ""
        self._checked = 0
        self._sent = ""
        self._offenders: list[Mention] = []
        self.stopped = False
        self.trimmed = False
        """The end of an answer that was cut off has been withheld."""

    def feed(self, chunk: str) -> str:
        may_pass = self.hold(chunk)
        return chunk if self._policy == "observe" else self.release() if may_pass else ""

    def hold(self, chunk: str) -> bool:
        """The quick half of `feed`, for an event loop. If true, `release` may have something."""
        if self.stopped:
            return False
        self._text += chunk
        if self._policy == "observe":
            return False
        if len(self._text) > MAX_ANSWER_LENGTH:
            raise InputError(f"The answer ran past {MAX_ANSWER_LENGTH:,} characters. Cap its tokens.")
        if not chunk or not _MAY_END.search(self._text[-len(chunk) - 4 :]):
            return False
        return not (self._screening.needs_whole_answer or _JSON_START.match(self._text))

    def release(self) -> str:
        return self._release(self._last_boundary())

    def close(self, tool_calls: list[object] | None = None, *, cut_off: bool = False) -> tuple[str, Result]:
        """The text that was still held, and the outcome. Pass the tool calls on only if that has an `output`.

        `cut_off` says that the stream ended at a token limit.
        """
        screening = self._screening
        if cut_off and self._policy != "observe" and not self.stopped:
            end = max(self._checked, len(without_cut_name(screening, self._text)))
            self.trimmed, self._text = end < len(self._text), self._text[:end]
        if self._policy == "observe" or not (self._checked or self.stopped):
            result = drive(screening.steps(once=True), lambda _: _message(self._text, tool_calls))
            return result.output["content"] if result.output and self._policy != "observe" else "", result
        rest = "" if self.stopped else self._release(len(self._text))
        result = screening.finish(self._outcome(tool_calls))
        return rest if result.output else "", result

    def _outcome(self, tool_calls: list[object] | None) -> Result:
        screening = self._screening
        whole = screening.check(_message(self._text, tool_calls))
        if self._offenders:
            # The whole text is read more leniently than its parts were, but the record must show the cause.
            seen = {mention.start: mention for mention in (*whole.answer.mentions, *self._offenders)}
            whole = replace(whole, answer=replace(whole.answer, mentions=list(seen.values())))
        trace = screening.trace_of(whole)
        mended = self._policy in ("remove", "annotate") and not whole.unmendable
        if whole.findings and not mended:
            return failed(trace)
        action = {"remove": "removed", "annotate": "annotated"}.get(self._policy) if self._offenders else None
        sent = whole if self._sent == self._text else screening.check(_message(self._sent, tool_calls))
        result = passed(trace, sent, marked_from=whole if action == "annotated" else None, action=action)
        # What follows a name can show that it was one, when it is too late to remove it.
        leaked = self._policy == "remove" and any(mention.fails for mention in result.mentions)
        if leaked or (action == "removed" and result.status != "grounded"):
            return failed(trace if whole.findings else screening.trace_of(sent))
        return result

    def _last_boundary(self) -> int:
        """Where the last passage that is complete, and can be judged, ends."""
        text, end, fenced = self._text, self._checked, False
        line = text.rfind("\n", 0, self._checked) + 1
        stops = _stops_inside_names(self._screening.pipeline.auditor.inventory)
        for part in passages(text[line:]):
            stop = line + part.end
            words = text[line + part.start : stop]
            fenced ^= part.kind == "code" and is_fence(words)
            if fenced or stop <= end or not _is_complete(part, words):
                continue
            if not text[max(0, stop - _LONGEST_NAME) : stop].rstrip(" ").casefold().endswith(stops):
                end = stop
        return end

    def _release(self, end: int) -> str:
        start, text = self._checked, self._text[:end]
        if end == start:
            return ""
        offset = text.rfind(" ", 0, max(0, start - _CONTEXT)) + 1
        screening = self._screening
        audit = screening.pipeline.auditor.audit(
            text[offset:], question=screening.question, where=screening.where
        )
        found = [
            m.model_copy(update={"start": m.start + offset, "end": m.end + offset}) for m in audit.mentions
        ]
        # The first name in a window may have lost its start.
        found = [mention for mention in found if not offset or mention.end > start - _CONTEXT // 2]
        new = [mention for mention in found if mention.suspect and mention.end > start]
        if self._policy == "annotate":
            self._offenders += new
            edits = annotations(text, new)
        elif self._policy == "remove":
            self._offenders += new if self._offenders or any(mention.fails for mention in new) else []
            edits = removals(text, self._offenders) if self._offenders else []
        elif failing := [mention for mention in found if mention.fails]:
            self._offenders, self.stopped = failing, True
            return ""
        else:
            edits = []
        released = edited(text, edits, start, end)
        self._checked, self._sent = end, self._sent + released
        return released


def without_cut_name(screening: Screening, text: str) -> str:
    """An answer that was cut off, less a name at its very end: "Java" may have meant JavaScript.

    Nothing is left of unfinished JSON, whose fields cannot be told apart.
    """
    answer = screening.check(_message(text, None), names_only=True).answer
    if _JSON_START.match(text):
        return "" if answer.data is None else text
    ends = (mention.start for mention in answer.mentions if _NAME_GOES_ON.fullmatch(text, mention.end))
    return text[: min(ends, default=len(text))]


def _message(text: str, tool_calls: list[object] | None) -> dict[str, object]:
    return {"role": "assistant", "content": text, "tool_calls": tool_calls}


def _is_complete(part: Passage, words: str) -> bool:
    if part.kind == "heading" or (part.kind != "sentence" and not words.endswith(("\n", " "))):
        return False
    if part.kind in ("row", "code"):
        return words.endswith("\n")
    if words.rstrip().endswith(("。", "！", "？")):
        return True
    ended = words.endswith("\n") or passages(words + "x")[-1].start == len(words)
    is_sentence = part.kind == "sentence" and words.rstrip().endswith((".", "!", "?"))
    return ended and (is_sentence or len(words.split()) > _FEWEST_WORDS)


@lru_cache(maxsize=4)
def _stops_inside_names(inventory: Inventory) -> tuple[str, ...]:
    """How listed names such as "Yahoo! Pipes" begin, up to the mark that looks like the end of a sentence."""
    return tuple(inventory.grouped("inner-stops-1", _inner_stops))


def _inner_stops(item: Fields) -> Iterator[str]:
    return (name[: stop.end()].casefold() for name in item.spellings for stop in _INNER_STOP.finditer(name))
