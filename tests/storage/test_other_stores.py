"""S3's refusals as it words them, and a store that knows none of its newer checksums."""

from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from brainsweep.errors import InputError
from brainsweep.storage.store import open_store
from support.network import private_certificate, refusing_proxy, running, use_proxy


@pytest.fixture
def bucket(monkeypatch):
    state = SimpleNamespace(objects={}, refusal=None)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def answer(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            status, sent = self.result(body)
            self.send_response(status)
            self.send_header("Content-Length", str(len(sent)))
            self.end_headers()
            self.wfile.write(sent)

        def result(self, body):
            def error(status, code, message, more=""):
                xml = f"<Error><Code>{code}</Code><Message>{message}</Message>{more}</Error>"
                return status, xml.encode()

            if state.refusal:
                return error(*state.refusal)
            if any(
                "checksum" in name.lower() or "trailer" in name.lower() for name in self.headers
            ):
                return error(403, "SignatureDoesNotMatch", "Invalid argument.")
            if "list-type" in self.path:
                return 200, b"<ListBucketResult></ListBucketResult>"
            if self.command == "PUT":
                state.objects[self.path] = body
                return 200, b""
            if self.path not in state.objects:
                return error(404, "NoSuchKey", "No such object.")
            if self.command == "DELETE":
                del state.objects[self.path]
                return 204, b""
            return 200, state.objects[self.path]

        do_GET = do_PUT = do_POST = do_DELETE = answer

        def log_message(self, *_):
            pass

    with ExitStack() as stack:

        def serve(tls=None):
            server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            stack.enter_context(running(server))
            url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
            monkeypatch.setenv("AWS_ENDPOINT_URL", url)
            return state

        yield serve


def test_a_store_that_refuses_checksums_is_written_read_and_deleted_from(bucket):
    state, store = bucket(), open_store("s3://evals/team")
    store.preflight()
    assert list(state.objects) == ["/evals/team/format.json"]
    store.objects.delete(["format.json", "already-gone"])
    assert not state.objects


def test_a_store_on_loopback_is_reached_directly(bucket, monkeypatch):
    state = bucket()
    with refusing_proxy() as (address, heads):
        use_proxy(monkeypatch, address)
        open_store("s3://evals/team").preflight()
    assert state.objects and not heads


def test_ssl_cert_file_is_trusted_beside_the_public_authorities(bucket, monkeypatch, tmp_path):
    authority, tls = private_certificate(tmp_path)
    state = bucket(tls)
    for name in ("AWS_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("botocore.endpoint.time", SimpleNamespace(sleep=lambda _: None))
    with pytest.raises(InputError, match="is not trusted; set SSL_CERT_FILE"):
        open_store("s3://evals/team").preflight()
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))
    open_store("s3://evals/team").preflight()
    assert state.objects

    from brainsweep.config.network import aws_authorities

    with open(aws_authorities()) as bundle:  # noqa: PTH123
        assert bundle.read().count("BEGIN CERTIFICATE") > 50


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [
        ((400, "ExpiredToken", "The provided token has expired"), "renew the credentials"),
        ((403, "RequestTimeTooSkewed", "The difference in time is too large"), "machine's clock"),
        ((403, "AccessDenied", "with an explicit deny in a bucket policy"), "s3:PutObject"),
        ((403, "InvalidAccessKeyId", "The key does not exist in our records"), "AWS_ACCESS_KEY_ID"),
        (
            (400, "AuthorizationHeaderMalformed", "Wrong region", "<Region>eu-west-1</Region>"),
            "AWS_REGION to the bucket's region, eu-west-1",
        ),
    ],
)
def test_a_refusal_gives_the_servers_reason_and_the_fix(bucket, refusal, advice):
    bucket().refusal = refusal
    with pytest.raises(InputError) as caught:
        open_store("s3://evals/team").preflight()
    assert refusal[2] in str(caught.value)
    assert advice in str(caught.value)
