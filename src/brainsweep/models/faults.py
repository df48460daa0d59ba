"""Reads what a provider's error means, whichever provider sent it."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from brainsweep.models import wire
from brainsweep.models.backend import CallError, Fault
from brainsweep.redaction import redact

_LONGEST_CAUSE = 400
_PASSING = (408, 409, 424, 425, 499)  # client errors that are not the request's fault

_OVERFLOW = re.compile(
    r"context.length.exceeded|maximum context length|exceeds? (the )?context"  # OpenAI, vLLM
    r"|prompt is too long|request_too_large|input is too long"  # Anthropic, Bedrock
    r"|exceed_context_size|exceeds the available context"  # llama.cpp
    r"|input token count.{0,40}exceeds"  # Gemini
    r"|maximum (model|prompt) length|reduce the length of the messages"  # vLLM, xAI, Groq
    r"|(longer than|exceeds) (the|this) model's (maximum )?context",  # SGLang
    re.IGNORECASE,
)
_FILTER = re.compile(
    r'"content_filter"|content_policy_violation|filtering policy|(prompt|input) was flagged',
    re.IGNORECASE,
)
# Groq, Ollama and llama.cpp. Trying again would roll the model's own failure again.
_GARBLED = re.compile(r"tool_use_failed|error parsing tool call|Failed to parse input at pos")
# Not "exceeded your current quota": Gemini says that of its per-minute limits too.
_QUOTA = re.compile(
    r"insufficient_quota|billing_hard_limit|billing_not_active|credit balance is too low"
    r"|insufficient (balance|credits)|specified (workspace )?API usage limits",
    re.IGNORECASE,
)
_KEY = re.compile(r"invalid_api_key|api.key.(not valid|invalid|expired)|valid api key", re.I)
_MODEL = re.compile(
    r"model_not_found|(unknown|invalid) model|not a valid model|model identifier is invalid"
    r"|model \S+ (does not exist|not found)|does not support tools|on-demand throughput",
    re.IGNORECASE,
)


def from_response(status: int, headers: Mapping[str, str], body: bytes) -> CallError:
    text = body.decode(errors="replace")
    try:
        cause = _message(wire.loads(body)) or text
    except ValueError:
        cause = text
    return classify(status, cause, text, retry_after(headers))


def from_payload(error: Any) -> CallError:
    """The CallError for an error that came inside a 200."""
    code = str(error.get("code")) if isinstance(error, dict) else ""
    status = int(code) if re.fullmatch(r"[45]\d\d", code) else 200
    if code == "rate_limit_exceeded":
        status = 429
    text = wire.dumps(error).decode()
    return classify(status, _message(error) or text, text)


def classify(status: int, cause: str, details: str, wait: float | None = None) -> CallError:
    fault, advice = _meaning(status, details)
    return CallError(fault, f"HTTP {status}: {excerpt(cause)}{advice}", wait)


def _meaning(status: int, details: str) -> tuple[Fault, str]:
    if 300 <= status < 400:
        return "fatal", " Redirects are not followed: set base_url to the final address."
    if status == 402 or _QUOTA.search(details):
        return "fatal", " The quota is spent: add credit, then resume."
    if status == 429:
        # Larger than a whole minute's tokens: waiting cannot help.
        return "rejected" if "Request too large" in details else "throttled", ""
    if _OVERFLOW.search(details):
        return "overflow", ""
    if _GARBLED.search(details):
        return "garbled", ""
    if status < 500 and _FILTER.search(details):
        return "filtered", ""
    if status in (401, 403, 407) or (status == 400 and _KEY.search(details)):
        return "fatal", " Check the API key and what it may use."
    if status in (404, 405, 410) or (status < 500 and _MODEL.search(details)):
        return "fatal", " Check the model's name and address."
    return "rejected" if 400 <= status < 500 and status not in _PASSING else "broken", ""


def excerpt(text: str) -> str:
    # Redacted first: a key that is cut in two would no longer be recognised.
    line = " ".join(redact(text)[: _LONGEST_CAUSE * 4].split())[:_LONGEST_CAUSE]
    return line.removesuffix(".") + "." if line else "no body."


def _message(data: Any) -> str | None:
    """The sentence for people, in any of the usual envelopes."""
    if isinstance(data, list) and data:
        data = data[0]
    for _ in range(3):
        if isinstance(data, dict):
            # OpenRouter's own message says only that the provider behind it sent an error.
            extra = data.get("metadata")
            raw = extra.get("raw") if isinstance(extra, dict) else None
            data = raw or data.get("error") or data.get("message") or data.get("detail")
    return data if isinstance(data, str) else None


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait, given in milliseconds, in seconds or as a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if (seconds := float(headers[name]) * unit) >= 0:
                return seconds
    with suppress(ValueError, OverflowError):
        if moment := parsedate_tz(headers.get("retry-after")):
            return max(0.0, mktime_tz(moment) - time.time())
    return None
