"""Sends the HTTP request that a config describes."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode, urlsplit

from brainsweep.calls.templates import fill, fill_text
from brainsweep.config.calls import HttpRequest
from brainsweep.config.network import proxy_for
from brainsweep.errors import InputError
from brainsweep.redaction import redact

if TYPE_CHECKING:
    import aiohttp

LARGEST_BODY = 64 * 2**20
_CONNECT_TIMEOUT_S = 10
_PRINTABLE = "".join(map(chr, range(32, 127)))
_in_url = partial(quote, safe="", errors="replace")
_in_header = partial(quote, safe=_PRINTABLE, errors="replace")


class UnreachableError(Exception):
    """The request got no whole reply."""


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    media_type: str
    text: str


def check_request(request: HttpRequest) -> None:
    """Raise InputError unless the request can be written, whatever its placeholders hold."""
    url, headers, _ = _written(request, dict.fromkeys(request.placeholders, "x"))
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound:
        raise InputError("http.url is not an address such as http://localhost:8000/chat.")
    for name, value in headers.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) or re.search("[\r\n]", value):
            raise InputError(f"the header {name!r} holds a character that HTTP does not allow.")


def _written(
    request: HttpRequest, values: Mapping[str, Any]
) -> tuple[str, dict[str, str], bytes | None]:
    url = fill_text(request.url, values, _in_url)
    headers = {
        name.lower(): fill_text(value, values, _in_header).strip()
        for name, value in request.headers.items()
    }
    body, kind = request.body, headers.get("content-type", "")
    if body is None:
        return url, headers, None
    if isinstance(body, str) and body.lstrip().startswith(("{", "[")):
        with suppress(ValueError):  # JSON that was written as a string must be filled as JSON.
            body = json.loads(body)
    filled = fill(body, values)
    if "x-www-form-urlencoded" in kind and isinstance(body, str):
        text = fill_text(body, values, _in_url)
    elif "x-www-form-urlencoded" in kind and isinstance(body, dict):
        text = urlencode({key: fill_text(str(item), values) for key, item in body.items()})
    elif isinstance(filled, str) and "json" not in kind:
        text = filled
        headers.setdefault("content-type", "text/plain; charset=utf-8")
    else:
        text = json.dumps(filled, ensure_ascii=False)
        headers.setdefault("content-type", "application/json")
    return url, headers, text.encode(errors="replace")


class HttpClient:
    """Sends requests over shared connections, with no cookies, redirects or retries."""

    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None

    async def send(self, request: HttpRequest, values: Mapping[str, Any]) -> Response:
        """The reply, whatever its status. The caller sets the time limit."""
        import aiohttp
        from yarl import URL

        url, headers, body = _written(request, values)
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_TIMEOUT_S),
        )
        method = (request.method or ("GET" if body is None else "POST")).upper()
        # Sent as it is: normalising would let a value such as ".." change the path.
        target = URL(quote(url, safe=_PRINTABLE.strip()), encoded=True)
        try:
            async with self._session.request(
                method,
                target,
                data=body,
                headers=headers,
                allow_redirects=False,
                proxy=proxy_for(url),
            ) as response:
                data = bytearray()
                while chunk := await response.content.readany():
                    data += chunk
                    if len(data) > LARGEST_BODY:
                        raise UnreachableError(f"the reply is over {LARGEST_BODY >> 20} MiB")
            text = data.decode(response.charset or "utf-8", "replace").removeprefix("\ufeff")
        except (aiohttp.ClientError, OSError, LookupError) as error:
            # The text of a response error holds the whole URL, query included.
            said = error.message if isinstance(error, aiohttp.ClientResponseError) else str(error)
            cause = f"the connection to {target.host} failed: {said or type(error).__name__}"
            raise UnreachableError(redact(cause)) from None
        return Response(response.status, response.headers, response.content_type, text)

    async def close(self) -> None:
        if self._session:
            await self._session.close()
