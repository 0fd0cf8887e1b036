"""What a log holds, before and after its audit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from grounding.audit import Mention


@dataclass(frozen=True, kw_only=True)
class _Entry:
    file: str = ""
    line: int | None = None
    """Where the record starts. None when the whole file is meant."""

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else self.file


@dataclass(frozen=True)
class Answer(_Entry):
    id: Any
    """Any JSON value. The answers of one record, such as the turns of a chat, share it."""
    text: str
    question: str = ""
    record: Mapping[str, Any] = field(default_factory=dict)
    """The fields that results can be grouped by."""


@dataclass(frozen=True)
class Skipped(_Entry):
    reason: str
    broken: bool = True
    """False for a sound record that holds no answer, such as a tool call or a failed request."""


@dataclass(frozen=True)
class Audited(_Entry):
    id: Any
    mentions: tuple[Mention, ...]
    groups: Mapping[str, str]
    """The answer's value of each field that the audit keeps."""
    contexts: Mapping[int, tuple[str, str]]
    """The words before and after each mention, by its start."""

    @property
    def passed(self) -> bool:
        return not any(mention.fails for mention in self.mentions)
