"""Headers and bodies as they are on the wire: compressed, in the URL, or in another format than JSON."""

import zlib

from sidecar.errors import InvalidInput, TooLarge
from sidecar.search.wire.filter_path import check_length
from sidecar.search.wire.messages import Headers, Request, header, without_headers

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_OTHER_FORMATS = ("yaml", "cbor", "smile")
# These describe the bytes of the caller's body, or would make the backend compress for us.
_WIRE_HEADERS = {"accept-encoding", "content-encoding", "content-length", "content-md5", "content-digest"}


def inflater(headers: Headers) -> "zlib._Decompress | None":
    plain = header(headers, "content-encoding").lower() in ("", "identity")
    return None if plain else zlib.decompressobj(_GZIP_OR_ZLIB)


def opening(headers: Headers, body: bytes, size: int) -> bytes:
    """The first `size` bytes of a body once it is decompressed. The rest is never inflated."""
    stream = inflater(headers)
    try:
        return stream.decompress(body, size) if stream and body else body[:size]
    except zlib.error:
        raise InvalidInput("The body is not the gzip or deflate data that Content-Encoding says.") from None


def plain_body(request: Request, limit: int) -> bytes:
    """The body, decompressed. Without one, the `source` parameter stands in, as it does in the backend."""
    if not request.body:
        return (request.url.get("source") or "").encode()
    body = opening(request.headers, request.body, limit + 1)
    if max(len(body), len(request.body)) > limit:
        raise too_large(limit)
    return body


def too_large(limit: int) -> TooLarge:
    return TooLarge(f"The body is over {limit:,} bytes, the most for a request with topics. Shorten it.")


def check_rewritable(request: Request) -> None:
    """Refuse what the sidecar could not take apart, or could not send on in the caller's name."""
    target = request.url
    sent = header(request.headers, "content-type") if request.body else target.get("source_content_type")
    check_length(target.get("filter_path") or "")
    accept = header(request.headers, "accept")
    wanted = target.get("format") or ("" if "json" in accept else accept)
    for name in _OTHER_FORMATS:
        if name in f"{sent} {wanted}".lower():
            raise InvalidInput(f"Topics are not served in {name.upper()}. Send and accept JSON.")
    if header(request.headers, "authorization").startswith("AWS4-"):
        raise InvalidInput(
            "Topics need further searches, which the SigV4 signature of this request does not cover. "
            "Use other credentials, or put a signing proxy between the sidecar and the cluster."
        )


def headers_for_backend(request: Request) -> Headers:
    """The caller's credentials, tenant and all else, around a plain JSON body of ours."""
    headers = without_headers(request.headers, _WIRE_HEADERS)
    if request.body:
        return headers
    # Elasticsearch wants its vendor type in both headers or in neither.
    accept = header(headers, "accept")
    content_type = accept if "compatible-with" in accept else "application/json"
    return (*without_headers(headers, {"content-type"}), ("content-type", content_type))
