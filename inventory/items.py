"""One record of an inventory."""

import json
import math
import re
import unicodedata
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    ValidationInfo,
    field_validator,
    model_validator,
)

from .errors import InputError

MAX_NAME_LENGTH = 300

_INVISIBLE = re.compile("[\x00\xad\u200b\u2060\ufeff]")


def tidy_name(name: str) -> str:
    """Compose accents and drop stray spacing, which nobody means as part of a name."""
    return " ".join(tidy_text(name).split())


def tidy_text(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        if re.search("[\ud800-\udfff]", text):
            raise InputError(f"{text!r:.60} holds a broken Unicode character; retype it")
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
        text = re.sub("\r\n?", "\n", text).replace("\xa0", " ")
    return text.strip()


def tidy_value(value: JsonValue) -> JsonValue:
    """5.0 is 5, so that the digest does not depend on the format that a number came from."""
    if isinstance(value, float):
        return None if not math.isfinite(value) else int(value) if value.is_integer() else value
    if isinstance(value, list):
        return [tidy_value(each) for each in value]
    if isinstance(value, dict):
        return {tidy_text(key): tidy_value(each) for key, each in value.items()}
    return tidy_text(value) if isinstance(value, str) else value


Name = Annotated[str, AfterValidator(tidy_name), Field(min_length=1, max_length=MAX_NAME_LENGTH)]
Text = Annotated[str, AfterValidator(tidy_text)]


class Item(BaseModel):
    """Something that may be recommended, as long as it is active."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: Annotated[str, AfterValidator(tidy_name), Field(max_length=MAX_NAME_LENGTH)] = ""
    """Stays the same when the item is renamed. Defaults to the name."""
    name: Name
    aliases: tuple[Name, ...] = ()
    category: Text = ""
    description: Text = ""
    attributes: dict[str, JsonValue] = {}
    versions: tuple[Name, ...] = ()
    """The approved versions. When empty, any version after the name counts as this item."""
    active: bool = True
    retired_reason: Text = ""
    replacement: Text = ""
    """The id of the item to use instead of this inactive one."""

    @model_validator(mode="before")
    @classmethod
    def _default_id(cls, data: Any) -> Any:
        if isinstance(data, dict) and not data.get("id") and isinstance(data.get("name"), str):
            return {**data, "id": tidy_name(data["name"])}
        return data

    @field_validator("aliases")
    @classmethod
    def _distinct_aliases(cls, aliases: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        return tuple(alias for alias in dict.fromkeys(aliases) if alias != info.data.get("name"))

    @field_validator("attributes")
    @classmethod
    def _known_attributes(cls, attributes: dict[str, JsonValue]) -> dict[str, JsonValue]:
        tidied = ((tidy_text(key), tidy_value(value)) for key, value in attributes.items())
        return {key: value for key, value in tidied if value is not None and value != ""}

    def canonical_json(self) -> str:
        """One text for equal content. Digests are made of it, so it must stay the same in every release."""
        record = self.model_dump(exclude_defaults=True)
        record |= {field: sorted(record[field]) for field in ("aliases", "versions") if field in record}
        return json.dumps(record, sort_keys=True, separators=(",", ":"))

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)

    def __hash__(self) -> int:
        return hash(self.id)
