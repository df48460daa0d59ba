"""The one layer that retries. It also decides when a model is beyond retrying."""

import asyncio
import logging
import random
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from brainsweep.config.models import ModelConfig
from brainsweep.errors import ContextOverflowError, ModelError
from brainsweep.models.backend import Answer, Backend, CallError, OneTry, RequestError, Tokens
from brainsweep.models.limits.throttle import Throttle
from brainsweep.models.providers.call_names import aliases, renamed
from brainsweep.records.chat import Message, Tool

_log = logging.getLogger(__name__)
_FIRST_BACKOFF_S = 0.2
_LONGEST_BACKOFF_S = 4.0
_LONGEST_RETRY_AFTER_S = 600
_MOST_THROTTLES = 40  # of one call
_OUTAGE = 6  # faults in a row, over all calls
# An error has no counts. Unknown ones would erase what the rest of the conversation cost.
_UNCOUNTED = Tokens(0, 0)


def _backoff(tries: int) -> float:
    longest = min(_LONGEST_BACKOFF_S, _FIRST_BACKOFF_S * 2.0 ** min(tries, 20))
    return random.uniform(longest / 2, longest)


class Caller:
    """Makes one worker's calls to one model, in whatever role, and retries them."""

    def __init__(self, backend: Backend | None, throttle: Throttle, settings: ModelConfig) -> None:
        """An assistant has no backend, and brings each try to `repeat` itself."""
        self._backend = backend
        self._throttle = throttle
        self._settings = settings
        self._faults = self._streak = self._rests = self._answered_elsewhere = 0
        self._failing_since = self._well_at = self._patience_s = 0.0
        # Errs high until replies have shown how many tokens a character costs.
        self._characters, self._tokens = 1000, 500

    async def call(self, messages: Sequence[Message], tools: Sequence[Tool], who: str) -> Answer:
        """Call the model until it answers, or until it is no use.

        Raises ModelError, whose text starts with `who` or with whoever stopped the model.
        """
        characters = sum(len(message.content) for message in messages)
        return await self.repeat(lambda: self._send(messages, tools), characters, who)

    async def repeat(self, send: OneTry, characters: int, who: str) -> Answer:
        """The same for any kind of call, of about so many characters."""
        faults = throttles = 0
        while True:
            try:
                return await self._try(send, characters + 1, who)
            except CallError as error:
                if error.fault == "filtered":
                    return Answer(Message("assistant", ""), "refusal", _UNCOUNTED)
                if error.fault == "garbled":
                    said = Message("assistant", "", thinking=str(error))
                    return Answer(said, "malformed_call", error.tokens or _UNCOUNTED)
                if error.fault == "adapted":
                    continue
                if error.fault == "overflow":
                    raise ContextOverflowError(f"{who}: {error}") from None
                if error.fault in ("rejected", "unparsed"):
                    raise RequestError(who, error) from None
                wait = (error.retry_after or 0) + _backoff(faults + throttles)
                throttles += error.fault == "throttled"
                faults += error.fault == "broken"
                if self._throttle.stopped:
                    continue  # to the throttle, which says why
                if faults > self._settings.retries or throttles > _MOST_THROTTLES:
                    tries = f"Tried {faults + throttles} times." if faults + throttles > 1 else ""
                    raise ModelError(f"{who}: {error} {tries}".strip()) from None
            with suppress(TimeoutError):
                await asyncio.wait_for(self._throttle.halted.wait(), wait)

    async def _try(self, send: OneTry, characters: int, who: str) -> Answer:
        used = reserved = characters * self._tokens // self._characters + 1
        await self._throttle.enter(reserved)
        started = time.monotonic()
        try:
            answer = await send()
        except CallError as error:
            if error.status == 403 and error.fault == "fatal" and self._throttle.proven:
                error.fault = "rejected"  # The key has worked, so it may be this conversation.
            if error.fault != "broken":
                used = 0
            self._failed(error, started, who)
            raise
        else:
            self._throttle.answered()
            self._recovered()
            if answer.tokens:
                used = answer.tokens.input + answer.tokens.output
                self._characters = self._characters * 7 // 8 + characters
                self._tokens = self._tokens * 7 // 8 + used
            duration_s = answer.duration_s or time.monotonic() - started
            return replace(answer, duration_s=duration_s)
        finally:
            # Last, so that the next call is admitted in the light of this one.
            self._throttle.leave(used - reserved)

    async def _send(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Answer:
        """The model sees the tools by names that providers accept, and the rest of us do not."""
        assert self._backend is not None
        if not (names := aliases(tools)):
            return await self._backend.send(messages, tools)
        answer = await self._backend.send(
            [renamed(message, names) for message in messages],
            [replace(tool, name=names.get(tool.name, tool.name)) for tool in tools],
        )
        back = {alias: name for name, alias in names.items()}
        return replace(answer, message=renamed(answer.message, back))

    def _recovered(self) -> None:
        self._streak = self._rests = 0
        self._well_at = time.monotonic()

    def _failed(self, error: CallError, started: float, who: str) -> None:
        throttle = self._throttle
        if error.fault == "fatal":
            throttle.stop(f"{who}: {error}")
            return
        if error.fault not in ("throttled", "broken"):
            self._recovered()  # it is there, and has read the request
            return
        if error.fault == "throttled":
            throttle.throttled()
        if throttle.lease.answered > self._answered_elsewhere:
            self._answered_elsewhere = throttle.lease.answered
            self._recovered()
        if not self._streak:
            self._failing_since = max(started, self._well_at)
            self._patience_s = 0
        self._streak += 1
        self._patience_s = max(self._patience_s, self._patience(error))
        outage = self._streak >= _OUTAGE
        self._faults += 1
        if self._faults.bit_count() == 1:  # Ever more rarely, so that the log stays short.
            _log.info("%s: failed call %d: %s", who, self._faults, error)

        wait = error.retry_after or 0
        if wait > _LONGEST_RETRY_AFTER_S:
            throttle.stop(
                f"{who}: {error} The server asks for a wait of {wait:.0f} s: resume then."
            )
        elif wait and (outage or not throttle.lease.scattered):
            throttle.pause(wait)

        silence = time.monotonic() - self._failing_since
        # Two timeouts are an outage too: six in a row could take half an hour.
        if outage or (self._streak > 1 and silence > 1.5 * self._settings.timeout_s):
            if silence >= self._patience_s:
                throttle.stop(f"{who}: no reply for {silence:.0f} s. Last: {error}")
            elif not throttle.resting:
                throttle.rest(_backoff(self._rests))
                self._rests += 1

    def _patience(self, error: CallError) -> float:
        give_up_s = self._settings.give_up_s
        if error.fault == "throttled":
            return give_up_s * 2  # outlasts a per-minute limit
        # A model that has never answered is more likely a wrong address than an outage.
        return give_up_s if self._throttle.proven else give_up_s / 6
