"""A Chat Completions endpoint on loopback, in a process of its own, that times its calls."""

import asyncio
import contextlib
import multiprocessing
import re
import socket
import time
import urllib.request
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import orjson

from benchmarks.harness.roles import reply_to

_LENGTH = re.compile(rb"(?i)\r\ncontent-length: *(\d+)")


@dataclass
class Traffic:
    """Times are on the clock of `time.monotonic`, which a machine's processes share."""

    calls: int = 0
    in_flight: int = 0
    most_in_flight: int = 0
    first_call: float = 0.0
    last_reply: dict[str, float] = field(default_factory=dict)  # by model

    def seconds(self, *models: str) -> float:
        """From the first call to the last reply of these models, or of any: start-up aside."""
        return max(self.last_reply[name] for name in models or self.last_reply) - self.first_call


class _Connection(asyncio.Protocol):
    """Just enough HTTP. A web framework would take a large share of the cores being measured."""

    transport: asyncio.Transport

    def __init__(self, latency: Mapping[str, float], traffic: Traffic) -> None:
        self.latency, self.traffic, self.received = latency, traffic, b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self.received += data
        head, blank_line, body = self.received.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        if not blank_line or (length and len(body) < int(length[1])):
            return
        self.received = b""
        if head.startswith(b"GET /v1/traffic "):
            self._send(self.traffic)
        else:
            self._complete(body)

    def _complete(self, body: bytes) -> None:
        traffic = self.traffic
        traffic.first_call = traffic.first_call or time.monotonic()
        traffic.calls += 1
        try:
            completion = _completion(body, traffic.calls)
        except (ValueError, LookupError, TypeError) as error:
            message = f"the benchmark's script has no reply to this request: {error!r}"
            self._send({"error": {"message": message}}, b"400 Bad Request")
            return
        traffic.in_flight += 1
        traffic.most_in_flight = max(traffic.most_in_flight, traffic.in_flight)
        if delay := self.latency.get(str(completion["model"])):
            asyncio.get_running_loop().call_later(delay, self._reply, completion)
        else:
            self._reply(completion)

    def _reply(self, completion: dict[str, object]) -> None:
        self.traffic.in_flight -= 1
        self.traffic.last_reply[str(completion["model"])] = time.monotonic()
        self._send(completion)

    def _send(self, value: object, status: bytes = b"200 OK") -> None:
        body = orjson.dumps(value)
        head = b"HTTP/1.1 %b\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
        self.transport.write(head % (status, len(body)) + body)


def _completion(body: bytes, number: int) -> dict[str, object]:
    request = orjson.loads(body)
    message = reply_to(request)
    finish = "tool_calls" if "tool_calls" in message else "stop"
    read, written = len(body) // 4, len(orjson.dumps(message)) // 4
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }


def _serve(listener: socket.socket, latency: Mapping[str, float]) -> None:
    traffic, loop = Traffic(), asyncio.new_event_loop()
    server = loop.create_server(lambda: _Connection(latency, traffic), sock=listener, backlog=4096)
    loop.run_until_complete(server)
    with contextlib.suppress(KeyboardInterrupt):
        loop.run_forever()


@dataclass(frozen=True)
class Endpoint:
    url: str

    def traffic(self) -> Traffic:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{self.url}/traffic", timeout=60) as response:
            return Traffic(**orjson.loads(response.read()))


@contextlib.contextmanager
def endpoint(latency: Mapping[str, float] | None = None) -> Iterator[Endpoint]:
    """`latency` is in seconds, by model; other models answer at once."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        served = Endpoint(f"http://127.0.0.1:{listener.getsockname()[1]}/v1")
        arguments = (listener, dict(latency or {}))
        process = multiprocessing.get_context("spawn").Process(target=_serve, args=arguments)
        process.start()
    try:
        served.traffic()  # Its own start must not fall into a measurement.
        yield served
    finally:
        process.kill()
        process.join()
