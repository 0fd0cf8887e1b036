"""Where evidence beyond the record comes from."""

import hashlib
import json
import os
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable
from weakref import WeakKeyDictionary

from grounding._inventory import InputError, Inventory, Item, decode
from grounding.audit.auditor import MAX_ANSWER_LENGTH, Auditor
from grounding.checks.claims.splitting import statements_in
from grounding.checks.claims.terms import has_term
from grounding.checks.claims.words import keys_of
from grounding.checks.protocol import Evidence

_SUFFIXES = (".md", ".markdown", ".txt", ".text", ".rst")
_MOST_PASSAGES = 5
_PASSAGES_PER_WORD = 200
_Index = dict[tuple[str, str], list[Evidence]]
"""Passages by the id of their item and by each of their words."""


@runtime_checkable
class EvidenceSource(Protocol):
    def find(self, claim: str, item: Item, inventory: Inventory) -> Sequence[Evidence]:
        """A few short passages that bear on the claim, best first. Each must be about this item."""
        ...


class Documents:
    """Text and Markdown files, folders of them, and `texts`: strings, or a mapping from name to string.

    A passage is about the item that is its subject, or else that its heading or its file is named after.
    """

    def __init__(
        self, *paths: str | os.PathLike[str], texts: str | Iterable[str] | Mapping[str, str] = ()
    ) -> None:
        if not isinstance(texts, Mapping):
            listed = [texts] if isinstance(texts, str) else texts
            texts = {f"text {number}": text for number, text in enumerate(listed, 1)}
        self._texts = [*texts.items(), *(each for path in paths for each in _read(Path(path).expanduser()))]
        for name, text in self._texts:
            if not isinstance(text, str):
                raise InputError(f"{name} is not a string. Give files as paths: Documents(path).")
            if len(text) > MAX_ANSWER_LENGTH:
                raise _too_long(name)
        self.name = "documents:" + hashlib.sha256(json.dumps(self._texts).encode()).hexdigest()[:16]
        self._indexes: WeakKeyDictionary[Inventory, _Index] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def find(self, claim: str, item: Item, inventory: Inventory) -> list[Evidence]:
        with self._lock:
            if inventory not in self._indexes:
                self._indexes[inventory] = self._index(inventory)
            index = self._indexes[inventory]
        shared: Counter[Evidence] = Counter()
        for key in _keys(claim.replace(item.name, " ")):
            shared.update(index.get((item.id, key), ()))
        return [passage for passage, _ in shared.most_common(_MOST_PASSAGES)]

    def _index(self, inventory: Inventory) -> _Index:
        index: _Index = defaultdict(list)
        auditor = Auditor(inventory)
        for name, text in self._texts:
            titled = inventory.resolve(name) or inventory.resolve(Path(name).stem)
            mentions = auditor.audit(text).mentions
            for statement in statements_in(text, inventory, mentions, about=(titled,) if titled else ()):
                passage = Evidence(text=statement.text, source=name)
                for key in _keys(statement.said) if statement.item else ():
                    assert statement.item
                    if len(passages := index[statement.item.id, key]) < _PASSAGES_PER_WORD:
                        passages.append(passage)
        return index


def _keys(text: str) -> list[str]:
    """Its words, and one more if it gives a price or licence, so that "paid" finds "free"."""
    return [*dict.fromkeys(keys_of(text)), *(["$"] if has_term(text) else [])]


def _read(path: Path) -> Iterator[tuple[str, str]]:
    try:
        files = {path.name: path}
        if path.is_dir():
            inside = (file.relative_to(path) for file in sorted(path.rglob("*")) if file.is_file())
            files = {
                file.as_posix(): path / file
                for file in inside
                if file.suffix.lower() in _SUFFIXES and not any(part.startswith(".") for part in file.parts)
            }
        if not files:
            raise InputError(f"{path} holds no text or Markdown files ({', '.join(_SUFFIXES)}).")
        for name, file in files.items():
            if file.stat().st_size > 4 * MAX_ANSWER_LENGTH:
                raise _too_long(str(file))
            data = file.read_bytes()
            if data.startswith((b"%PDF", b"PK\x03\x04")):
                raise InputError(f"{file} is not plain text. Save it as text or Markdown.")
            yield name, decode(data, str(file))
    except OSError as error:
        raise InputError(
            f"Cannot read the evidence {str(path)!r:.200}: {error.strerror}. Name a file or a folder."
        ) from None


def _too_long(name: str) -> InputError:
    return InputError(f"{name} has more than {MAX_ANSWER_LENGTH:,} characters. Split it.")
