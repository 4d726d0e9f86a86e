"""Which headers cross the sidecar."""

from collections.abc import Iterable

from sidecar.search.wire.messages import Headers

RawHeaders = list[tuple[bytes, bytes]]  # names in lower case

_HOP_BY_HOP = frozenset(
    b"connection keep-alive proxy-connection te trailer transfer-encoding upgrade".split()
)
# The sidecar addresses and frames each request itself, and has already answered `Expect`.
_SET_PER_REQUEST = _HOP_BY_HOP | {b"host", b"content-length", b"expect"}


def request_headers(headers: RawHeaders) -> RawHeaders:
    return _without(headers, _SET_PER_REQUEST)


def response_headers(headers: RawHeaders) -> RawHeaders:
    return _without(headers, _HOP_BY_HOP)


def _without(headers: RawHeaders, names: frozenset[bytes]) -> RawHeaders:
    for name, value in headers:
        if name == b"connection":  # which may declare further headers hop-by-hop
            names = names.union(value.lower().replace(b",", b" ").split())
    return [header for header in headers if header[0] not in names]


def find(headers: RawHeaders, wanted: bytes) -> bytes | None:
    for name, value in headers:
        if name == wanted:
            return value
    return None


def as_text(headers: RawHeaders) -> Headers:
    return tuple((name.decode("latin-1"), value.decode("latin-1")) for name, value in headers)


def as_bytes(headers: Iterable[tuple[str, str]]) -> RawHeaders:
    return [(name.lower().encode("latin-1"), value.encode("latin-1")) for name, value in headers]
