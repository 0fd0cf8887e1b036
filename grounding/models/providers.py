"""How OpenAI-compatible providers differ, as data."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

REASONING_MODEL = re.compile(r"(^|/)(o\d|gpt-[5-9])(?!.*chat)")
NO_CREDIT_CODES = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
)


@dataclass(frozen=True)
class Provider:
    # Ollama ignores the newer `max_completion_tokens` without a word, so the older name is the default.
    cap_parameter: str = "max_tokens"
    accepts_max_items: bool = True
    enum_limits: tuple[tuple[int, int], ...] = ()
    """Pairs of a count and a total length: an enum that is over both is refused."""
    extra_body: Mapping[str, Any] = field(default_factory=dict)

    def refuses_enum(self, names: Sequence[str]) -> bool:
        length = sum(map(len, names))
        return any(len(names) > count and length > most for count, most in self.enum_limits)


_OPENAI = Provider("max_completion_tokens", enum_limits=((1000, 0), (250, 15_000), (0, 119_000)))
_BY_DOMAIN = {
    "api.openai.com": _OPENAI,
    "openai.azure.com": _OPENAI,
    "api.anthropic.com": Provider(accepts_max_items=False),
    # Otherwise OpenRouter may choose a provider that drops the schema.
    "openrouter.ai": Provider(extra_body={"provider": {"require_parameters": True}}),
}


def provider_at(base_url: str) -> Provider:
    host = f".{urlsplit(base_url).hostname}"
    return next((found for domain, found in _BY_DOMAIN.items() if host.endswith(f".{domain}")), Provider())
