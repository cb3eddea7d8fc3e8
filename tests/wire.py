"""A loopback server that records what arrives and answers as the test says, however badly."""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import takewhile

import attrs


@attrs.frozen
class Arrival:
    method: str
    target: str
    headers: dict
    body: bytes


def answer(body, status=200, **headers):
    """A whole reply. Bytes go as they are, anything else as JSON."""
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    fields = {"content_type": "application/json", "content_length": len(content), **headers}
    lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items())
    return f"HTTP/1.1 {status} Status\r\nConnection: close\r\n{lines}\r\n".encode() + content


HANG_UP, HANG = b"", None


@contextmanager
def wire(*replies, tls=None):
    """Yields the URL and the arrivals. The last reply is repeated."""
    arrivals, finished = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def record(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            reply = replies[min(len(arrivals), len(replies) - 1)]
            arrivals.append(Arrival(self.command, self.path, headers, body))
            if reply is HANG:
                finished.wait(30)
            elif callable(reply):  # it yields pieces, for as long as anyone listens
                with suppress(ConnectionError):
                    self.wfile.writelines(takewhile(lambda _: not finished.is_set(), reply()))
            else:
                self.wfile.write(reply)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = record

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def server_bind(self):  # the standard one looks the host's name up
            self.socket.bind(self.server_address)

    with Server(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        try:
            yield f"http{'s' * bool(tls)}://127.0.0.1:{server.socket.getsockname()[1]}", arrivals
        finally:
            finished.set()
            server.shutdown()


@contextmanager
def closed_port():
    """The URL of a port that is ours, and refuses connections. Windows takes 2 s to refuse."""
    with socket.create_server(("127.0.0.1", 0)) as peer, socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        held.connect(peer.getsockname())  # at a port that is only bound, macOS lets a caller hang
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
