"""All traffic to one cluster, relayed or the sidecar's own: choosing a node, failing over, retrying."""

import asyncio
import itertools
import re
import ssl
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from urllib.parse import unquote_to_bytes

from sidecar.errors import BackendError, BackendTimeout, InvalidInput, TooLarge
from sidecar.search.resources.memory import MemoryFull, Use, give_back, hold, when_request_ends
from sidecar.search.wire.messages import Overflow, Reply, Request
from sidecar.web.backend.connection import Connection
from sidecar.web.backend.headers import RawHeaders, as_bytes, as_text, find, request_headers, response_headers
from sidecar.web.backend.node import Node, Timeouts

# Only the first segment may be an index: `/a/_doc/_search` and `/_scripts/_search` are writes.
_SEARCH = re.compile(
    rb"(/(_all|[^_/?][^/?]*))?/(_m?search(/template)?|_count|_mget|_field_caps)/?(\?.*)?", re.DOTALL
)
# Reading a scroll moves it on, and opening one twice would leave one open.
_SCROLL = re.compile(rb"/_search/scroll|[?&;]scroll=")
# These schemes authenticate the connection, not the request.
_CONNECTION_AUTHENTICATION = (b"ntlm ", b"negotiate ")
_COPIES_OF_A_REPLY = 3  # as it came, taken apart, and written again
_LINE_BREAK = re.compile(r"[\r\n\0]")


@dataclass(frozen=True, slots=True)
class Outgoing:
    method: str
    target: bytes
    headers: RawHeaders  # as the caller sent them
    body: bytes
    rest: AsyncIterator[bytes] | None = None  # what follows `body`; it can be read only once

    @property
    def is_search(self) -> bool:
        return self.method in ("GET", "POST") and _SEARCH.fullmatch(self.target) is not None

    @property
    def repeatable(self) -> bool:
        only_reads = self.method in ("GET", "HEAD") or self.is_search
        return only_reads and self.rest is None and not _SCROLL.search(self.target)


class Upstream:
    """Implements `messages.Backend`. Create it on the event loop."""

    def __init__(self, urls: Sequence[str], tls: ssl.SSLContext, timeouts: Timeouts) -> None:
        self._nodes = [Node(url, tls, timeouts) for url in urls]
        self._timeouts = timeouts
        self._turns = itertools.count()

    async def send(self, request: Request, max_size: int | None = None) -> Reply:
        fields = itertools.chain(*request.headers)
        if " " in request.target or _LINE_BREAK.search("".join([request.target, *fields])):
            raise InvalidInput("A path or header for the backend holds a space or line break.")
        target = request.target.encode("latin-1")
        outgoing = Outgoing(request.method, target, as_bytes(request.headers), request.body)
        return await self.fetch(outgoing, max_size)

    async def fetch(self, outgoing: Outgoing, max_size: int | None = None) -> Reply:
        node, connection = await self.open(outgoing)
        with ExitStack() as endings:
            endings.callback(node.release, connection)
            try:
                return await _read_reply(connection, max_size)
            except Overflow:
                when_request_ends(endings.pop_all().close)  # the rest is yet to be read
                raise

    async def open(self, outgoing: Outgoing) -> tuple[Node, Connection]:
        """Send a request and wait for the head of its answer. The caller releases the connection."""
        nodes = self._in_order_of_preference()
        node, connection = await self._acquire(nodes, fresh=False)
        try:
            await self._exchange(node, connection, outgoing)
        except BackendError as failure:
            nodes = [other for other in nodes if other is not node]
            if not isinstance(failure, BackendTimeout):
                nodes.append(node)  # the connection may only have been stale
            elif node.up:
                raise  # the request is slow, and would be as slow elsewhere
            if not (outgoing.repeatable and nodes):
                raise
            node, connection = await self._acquire(nodes, fresh=True)
            await self._exchange(node, connection, outgoing)
        return node, connection

    def _in_order_of_preference(self) -> list[Node]:
        up = [node for node in self._nodes if node.up]
        turn = next(self._turns) % (len(up) or 1)
        return up[turn:] + up[:turn] + [node for node in self._nodes if not node.up]

    async def _acquire(self, nodes: list[Node], *, fresh: bool) -> tuple[Node, Connection]:
        """Nothing has been sent yet, so even a write may move on to the next node."""
        try:
            return nodes[0], await nodes[0].acquire(fresh=fresh)
        except BackendError:
            if len(nodes) == 1:
                raise
        return await self._acquire(nodes[1:], fresh=fresh)

    async def _exchange(self, node: Node, connection: Connection, outgoing: Outgoing) -> None:
        try:
            _write_request(node, connection, outgoing)
            if self._timeouts.search and outgoing.is_search:
                await _read_head_within(connection, self._timeouts.search)
            else:
                await connection.read_head()
        except BaseException:
            connection.keep_alive = False
            node.release(connection)
            raise

    async def reachable(self, timeout: float) -> bool:
        for health in asyncio.as_completed([node.probe(timeout) for node in self._nodes]):
            if await health == "up":
                return True
        return False


