"""Text for answers, prompts and messages: quoted, shortened, counted, or made from records."""

import json
import re
from collections.abc import Iterable
from typing import Any

from grounding._inventory import Item
from grounding.models.grammar import MAX_REASON_WORDS

_REASON_CHARACTERS = 400
_FULL_SENTENCES = re.compile(r".*[.!?。](?=\s|$)")


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters, cut between words unless the script has no spaces."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    head, space, _ = text[:limit].rpartition(" ")
    return (head.rstrip(",;:") if space else text[: limit - 1]) + "…" if limit else ""


def quoted(value: object, limit: int | None = None) -> str:
    """As JSON, so that no text can close its own quotes or start a line of a prompt. `limit` shortens text."""
    if limit is not None and isinstance(value, str):
        value = shorten(value, limit)
    return json.dumps(value, ensure_ascii=False)


def storable(text: str) -> str:
    """With "?" for half a surrogate pair, which JSON allows and UTF-8 does not. Offsets stay the same."""
    return text.encode(errors="replace").decode()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float | None, missing: str = "–") -> str:
    """Rounding never makes "none" of a few, or "all" of most."""
    if share is None:
        return missing
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def attribute_text(item: Item, *, with_category: bool) -> str:
    facts = {"category": item.category if with_category else "", **item.attributes}
    text = "; ".join(
        f"{field}: {_words(value)}" for field, value in facts.items() if value not in ("", None, [])
    )
    return f"({text})" if text else ""


def _words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(_words, value)) if isinstance(value, list) else str(value)


def record_reason(item: Item) -> str:
    """A reason that holds nothing but the item's own record."""
    facts = attribute_text(item, with_category=not item.description)
    parts = (shorten(part, _REASON_CHARACTERS) for part in (item.description, facts) if part)
    return " ".join(parts) or "Listed in the inventory."


def whole_reason(reason: str, *, bounded: bool) -> str:
    """A model's reason, ending with a whole word. `bounded` says that a grammar may have stopped it short."""
    words = reason.split()
    if not any(character.isalnum() for character in reason):
        return ""
    if not bounded or len(words) < MAX_REASON_WORDS:
        return " ".join(words)
    sentences = _FULL_SENTENCES.match(" ".join(words))
    # With no space allowed after it, the model may have run the last word on.
    return sentences[0] if sentences else " ".join(words[:-1]).rstrip(",;:") + "…"


def answer_lines(picks: Iterable[tuple[str, str]]) -> list[str]:
    return [f"- {name}: {reason}" if reason else f"- {name}" for name, reason in picks]
