"""A front for a real server. It records each request, and a `rule` may delay, answer or refuse it."""

import base64
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

CHALLENGE = (401, {"WWW-Authenticate": 'Basic realm="search"'}, b'{"error":"Who are you?"}')
FORBIDDEN = (403, {}, b'{"error":{"type":"security_exception","reason":"No permissions for that."}}')
_OWN_HEADERS = ("host", "content-length", "transfer-encoding", "connection")


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


@dataclass
class Seen:
    path: str
    headers: dict
    body: bytes


@dataclass
class Front:
    url: str = ""
    rule: object = None  # Seen -> (status, headers, body), or None to pass the request on
    seen: list = field(default_factory=list)


@contextmanager
def running_front(upstream_url, prefix="", tls=None):
    """With a `prefix`, only paths under it exist. `tls` is an SSLContext."""
    front = Front()

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            seen = Seen(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
            front.seen.append(seen)
            status, headers, answer = (front.rule and front.rule(seen)) or self.upstream(seen)
            with suppress(ConnectionError):  # the sidecar hangs up on a slow source
                self.send_response(status)
                for name, value in (headers | {"Content-Length": len(answer), "Connection": "close"}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(answer)

        def upstream(self, seen):
            if not seen.path.startswith(f"{prefix}/"):
                return 404, {}, b""
            connection = HTTPConnection(urlsplit(upstream_url).netloc)
            connection.request(self.command, seen.path.removeprefix(prefix), seen.body, _passed(self.headers))
            with connection.getresponse() as reply:
                answer = reply.status, _passed(reply.headers), reply.read()
            connection.close()
            return answer

        def log_message(self, *_):
            pass

        do_GET = do_POST = do_HEAD = relay

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        front.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}).start()
        try:
            yield front
        finally:
            server.shutdown()


def _passed(headers):
    return {name: value for name, value in headers.items() if name.lower() not in _OWN_HEADERS}
