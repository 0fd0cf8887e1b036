"""What `calibrate` learns about one inventory, as a small JSON file that people can read and edit."""

import json
import os
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from grounding._inventory import InputError
from grounding.choosing import Policy
from grounding.saving import replacing

_FORMAT = 1


class StoppingRule(BaseModel, frozen=True, extra="forbid"):
    text: str
    item: str | None = None
    """The rule goes in the prompt when the item with this id is shortlisted; with no id, always."""


class ModelProfile(BaseModel, frozen=True, extra="forbid"):
    policy: Policy
    rules: tuple[StoppingRule, ...] = ()
    noise: float = Field(1.0, ge=0, le=1)
    """η, for consensus: the share of the model's own choices that were wrong."""


class Profile(BaseModel, frozen=True, extra="forbid"):
    format: Literal[1] = 1
    embedder: str | None
    """Thresholds hold only for the embedder that they were fitted with."""
    models: dict[str, ModelProfile]
    """By model name. `none` is search alone."""
    examples: dict[str, tuple[str, ...]]
    """Questions that each item answers, by the item's id."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Profile":
        try:
            data = json.loads(Path(path).read_bytes())
            if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > _FORMAT:
                raise InputError(f"{path} was written by a newer closed-inventory. Upgrade to read it.")
            return cls.model_validate(data)
        except InputError:
            raise
        except ValidationError as error:
            first = error.errors()[0]
            problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        except (OSError, ValueError, RecursionError) as error:
            problem = getattr(error, "strerror", None) or str(error)
        raise InputError(
            f"Cannot read the profile {path} ({problem}). Mend it, or make one with `calibrate`."
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Replace the file in one step, so that a crash leaves the old profile whole."""
        with replacing(Path(path)) as draft:
            draft.write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")
