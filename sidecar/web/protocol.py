"""HTTP/1.1 from clients, made as lenient as OpenSearch's and kept from interpreting the target.

Uvicorn decodes each target, refuses some that OpenSearch takes, and loses the body of a request that offers
an upgrade. So requests are parsed here first, and uvicorn gets them in a plain form: for the path `/`, with
the true target in a first header. All that passes between the two is asyncio's own interface.
"""

import asyncio
import re
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 1024 * 1024

_SMALL_HEAD = 4096
_SCHEME_AND_HOST = re.compile(rb"^https?://[^/?]*/?", re.IGNORECASE)
# curl sends `?q=café` as it is typed. OpenSearch takes that, but this parser does not.
_UNESCAPED = re.compile(rb"[A-Z]++ ([!-~]*+[\x80-\xff][!-~\x80-\xff]*+) ")


def raw_target_protocol(head_timeout: float) -> type[asyncio.Protocol]:
    return type("Protocol", (_RawTargetProtocol,), {"head_timeout": head_timeout})


class _JoiningTransport:
    """Sends an answer's head together with its body, since system calls are half of the relay's work."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._loop = transport, asyncio.get_running_loop()
        self._head = b""

    def write(self, data: bytes) -> None:
        if not self._head and len(data) < _SMALL_HEAD and data.startswith(b"HTTP/"):
            self._head = data
            self._loop.call_soon(self._flush)  # in case no body follows at once
        else:
            data, self._head = self._head + data, b""
            self._transport.write(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        head, self._head = self._head, b""
        if head and not self._transport.is_closing():
            self._transport.write(head)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class _RawTargetProtocol(asyncio.Protocol):
    head_timeout: float  # seconds in which a request's line and headers must arrive, once they have begun
    _transport: asyncio.Transport

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        self._uvicorn: asyncio.Protocol = HttpToolsProtocol(*arguments, **keywords)
        self._parser = self._new_parser()
        self._plain: list[bytes] = []  # what uvicorn gets next
        self._target = self._unescaped_target = b""
        self._headers: list[tuple[bytes, bytes]] = []
        self._in_head = self._in_request = self._chunked = False
        self._bytes_outside_body = 0
        self._head_timer: asyncio.TimerHandle | None = None

    def _new_parser(self) -> httptools.HttpRequestParser:
        parser = httptools.HttpRequestParser(self)
        parser.set_dangerous_leniencies(lenient_data_after_close=True)  # it is ignored, as uvicorn does
        return parser

    def _parse(self, data: bytes) -> None:
        if not self._in_request and (line := _UNESCAPED.match(data)):
            self._unescaped_target = line[1]
            data = data.replace(line[1], b"/", 1)
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            # Java's HttpClient offers `Upgrade: h2c` by default, and the parser then skips the body.
            self._headers = [header for header in self._headers if header[0].lower() != b"upgrade"]
            head = self._head(self._target)
            self._parser = self._new_parser()
            self._parse(head + data[upgrade.args[0] :])

    def _head(self, target: bytes) -> bytes:
        version = self._parser.get_http_version().encode()
        line = b"%s %s HTTP/%s" % (self._parser.get_method(), target, version)
        return b"\r\n".join([line, *map(b": ".join, self._headers), b"\r\n"])

    def _refuse(self, status: bytes, reason: str) -> None:
        self._transport.write(
            b"HTTP/1.1 %s\r\ncontent-type: text/plain\r\ncontent-length: %d\r\nconnection: close\r\n\r\n%s"
            % (status, len(reason), reason.encode())
        )
        self._transport.close()

    def _head_stalled(self) -> None:
        self._head_timer = None
        if self._transport.is_reading():  # otherwise it waits its turn behind an earlier request
            self._refuse(b"408 Request Timeout", "The request's headers stalled.")

    def _stop_head_timer(self) -> None:
        if self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None

    # Called by the event loop.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._uvicorn.connection_made(cast(asyncio.Transport, _JoiningTransport(self._transport)))

    def data_received(self, data: bytes) -> None:
        self._bytes_outside_body += len(data)
        try:
            self._parse(data)
        except (httptools.HttpParserError, RecursionError):
            self._refuse(b"400 Bad Request", "The request is not valid HTTP.")
            return
        if self._plain:
            plain, self._plain = b"".join(self._plain), []
            self._uvicorn.data_received(plain)
        if self._bytes_outside_body > MAX_HEAD_BYTES:
            self._refuse(b"400 Bad Request", f"The request line and headers exceed {MAX_HEAD_BYTES:,} bytes.")
        elif self._in_head and not self._head_timer:
            self._head_timer = asyncio.get_running_loop().call_later(self.head_timeout, self._head_stalled)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_head_timer()
        self._uvicorn.connection_lost(exc)
        del self._parser  # it refers back to this object

    def pause_writing(self) -> None:
        self._uvicorn.pause_writing()

    def resume_writing(self) -> None:
        self._uvicorn.resume_writing()

    # Called by the parser.

    def on_message_begin(self) -> None:
        self._target, self._headers = b"", []
        self._in_head = self._in_request = True
        self._chunked = False

    def on_url(self, url: bytes) -> None:
        self._target += url

    def on_header(self, name: bytes, value: bytes) -> None:
        if self._in_head:  # later ones are trailers, which a proxy in front has not seen
            self._headers.append((name, value))
            self._chunked |= name.lower() == b"transfer-encoding"

    def on_headers_complete(self) -> None:
        self._in_head, self._bytes_outside_body = False, 0
        self._stop_head_timer()
        # The host of an absolute target is dropped: only the settings choose where a request goes.
        self._target = _SCHEME_AND_HOST.sub(b"/", self._unescaped_target or self._target)
        self._unescaped_target = b""
        if not self._target.startswith(b"/") or self._parser.get_method() == b"CONNECT":
            raise ValueError("The target is not a path.")
        if not self._parser.should_upgrade():
            self._headers.insert(0, (b"target", self._target))
            self._plain.append(self._head(b"/"))
            self._headers = []

    def on_body(self, body: bytes) -> None:
        self._bytes_outside_body = 0
        self._plain.append(b"%x\r\n%s\r\n" % (len(body), body) if self._chunked else body)

    def on_message_complete(self) -> None:
        self._in_request = False
        if self._chunked and not self._parser.should_upgrade():
            self._plain.append(b"0\r\n\r\n")
