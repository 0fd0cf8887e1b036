"""Read what an OpenAI-compatible server sent back, which is not always what the API promises."""

import re
from typing import Any
from urllib.parse import urlsplit

from grounding.errors import FailureKind, ModelError
from grounding.models.protocol import Finish, Reply, Request
from grounding.models.providers import NO_CREDIT_CODES

# Tokenizers average four characters a token, and reach this on no real prompt.
_IMPLAUSIBLE_CHARACTERS_PER_TOKEN = 7
_TOO_LONG = re.compile(r"context[ _](length|size|window)|prompt is too long|maximum context", re.IGNORECASE)
_FINISHES: dict[str, Finish] = {"length": "length", "max_tokens": "length", "content_filter": "refusal"}


def read_completion(completion: Any, request: Request) -> Reply:
    choices = getattr(completion, "choices", None)
    choice = choices[0] if isinstance(choices, list) and choices else None
    error = getattr(completion, "error", None) or getattr(choice, "error", None)
    message = getattr(choice, "message", None)
    if error or choice is None or message is None or choice.finish_reason == "error":
        detail = error or "something that is not a chat completion. Does the base URL end in /v1?"
        raise ModelError(f"HTTP 200, but it holds {detail}")
    text = _text_of(getattr(message, "content", None))
    finish = _FINISHES.get(str(choice.finish_reason), "stop")
    if getattr(message, "refusal", None) or choice.finish_reason == "refusal":
        text, finish = _text_of(getattr(message, "refusal", None)) or text, "refusal"
    elif not text.strip() and finish == "stop" and request.form.as_json:
        # LM Studio files a thinking model's whole JSON answer under its reasoning.
        reasoning = _reasoning_of(message).strip()
        text = reasoning if reasoning.startswith("{") else text
    prompt_tokens = _count(completion.usage, "prompt_tokens")
    return Reply(
        text=text,
        finish=finish,
        prompt_tokens=prompt_tokens,
        completion_tokens=_count(completion.usage, "completion_tokens"),
        warnings=_lost_prompt_warnings(request, prompt_tokens),
    )


def spent_on_reasoning(completion: Any) -> bool:
    """Whether the cap ran out while the model was still thinking."""
    try:
        choice = completion.choices[0]
        text = _text_of(choice.message.content).strip()
    except (AttributeError, LookupError, TypeError):
        return False
    thinking = not text or (text.startswith("<think>") and "</think>" not in text)
    return choice.finish_reason == "length" and thinking


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    # A lone surrogate is legal in JSON, but could be neither stored nor sent back.
    return content.encode(errors="replace").decode() if isinstance(content, str) else ""


def _reasoning_of(message: Any) -> str:
    return _text_of(getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None))


def _count(usage: Any, field: str) -> int | None:
    value = getattr(usage, field, None)
    return value if isinstance(value, int) else None


def _lost_prompt_warnings(request: Request, prompt_tokens: int | None) -> tuple[str, ...]:
    characters = sum(len(message.content) for message in request.messages)
    # No server's window is under a few hundred tokens, so a lower count is a placeholder.
    if prompt_tokens and 256 <= prompt_tokens < characters / _IMPLAUSIBLE_CHARACTERS_PER_TOKEN:
        return (
            f"The server read only {prompt_tokens:,} tokens of a {characters:,}-character prompt, so it "
            "probably cut it. Raise its context window (OLLAMA_CONTEXT_LENGTH) or lower --context-tokens.",
        )
    return ()


def describe_failure(error: Exception, base_url: str, api_key: str) -> ModelError:
    """Say what failed and what to do about it, with no secret in the message."""
    parts = urlsplit(base_url)
    kind, advice = _diagnose(error)
    detail = str(error)
    for secret in (api_key, parts.password):
        detail = detail.replace(secret, "***") if secret and len(secret) > 3 else detail
    detail = " ".join(detail.split())[:400]
    return ModelError(f"{parts.netloc.rpartition('@')[2]}: {detail} {advice}".strip(), kind)


def _diagnose(error: Exception) -> tuple[FailureKind, str]:
    import openai

    status, text = getattr(error, "status_code", None), f"{error} {getattr(error, 'body', '')}"
    if isinstance(error, openai.APITimeoutError):
        return "timeout", "Allow longer with --timeout."
    if isinstance(error, openai.APIConnectionError):
        return "connection", "Check that the server is running and that the base URL is right."
    if status == 402 or any(code in text for code in NO_CREDIT_CODES):
        return "quota", "The account has no credit left; waiting will not help."
    if status in (401, 403):
        return "auth", "Check the API key (OPENAI_API_KEY)."
    if status == 404:
        return "not_found", "Check the model's name and the base URL, which usually ends in /v1."
    if _TOO_LONG.search(text):
        return "too_long", "Lower --context-tokens or --shortlist, or raise the server's context size."
    return "service", "Try again later, or send fewer requests at once." if status == 429 else ""
