"""A run on disk: `run.json`, a copy of the inventory, and one JSON Lines file of responses for each arm."""

import hashlib
import json
import os
import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ablations.manifest import FORMAT, Manifest
from ablations.records import Arm, Response
from grounding import ClosedInventoryWarning, InputError, Inventory, Item
from grounding.saving import replacing


def write_whole(path: Path, text: str) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(text.encode(errors="replace"))
        file.flush()
        os.fsync(file.fileno())


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._writing = threading.Lock()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Only one command at a time may add responses. The system frees the lock of a killed one."""
        (self.path / "responses").mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"Another command is writing to {self.path}. Wait, or use another --out."
            ) from None
        with lock:
            yield

    def manifest(self) -> Manifest:
        if not (self.path / "run.json").is_file():
            raise InputError(f"{self.path} holds no run. Give the folder that was the --out of `ablate`.")
        try:
            stored = json.loads((self.path / "run.json").read_bytes())
            if stored["format"] <= FORMAT:
                return Manifest.model_validate(stored)
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{self.path / 'run.json'} is damaged. Restore it, or use a new folder."
            ) from None
        raise InputError(f"{self.path} was written by a newer release. Upgrade closed-inventory.")

    def merged(self, new: Manifest, responses: Iterable[Response]) -> Manifest:
        """The stored manifest with `new` added, unless that would mix changed inputs into the run."""
        answered = {response.arm.model for response in responses if response.finish != "error"}
        if not answered:
            return new
        stored = self.manifest()
        # A model that never answered, as with a mistyped name or URL, binds the run to nothing.
        stored.models = {name: model for name, model in stored.models.items() if name in answered}
        stored.arms = [entry for entry in stored.arms if entry.arm.model in answered]
        if changed := list(stored.differences(new)):
            shown = "; ".join(changed[:5]) + (f"; and {len(changed) - 5} more" if changed[5:] else "")
            raise InputError(
                f"{self.path} holds responses to other inputs. Changed: {shown}. "
                "Use a new --out folder, or put the inputs back to resume."
            )
        return stored.extended(new)

    def save(self, manifest: Manifest, inventory: Inventory) -> None:
        copy = {
            "items": [item.model_dump(mode="json", exclude_defaults=True) for item in inventory],
            "ignored": sorted(inventory.ignored),
            "fabricated": sorted(inventory.fabricated),
        }
        write_whole(self.path / "run-inventory.json", json.dumps(copy))
        write_whole(self.path / "run.json", json.dumps(manifest.model_dump(mode="json"), indent=1))

    def inventory(self) -> Inventory:
        path = self.path / "run-inventory.json"
        try:
            copy = json.loads(path.read_bytes())
            return Inventory([Item(**item) for item in copy.pop("items")], **copy)
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path} is damaged. Run the same `ablate` command to restore it.") from None

    def append(self, *responses: Response) -> None:
        """Store responses of one arm durably."""
        lines = "".join(json.dumps(response.model_dump(mode="json")) + "\n" for response in responses)
        with self._writing, self._file_of(responses[0].arm).open("a+b") as file:
            if file.seek(0, os.SEEK_END):
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # A kill or a full disk left half a line.
                    file.seek(0)
                    file.truncate(file.read().rfind(b"\n") + 1)
            file.write(lines.encode())
            file.flush()
            os.fsync(file.fileno())

    def responses(self) -> list[Response]:
        """The latest response for each arm, question and repeat."""
        latest = {}
        for path in sorted((self.path / "responses").glob("*.jsonl")):
            with path.open("rb") as lines:
                for number, line in enumerate(lines, 1):
                    if not line.endswith(b"\n"):
                        break
                    try:
                        response = Response.model_validate(json.loads(line))
                        latest[response.key] = response
                    except ValueError:
                        message = f"Line {number} of {path} is damaged, and is left out."
                        warnings.warn(message, ClosedInventoryWarning, stacklevel=2)
        return list(latest.values())

    def _file_of(self, arm: Arm) -> Path:
        readable = re.sub(r"[^A-Za-z0-9.]+", "-", arm.label)[-80:].strip("-.")
        unique = hashlib.sha256(arm.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:6]
        return self.path / "responses" / f"{readable}-{unique}.jsonl"
