"""A relay on loopback that makes a server of a test's own seem far away."""

import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(self.server.target) as far:
            back = threading.Thread(target=self.carry, args=(far, self.request), daemon=True)
            back.start()
            self.carry(self.request, far, delayed=True)
            back.join()

    def carry(self, source, sink, delayed=False):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                self.server.passing.wait()
                time.sleep(self.server.delay_s if delayed else 0)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


@contextmanager
def delaying(url, delay_s):
    """A relay to `url`, at its own `url`, that holds back each request by its `delay_s`.

    While its event `passing` is clear, nothing passes.
    """
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay, bind_and_activate=False)
    server.daemon_threads, server.request_queue_size, server.delay_s = True, 64, delay_s
    server.target = ("127.0.0.1", urlsplit(url).port)
    server.passing = threading.Event()
    server.passing.set()
    with server:
        server.server_bind()
        server.server_activate()
        server.url = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.passing.set()
            server.shutdown()
