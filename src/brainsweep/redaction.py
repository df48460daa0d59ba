"""Keeps secrets out of text that is stored, logged or printed."""

REDACTED = "[redacted]"

# Shorter values are stand-ins such as "x" or "none", which would blank out ordinary words.
_SHORTEST_SECRET = 8
_secrets: set[str] = set()


def register(secret: str) -> None:
    """Have `redact` remove this value from now on, in this process."""
    if len(secret) >= _SHORTEST_SECRET:
        _secrets.add(secret)


def redact(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, REDACTED)
    return text