def _write_request(node: Node, connection: Connection, outgoing: Outgoing) -> None:
    if node.prefix and b".." in re.split(rb"[/\\;]", unquote_to_bytes(outgoing.target.partition(b"?")[0])):
        raise InvalidInput("A path cannot hold [..] here: it would lead out of the backend's path prefix.")
    headers = request_headers(outgoing.headers)
    if (find(headers, b"authorization") or b"").lower().startswith(_CONNECTION_AUTHENTICATION):
        connection.keep_alive = False
    body, rest = outgoing.body, outgoing.rest
    length = find(outgoing.headers, b"content-length") if rest else b"%d" % len(body)
    if rest and length is None:
        headers.append((b"transfer-encoding", b"chunked"))
        body, rest = _chunk(body), _chunks(rest)
    elif length and (length != b"0" or outgoing.method not in ("GET", "HEAD")):
        headers.append((b"content-length", length))
    head = node.head(outgoing.method, outgoing.target, headers)
    connection.begin(head + body, rest, head_only=outgoing.method == "HEAD")


def _chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data) if data else b""  # an empty chunk would end the body


async def _chunks(parts: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    async for data in parts:
        yield _chunk(data)
    yield b"0\r\n\r\n"


async def _read_reply(connection: Connection, max_size: int | None) -> Reply:
    """Without `max_size` it is the answer to the caller's own request, which must not be lost."""
    head = connection.status, as_text(response_headers(connection.headers))
    chunks: deque[bytes] = deque()
    held = 0
    try:
        while not connection.finished:
            chunks.append(data := await connection.read())
            if max_size is not None and held + len(data) > max_size:
                raise TooLarge(f"The backend's answer exceeds {max_size:,} bytes.")
            hold(_COPIES_OF_A_REPLY * len(data), Use.TOPICS if max_size else Use.PAGE)
            held += len(data)
    except (TooLarge, MemoryFull):
        if max_size is None:
            raise Overflow(Reply(*head, b"", _streamed(chunks, connection))) from None
        chunks.clear()
        give_back(_COPIES_OF_A_REPLY * held)  # a leaner request may follow
        raise
    return Reply(*head, b"".join(chunks))


async def _streamed(chunks: deque[bytes], connection: Connection) -> AsyncIterator[bytes]:
    while chunks or not connection.finished:
        yield chunks.popleft() if chunks else await connection.read()


async def _read_head_within(connection: Connection, seconds: float) -> None:
    try:
        await asyncio.wait_for(connection.read_head(), seconds)
    except TimeoutError:
        failure = BackendTimeout(f"The backend did not answer the search within {seconds:g} s.")
        connection.close(failure)
        raise failure from None
