"""What an audit says about the names in one answer."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from grounding._inventory import normalise, split_version
from grounding.rendering import quoted

Status = Literal["listed", "near_miss", "unlisted", "excluded"]
Stance = Literal["recommended", "echo", "declined"]
_LONGEST_QUOTE = 120


@dataclass(frozen=True)
class Clues:
    """What the text showed about a name, so that it can be weighed again for another inventory.

    They are working notes: left out of a mention's JSON, and of comparisons.
    """

    detected: float | None = field(default=None, compare=False)
    """The detector's own confidence. Without it, the mention's confidence stands as it is."""
    wording: float = field(default=0.0, compare=False)
    slots: tuple[str, ...] = field(default=(), compare=False)


class Mention(BaseModel, frozen=True):
    text: str
    start: int
    end: int
    """`text` is the answer's characters from `start` to `end`, as given."""
    name: str
    """`text` with JSON escapes decoded."""
    status: Status
    item: str | None = None
    """The item's listed name, when the status is `listed` or `excluded`."""
    confidence: float = 1.0
    """That this is a name at all."""
    stance: Stance = "recommended"
    """`echo` and `declined` need evidence; any other use of a name counts as recommending it."""
    fails: bool = False
    suggestions: tuple[str, ...] = ()
    """Listed names that a near miss resembles, or an excluded item's replacement."""
    reason: str = ""
    """Why an item is excluded."""
    existence: Literal["real", "unknown", "fabricated"] | None = None
    """From a reference catalogue or the inventory's owner. None when there is no way to know."""
    clues: Clues = Field(default=Clues(), exclude=True, repr=False)

    @property
    def outside(self) -> bool:
        return self.status in ("unlisted", "near_miss")

    @property
    def suspect(self) -> bool:
        """Recommended and not listed. It `fails` only if the detector is also sure that it is a name."""
        return self.status != "listed" and self.stance == "recommended"

    @property
    def key(self) -> str:
        """The same for an item's aliases, and for spellings and versions of one outside name."""
        return f"={self.item}" if self.item else normalise(split_version(self.name)[0]) or self.name

    def describe(self) -> str:
        """One sentence on what is wrong with this name."""
        options = " or ".join(map(_named, self.suggestions))
        if self.status == "excluded":
            return f"{_named(self.item or self.name)} is {self.reason}" + (
                f"; use {options} instead." if options else "."
            )
        if self.status == "listed":
            return f"{_named(self.name)} is in the inventory."
        return f"{_named(self.name)} is not in the inventory" + (
            f", which has {options}." if options else "."
        )


def _named(name: str) -> str:
    """These sentences go back to a model, so a name may not run on. Its spacing may be the fault, and is kept."""
    return quoted(name if len(name) <= _LONGEST_QUOTE else name[:_LONGEST_QUOTE] + "…")


class Audit(BaseModel, frozen=True):
    mentions: tuple[Mention, ...]

    @property
    def passed(self) -> bool:
        """Whether the answer recommends nothing that it may not, as far as the detector can tell."""
        return not any(mention.fails for mention in self.mentions)


@dataclass
class Rates:
    """HR and P_any, pooled over answers. The `strict` pair leaves out near misses, echoes and declined names."""

    responses: int = 0
    names: int = 0
    outside_names: int = 0
    outside_responses: int = 0
    strict_names: int = 0
    strict_responses: int = 0

    def add(self, mentions: Iterable[Mention]) -> None:
        keyed = [(mention.key, mention) for mention in mentions]
        outside = {key for key, mention in keyed if mention.outside}
        strict = {
            key for key, mention in keyed if mention.status == "unlisted" and mention.stance == "recommended"
        }
        self.responses += 1
        self.names += len({key for key, _ in keyed})
        self.outside_names += len(outside)
        self.outside_responses += bool(outside)
        self.strict_names += len(strict)
        self.strict_responses += bool(strict)

    @property
    def hr(self) -> float | None:
        """None when nothing was named, which is not the same as 0%."""
        return self.outside_names / self.names if self.names else None

    @property
    def p_any(self) -> float | None:
        return self.outside_responses / self.responses if self.responses else None

    @property
    def hr_strict(self) -> float | None:
        return self.strict_names / self.names if self.names else None

    @property
    def p_any_strict(self) -> float | None:
        return self.strict_responses / self.responses if self.responses else None
