"""One HTTP request to a model. Whatever is not a well-formed reply becomes a CallError."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from brainsweep.config.network import proxy_for
from brainsweep.models import faults, wire
from brainsweep.models.backend import Answer, CallError, Fault
from brainsweep.models.endpoint import Endpoint, host_of
from brainsweep.models.providers.call_names import CallIds
from brainsweep.models.providers.unparsed import check_calls
from brainsweep.records.chat import Message, Tool

if TYPE_CHECKING:
    import aiohttp

LARGEST_REPLY = 8 * 2**20
# A stream wraps every few characters in an envelope of their own.
LARGEST_STREAM = 8 * LARGEST_REPLY
CONNECT_TIMEOUT_S = 10


class HttpBackend:
    def __init__(
        self,
        endpoint: Endpoint,
        path: str,
        timeout_s: float,
        write: Callable[[Sequence[Message], Sequence[Tool]], dict[str, Any]],
        read: Callable[[Any, CallIds], Answer],
        join_stream: Callable[[bytes], Any] | None = None,
    ) -> None:
        self._url = endpoint.url(path)
        self._host = host_of(self._url)
        self._headers = endpoint.headers
        self._has_parser = endpoint.hosted
        self._timeout_s = timeout_s
        self._write, self._read, self._join_stream = write, read, join_stream
        self._session: aiohttp.ClientSession | None = None

    async def send(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Answer:
        body = await self._post(wire.dumps(self._write(messages, tools)))
        try:
            if self._join_stream and not body.lstrip().startswith(b"{"):
                data = self._join_stream(body)
            else:
                data = wire.loads(body)
            if data.get("error"):
                raise faults.from_payload(data["error"])
            answer = self._read(data, CallIds(messages))
        except (ValueError, LookupError, TypeError, AttributeError):
            sent = faults.excerpt(body.decode(errors="replace"))
            raise CallError(
                "broken", f"{self._host} sent HTTP 200 without a whole reply: {sent}"
            ) from None
        if answer.message.tool_calls:
            self._has_parser = True
        elif tools:
            check_calls(answer, tools, has_parser=self._has_parser)
        return answer

    async def _post(self, request: bytes) -> bytes:
        import aiohttp

        session = self._session or self._open()
        largest = LARGEST_STREAM if self._join_stream else LARGEST_REPLY
        try:
            # Not the session's headers, which aiohttp would also send to a proxy, in clear text.
            async with session.post(
                self._url, data=request, headers=self._headers, allow_redirects=False
            ) as response:
                chunks, size = [], 0
                while chunk := await response.content.readany():
                    chunks.append(chunk)
                    size += len(chunk)
                    if size > largest:
                        raise CallError("broken", f"the reply is over {largest >> 20} MiB.")
        except aiohttp.ClientConnectorCertificateError as error:
            cause = f"the certificate of {self._host} is not trusted ({error.certificate_error})."
            raise CallError("fatal", f"{cause} Set SSL_CERT_FILE for a private one.") from None
        except aiohttp.ClientHttpProxyError as error:
            cause = f"the proxy answered HTTP {error.status} when asked for {self._host}."
            fault: Fault = "fatal" if error.status in (403, 407) else "broken"
            raise CallError(fault, f"{cause} Check HTTPS_PROXY and NO_PROXY.") from None
        except aiohttp.ConnectionTimeoutError:
            raise CallError("broken", f"{self._host} did not accept a connection.") from None
        except TimeoutError:
            cause = f"{self._host} did not answer within {self._timeout_s:g} s (timeout_s)."
            raise CallError("broken", cause) from None
        except (aiohttp.ClientError, OSError) as error:
            # The text of a response error holds the whole URL, query included.
            said = error.message if isinstance(error, aiohttp.ClientResponseError) else str(error)
            cause = faults.excerpt(said or type(error).__name__)
            raise CallError("broken", f"the connection to {self._host} failed: {cause}") from None
        body = b"".join(chunks)
        if response.status >= 300:
            raise faults.from_response(response.status, response.headers, body)
        return body

    def _open(self) -> "aiohttp.ClientSession":
        import aiohttp

        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            # Looked up once: aiohttp's trust_env does it in a thread for every request.
            proxy=proxy_for(self._url),
            timeout=aiohttp.ClientTimeout(total=self._timeout_s, sock_connect=CONNECT_TIMEOUT_S),
        )
        return self._session

    async def close(self) -> None:
        if self._session:
            await self._session.close()
