"""A target that notes each request as it came off the wire, and answers with exactly the bytes it is told to."""

import queue
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from socketserver import StreamRequestHandler, ThreadingTCPServer

from rigs.ports import LOOPBACK, free_port

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
HANG_UP = b""
EVENTS = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"


def response(status, *headers, body=b""):
    return b"\r\n".join((b"HTTP/1.1 %d X" % status, *headers, b"Content-Length: %d" % len(body), b"", body))


def chunk(body):
    return b"%x\r\n%b\r\n" % (len(body), body)


@dataclass(frozen=True)
class Seen:
    method: str
    target: bytes
    headers: list[tuple[bytes, bytes]]
    body: bytes

    @property
    def precision(self):
        return int(dict(self.headers)[b"x-carbonrouter"])


class Target:
    """Paths under /held wait for `release`. `answers` are given in turn, and then `OK`.

    For a path under /by-hand, the test takes the connection from `by_hand`, and closes it.
    """

    def __init__(self, tls=None):
        self.port, self._tls = free_port(), tls
        self.url = f"{'https' if tls else 'http'}://{LOOPBACK}:{self.port}"
        self.seen, self.answers, self.release = [], [], threading.Event()
        self._server, self._connections, self.by_hand = None, set(), queue.Queue()
        self.start()

    def start(self):
        if not self._server:
            self._server = _Server((LOOPBACK, self.port), _Handler)
            self._server.target = self
            if self._tls:
                self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
            threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def reset(self):
        self.release.set()
        self.seen, self.answers, self.release = [], [], threading.Event()
        self.start()

    @property
    def paths(self):
        return [seen.target.decode() for seen in self.seen]

    def converse(self, connection, stream):
        self._connections.add(connection)
        with suppress(OSError):
            while line := stream.readline():
                method, target, _ = line.split(b" ")
                fields = (field.rstrip(b"\r\n").partition(b": ") for field in iter(stream.readline, b"\r\n"))
                headers = [(name.lower(), value) for name, _, value in fields]
                body = stream.read(int(dict(headers).get(b"content-length", 0)))
                release, answer = self.release, self.answers.pop(0) if self.answers else OK
                self.seen.append(Seen(method.decode(), target, headers, body))
                if target.startswith(b"/by-hand"):
                    taken = socket.socket(fileno=connection.detach())
                    taken.settimeout(30)
                    self.by_hand.put(taken)
                    break
                if target.startswith(b"/held"):
                    release.wait(60)
                connection.sendall(answer)
                if answer == HANG_UP or b"Connection: close" in answer:
                    break
        self._connections.discard(connection)


class _Server(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 256


class _Handler(StreamRequestHandler):
    def handle(self):
        self.server.target.converse(self.connection, self.rfile)
