"""What can be set on the proxy. A request can change none of it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from grounding._inventory import InputError, Where
from grounding.wrapping.policies import Policy, Terms

# A shorter key is a placeholder such as "none", and hiding it would garble the text around it.
_SHORTEST_SECRET = 8


@dataclass(frozen=True, kw_only=True)
class Options:
    policy: Policy = "reject"
    where: Where = None
    name_fields: Iterable[str] = ()
    arguments: Iterable[str] | Mapping[str, Where] = ()
    rejection_message: str = "The answer was withheld because it did not pass the inventory's checks."
    api_key: str | None = field(default=None, repr=False)
    """What clients must send. It never goes upstream."""
    upstream_key: str | None = field(default=None, repr=False)
    upstream_timeout: float = 600.0
    reload_every: float = 5.0
    """Seconds between readings of the inventory. With 0 it is read once."""
    max_stale: float = 3600.0
    max_body: int = 4_000_000
    max_concurrent: int = 128
    log: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        terms = Terms(policy=self.policy, name_fields=self.name_fields, arguments=self.arguments)
        object.__setattr__(self, "name_fields", terms.name_fields)
        object.__setattr__(self, "arguments", terms.arguments)
        if isinstance(self.where, Iterable) and not isinstance(self.where, str | Mapping):
            object.__setattr__(self, "where", tuple(self.where))
        for name in ("upstream_timeout", "max_stale", "max_body", "max_concurrent"):
            if not getattr(self, name) > 0:
                raise InputError(f"{name} must be above 0.")
        if not 0 <= self.reload_every < self.max_stale:
            raise InputError("reload_every must be at least 0 and below max_stale.")
        for name in ("api_key", "upstream_key"):
            key = getattr(self, name)
            if key is not None and not (key and all("!" <= character <= "~" for character in key)):
                raise InputError(f"{name} is empty, or holds a space or a character that no key has.")
        if self.api_key and self.api_key == self.upstream_key:
            raise InputError("api_key and upstream_key are the same. Give the proxy a key of its own.")

    @property
    def observes(self) -> bool:
        return self.policy == "observe"

    @property
    def terms(self) -> dict[str, Any]:
        """For `Grounder.screen`."""
        return {name: getattr(self, name) for name in ("policy", "where", "name_fields", "arguments")}

    def without_keys(self, text: str, *others: str) -> str:
        for key in (self.api_key, self.upstream_key, *others):
            text = text.replace(key, "***") if key and len(key) >= _SHORTEST_SECRET else text
        return text


def read_options(given: Mapping[str, Any]) -> Options:
    names = [each.name for each in fields(Options)]
    if unknown := given.keys() - set(names):
        raise InputError(f"Unknown option {min(unknown)!r}. The options are: {', '.join(names)}.")
    return Options(**given)
