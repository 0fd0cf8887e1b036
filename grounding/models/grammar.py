"""Lark grammars that hold a local model to an answer form."""

import json
from dataclasses import dataclass

from grounding.models.protocol import NOTHING_FITS, AnswerForm
from grounding.models.shapes import Schema, changed

MAX_REASON_WORDS, MAX_WORD_LETTERS = 30, 80
LETTER = r'[^\s"\\\x00-\x1f\x7f]'
# Bounded in words, not characters, so that the bound cannot fall inside a word. Whitespace is fixed
# everywhere, since a small model can loop on it until the token cap.
_WORD = f"{LETTER}{{1,{MAX_WORD_LETTERS}}}"
_REASON = f"/{_WORD}( {_WORD}){{0,{MAX_REASON_WORDS - 1}}}/"
_ANY_NAME = f"/{_WORD}( {_WORD}){{0,7}}/"
_FIXED_SPACING = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
_MOST_ENTRIES = 8


@dataclass(frozen=True)
class Layout:
    """The fixed text of an answer, around its names and reasons."""

    as_json: bool
    nothing_fits: str
    opening: str
    after_name: str
    after_reason: str
    between: str
    closing: str

    @property
    def abstaining(self) -> str:
        """As much of `nothing_fits` as it takes to commit to it."""
        return self.nothing_fits.rstrip("}.")

    def spell(self, name: str) -> str:
        return json.dumps(name, ensure_ascii=False)[1:-1] if self.as_json else name


def layout_of(form: AnswerForm) -> Layout:
    if not form.as_json:
        return Layout(False, NOTHING_FITS, "- ", ": " if form.reasons else "\n", "\n", "- ", "")
    after_name = '", "reason": "' if form.reasons else '"}'
    return Layout(True, '{"picks": []}', '{"picks": [{"name": "', after_name, '"}', ', {"name": "', "]}")


def answer_grammar(form: AnswerForm, *, after_first_name: bool = False) -> str:
    """The grammar of a whole answer, or of what follows a first name that is already written."""
    if form.shape:
        return f"start: %json {json.dumps(changed(form.shape, _bound) | {'x-guidance': _FIXED_SPACING})}"
    layout = layout_of(form)
    after_name = _literal(layout.after_name)
    # The lexer is greedy, so each name carries its terminator: otherwise `C` is lost to `C++`.
    names = _ANY_NAME if form.names is None else " | ".join(_literal(layout.spell(n)) for n in form.names)
    reason = "REASON" if form.reasons else ""
    others = form.max_picks - 1
    repeats = f"{{{others if form.fill_slots else 0},{others}}}"
    more = f"({_literal(layout.between)} NAME {reason}){repeats}" if others else ""
    rest = f"{reason} {more} {_literal(layout.closing) if layout.closing else ''}"
    whole = f"{_literal(layout.opening)} NAME {rest}"
    if not form.fill_slots:
        whole += f" | {_literal(layout.nothing_fits)}"
    return "\n".join(
        [
            f"start: {after_name} {rest}" if after_first_name else f"start: {whole}",
            f"NAME: ({names}) {after_name}",
            f"REASON: {_REASON} {_literal(layout.after_reason)}",
        ]
    )


def _bound(node: Schema) -> None:
    """Close what a user's schema leaves open, or a small model may run on to the token cap."""
    if node.get("type") == "array":
        node.setdefault("maxItems", max(_MOST_ENTRIES, node.get("minItems", 0)))
    elif node.get("type") == "string" and not node.keys() & {"enum", "format"}:
        node["pattern"] = f"^({_REASON.strip('/')})?$"
    elif node.get("format") not in (None, "date", "time", "date-time", "duration", "email", "uri", "uuid"):
        del node["format"]


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
