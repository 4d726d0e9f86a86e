"""Uvicorn's HTTP/1.1, made as lenient as OpenSearch's and kept from interpreting the target."""

import re
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 1024 * 1024

_SCHEME_AND_HOST = re.compile(rb"^https?://[^/?]*/?", re.IGNORECASE)
# curl sends `?q=café` as it is typed. OpenSearch takes that, but this parser does not.
_UNESCAPED = re.compile(rb"[A-Z]++ ([!-~]*+[\x80-\xff][!-~\x80-\xff]*+) ")


class RawTargetProtocol(HttpToolsProtocol):
    """Adds to the scope `target`, the path and query string exactly as they came, and `break_off`."""

    _bytes_outside_body = 0
    _between_requests = True
    _unescaped_target = b""

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._bytes_outside_body += len(data)
        if self._between_requests and (line := _UNESCAPED.match(data)):
            self._unescaped_target = line[1]
            data = data.replace(line[1], b"/", 1)
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            self._parse_again_without_upgrade(data[upgrade.args[0] :])
        except httptools.HttpParserError:
            self.send_400_response("The request is not valid HTTP.")
        if self._bytes_outside_body > MAX_HEAD_BYTES:
            self.send_400_response(f"The request line and headers exceed {MAX_HEAD_BYTES:,} bytes.")

    def on_message_begin(self) -> None:
        self._between_requests = False
        super().on_message_begin()

    def on_message_complete(self) -> None:
        self._between_requests = True
        super().on_message_complete()

    def on_headers_complete(self) -> None:
        self.url, self._unescaped_target = self._unescaped_target or self.url, b""
        # The host of an absolute target is dropped: only the settings choose where a request goes.
        target = _SCHEME_AND_HOST.sub(b"/", self.url)
        if not target.startswith(b"/") or self.parser.get_method() == b"CONNECT":
            raise ValueError("The target is not a path.")
        if self.parser.should_upgrade():
            return
        cast(dict[str, Any], self.scope).update(target=target, break_off=self._break_off)
        self.url = b"/"  # uvicorn refuses what it cannot decode
        super().on_headers_complete()
        self.headers = []  # so that trailers do not join the headers, unseen by a proxy in front
        self._bytes_outside_body = 0

    def on_body(self, body: bytes) -> None:
        self._bytes_outside_body = 0
        super().on_body(body)

    def _break_off(self) -> None:
        self.cycle.disconnected = True
        self.transport.abort()

    def _should_upgrade(self) -> bool:
        return True  # makes uvicorn pass over the first parse of such a request

    def _parse_again_without_upgrade(self, rest: bytes) -> None:
        """Java's HttpClient offers `Upgrade: h2c` by default, and the parser then skips the body."""
        lines = [b"%s %s HTTP/1.1" % (self.parser.get_method(), self.url)]
        lines += [b": ".join(header) for header in self.headers if header[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self.data_received(b"\r\n".join(lines) + b"\r\n\r\n" + rest)
