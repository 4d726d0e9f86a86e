"""What a body shows without being parsed: how much parsing it would take, and signs of topics."""

import re
import zlib

from sidecar.deadline import check_time
from sidecar.errors import InvalidInput, TooLarge
from sidecar.search.config import Limits
from sidecar.search.resources.memory import hold
from sidecar.search.resources.threads import SMALL_INPUT
from sidecar.search.wire.bodies import inflater, opening
from sidecar.search.wire.messages import Headers, Request, header

# None of these shapes occurs in an ordinary search.
_UNMISTAKABLE = re.compile(
    rb"""
    agg(?:regation)?s"?\s*+:[\s{]++"?[^\s:"]{1,100}+"?\s*+:[\s{]++"?shoc"?\s*+:  # JSON and YAML
    | field"?\s*+:\s*+["']?_shoc\b
    | (?:terms?|match|match_phrase)"?\s*+:[\s{]++["']?_shoc\b
    | \b_shoc\.[\w.\\-]{1,300}+:  # in a query string
    | agg(?:regation)?s[\x80-\xff].[^\x80-\xff]{1,60}+[\x80-\xff].shoc[\x80-\xff]  # CBOR and SMILE
    | field[eD]_shoc
    """,
    re.VERBOSE | re.DOTALL,
)
_BYTES_PER_VALUE = 250  # a query is copied once or twice
_PIECE = 256 * 1024
_OVERLAP = 1024  # a sign may straddle two pieces
_MOST_BYTES = 128 * 1024 * 1024  # the backend refuses a body over 100 MB, unless it is set otherwise


def plain_size(request: Request, limits: Limits) -> int:
    """The size of the body, decompressed. One that inflates beyond a small size may reach the limit."""
    if not header(request.headers, "content-encoding"):
        return len(request.body) + len(request.target)
    try:
        size = len(opening(request.headers, request.body[:SMALL_INPUT], SMALL_INPUT + 1))
    except InvalidInput:
        return len(request.body)
    return size if max(size, len(request.body)) <= SMALL_INPUT else limits.body_size


def hold_parsed(body: bytes, limits: Limits, *, lines: bool = False) -> None:
    """Call before parsing a caller's JSON, which takes memory by its values rather than by its bytes."""
    values = sum(map(body.count, b",{[\n" if lines else b",{["))
    if values > limits.json_values:
        raise TooLarge(f"A request for topics may hold {limits.json_values:,} values. Shorten the body.")
    hold(2 * len(body) + _BYTES_PER_VALUE * values)


def is_unmistakable(text: bytes) -> bool:
    """For a body that is too large, malformed or in another format than JSON."""
    return b"shoc" in text and bool(_UNMISTAKABLE.search(text))


class Scanner:
    """Reads a body as it passes, and holds only a small piece of it."""

    def __init__(self, headers: Headers) -> None:
        self._inflater = inflater(headers)
        self._tail = b""
        self._left = _MOST_BYTES

    def finds_topics(self, data: bytes) -> bool:
        """`data` is the next part of the body, as on the wire."""
        unread = memoryview(data)
        for start in range(0, len(data), _PIECE):
            try:
                if self._scan(bytes(unread[start : start + _PIECE])):
                    return True
            except zlib.error:  # the backend's to refuse
                self._left = 0
        return False

    def _scan(self, data: bytes) -> bool:
        while self._left > 0:
            check_time()
            piece, data = data, b""
            if self._inflater:
                piece, data = self._inflater.decompress(piece, _PIECE), self._inflater.unconsumed_tail
                if self._inflater.eof:
                    self._left = 0
            if not piece:
                break
            text = self._tail + piece
            if is_unmistakable(text):
                return True
            self._left -= len(piece)
            self._tail = text.rstrip()[-_OVERLAP:] + b" " * text[-1:].isspace()
        return False
