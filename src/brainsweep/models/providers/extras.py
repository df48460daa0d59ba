"""What we add to a request unasked, and take out again if the server refuses it.

No list says which model takes which output limit or can cache, but each says so when it refuses.
"""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from brainsweep.models.backend import Answer, Backend, CallError
from brainsweep.records.chat import Message, Tool

_log = logging.getLogger(__name__)
# Room for a model that thinks by default. Only the tokens that it writes are paid for.
MAX_TOKENS = 32_000
_MODEST_TOKENS = 2048
_ABOUT_TOKENS = re.compile(r"max_?(new_|completion_)?tokens|maximum tokens|max_gen_len", re.I)
_STATED_LIMIT = re.compile(r"(?:model limit of|\d > |less (?:than )?or equal to) ?(\d{3,7})\b")
_ABOUT_CACHE = re.compile(r"cache_?(control|point)|prompt caching", re.I)
_ABOUT_SEALING = re.compile(r"encrypted.content.{0,3} is not supported", re.I)


@dataclass(slots=True)
class Extras:
    """Our additions to one model's requests. What the user set is never among them."""

    max_tokens: int | None = None
    cache: bool = False
    sealed_reasoning: bool = False


class Adapting:
    """A backend that gives up whichever of its extras the server refuses."""

    def __init__(self, backend: Backend, extras: Extras) -> None:
        self._backend, self._extras = backend, extras
        self._answered = False

    async def send(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Answer:
        sent = replace(self._extras)
        try:
            answer = await self._backend.send(messages, tools)
        except CallError as error:
            if error.fault not in ("rejected", "fatal", "overflow"):
                raise
            if sent == self._extras:  # Otherwise a call beside this one has already adapted them.
                self._adapt(error)
            if sent == self._extras:
                raise
            _log.info("Asking again with %s after: %s", self._extras, error)
            raise CallError("adapted", str(error)) from None
        self._answered = True
        return answer

    def _adapt(self, error: CallError) -> None:
        extras, said = self._extras, str(error)
        if _ABOUT_CACHE.search(said):
            extras.cache = False
        elif _ABOUT_SEALING.search(said):
            extras.sealed_reasoning = False
        # Once the limit has worked, a refusal is about one long conversation.
        elif extras.max_tokens and not self._answered and _ABOUT_TOKENS.search(said):
            stated = _STATED_LIMIT.search(said)
            if stated and error.fault != "overflow" and 0 < int(stated[1]) < extras.max_tokens:
                extras.max_tokens = int(stated[1])
            elif extras.max_tokens > _MODEST_TOKENS:
                extras.max_tokens //= 2

    async def close(self) -> None:
        await self._backend.close()
