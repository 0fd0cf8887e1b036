"""One record of an inventory."""

import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, model_validator

MAX_NAME_LENGTH = 300


def tidy_name(name: str) -> str:
    """Compose accents and drop stray spacing, which nobody means as part of a name."""
    return " ".join(unicodedata.normalize("NFC", name).split())


Name = Annotated[str, AfterValidator(tidy_name), Field(min_length=1, max_length=MAX_NAME_LENGTH)]


class Item(BaseModel):
    """Something that may be recommended, as long as it is active."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str = ""
    """Stays the same when the item is renamed. Defaults to the name."""
    name: Name
    aliases: tuple[Name, ...] = ()
    category: str = ""
    description: str = ""
    attributes: dict[str, JsonValue] = {}
    versions: tuple[Name, ...] = ()
    """The approved versions. When empty, any version after the name counts as this item."""
    active: bool = True
    retired_reason: str = ""
    replacement: str = ""
    """The id of the item to use instead of this inactive one."""

    @model_validator(mode="before")
    @classmethod
    def _default_id(cls, data: Any) -> Any:
        if isinstance(data, dict) and not data.get("id") and isinstance(data.get("name"), str):
            return {**data, "id": tidy_name(data["name"])}
        return data

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)

    def __hash__(self) -> int:
        return hash(self.id)
