"""Requests sent exactly as written, and a server that misbehaves on demand."""

import http.client
import json
import socket
import struct
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

MEGABYTE = 1024 * 1024
JSON = {"Content-Type": "application/json"}


@dataclass
class Answer:
    status: int
    headers: list[tuple[str, str]]
    body: bytes

    def json(self):
        return json.loads(self.body)

    def header(self, name):
        return [value for key, value in self.headers if key == name]


def connect(url, tls=None):
    address = urlsplit(url).netloc
    if tls:
        return http.client.HTTPSConnection(address, timeout=60, context=tls)
    return http.client.HTTPConnection(address, timeout=60)


def call(url, method="GET", target="/", body=None, headers=None, tls=None):
    """A dict goes as JSON, and an iterator in chunks."""
    if isinstance(body, dict):
        body = json.dumps(body).encode()
    connection = connect(url, tls)
    try:
        connection.request(method, target, body, (JSON if body is not None else {}) | (headers or {}))
        return read_answer(connection.getresponse())
    finally:
        connection.close()


def read_answer(response):
    return Answer(response.status, [(k.lower(), v) for k, v in response.getheaders()], response.read())


def open_socket(url):
    parts = urlsplit(url)
    return socket.create_connection((parts.hostname, parts.port), timeout=60)


def call_raw(url, data):
    with open_socket(url) as sock:
        sock.sendall(data)
        response = http.client.HTTPResponse(sock)
        response.begin()
        return read_answer(response)


def metric(url, name, **labels):
    """The sum of the samples of this name that have these labels."""
    lines = call(url, target="/_shoc/metrics").body.decode().splitlines()
    wanted = [f'{key}="{value}"' for key, value in labels.items()]
    return sum(
        float(line.rsplit(" ", 1)[1])
        for line in lines
        if line.startswith(name + "{") and all(label in line for label in wanted)
    )


def zip_bomb(start, megabytes):
    """The opening of a gzip stream of `start` and then spaces. One block is repeated, to make it quickly."""
    stream = zlib.compressobj(wbits=31)
    first, block = (
        stream.compress(data) + stream.flush(zlib.Z_FULL_FLUSH) for data in (start, b" " * MEGABYTE)
    )
    return first + block * megabytes


def growth_during(sidecar, work):
    """The most that the worker's resident memory grew."""
    [worker] = sidecar.workers()
    before = peak = worker.memory_info().rss
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(work)
        while not outcome.done():
            peak = max(peak, worker.memory_info().rss)
            time.sleep(0.005)
    outcome.result()
    return peak - before


@contextmanager
def refusing_url():
    """A port that is ours, but that nothing listens on."""
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{sock.getsockname()[1]}"


class Exchange(BaseHTTPRequestHandler):
    """One request to a stand-in, and the ways to answer it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        self.target = self.requestline.split(" ")[1]
        self.body = self._read_body()
        if self.is_probe and self.server.answers_probes:
            self.reply(200, b"")
        else:
            self.server.seen.append((self.command, self.target, self.headers, self.body))
            with suppress(ConnectionError):
                self.server.behaviour(self)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = do_OPTIONS = serve

    @property
    def is_probe(self):
        return (self.command, self.path) == ("OPTIONS", "/")

    def reply(self, status=200, body=b"{}", headers=None):
        self.send_response_only(status)
        for name, value in (JSON | {"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def forward(self, url, target=None):
        headers = {k: v for k, v in self.headers.items() if k not in ("host", "transfer-encoding")}
        answer = call(url, self.command, target or self.target, self.body or None, _titled(headers))
        self.reply(answer.status, answer.body, _titled(dict(answer.headers)))

    def send_and_close(self, data):
        self.wfile.write(data)
        self.close_connection = True

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.rfile.close()
        self.connection.close()
        self.close_connection = True

    def stall(self):
        """Say nothing until the other side leaves."""
        self.rfile.read(1)
        self.close_connection = True

    def _read_body(self):
        if "transfer-encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def log_message(self, *_):
        pass


class StandIn(ThreadingHTTPServer):
    """Calls `behaviour` with each exchange, and keeps (method, target, headers, body) in `seen`."""

    request_queue_size = 512

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Exchange)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.behave(Exchange.reply)

    def behave(self, behaviour, *, answers_probes=True):
        self.behaviour, self.answers_probes, self.seen = behaviour, answers_probes, []

    def handle_error(self, request, client_address):
        pass  # the tests break connections on purpose


@contextmanager
def stand_in(tls=None, port=0):
    with StandIn(port) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http", "https")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def _titled(headers):
    return {name.title(): value for name, value in headers.items()}
