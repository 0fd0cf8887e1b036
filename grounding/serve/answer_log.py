"""The opt-in log of questions and drafts, in a form that `grounding audit` reads."""

import json
import logging
import os
import threading
import uuid
from datetime import UTC, datetime
from typing import TextIO

from grounding.results import Result
from grounding.serve.options import Options
from grounding.serve.wire import Json

_log = logging.getLogger("grounding.serve")


class AnswerLog:
    def __init__(self, path: str | os.PathLike[str], options: Options) -> None:
        self._path, self._options, self._lock = path, options, threading.Lock()
        self._open().close()

    def write(self, reply: Json, choice: int, result: Result) -> None:
        """A line for each draft, before any policy changed it."""
        trace, hidden = result.trace, self._options.without_keys
        lines = (
            {
                "format": 1,
                "id": uuid.uuid4().hex,
                "time": datetime.now(UTC).isoformat(timespec="seconds"),
                "completion_id": reply.get("id"),
                "model": reply.get("model"),
                "choice": choice,
                "attempt": number,
                "question": hidden(trace.question),
                "text": hidden(attempt.reply.text if attempt.reply else "") or None,
                "findings": [hidden(finding.message) for finding in attempt.findings],
                "status": result.status,
                "action": result.action,
                "where": trace.where,
                "inventory": trace.inventory,
            }
            for number, attempt in enumerate(trace.attempts, 1)
        )
        try:
            with self._lock, self._open() as file:
                file.write("".join(f"{json.dumps(line)}\n" for line in lines))
        except OSError as error:
            _log.warning("An answer was not logged: %s.", error.strerror)

    def _open(self) -> TextIO:
        """Opened for each write, so that the file can be rotated. Only its owner can read it."""
        return open(self._path, "a", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600))
