"""A caller's searches, alone or in an `_msearch`, and the further searches that each one leads to."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import quote

from sidecar.errors import InvalidInput
from sidecar.search.request.query_hint import query_words
from sidecar.search.wire.jsontext import Json, encode
from sidecar.search.wire.messages import Headers, Request
from sidecar.search.wire.target import Target

# What shapes the caller's page and not the ranking, whether it stands in the body or in the URL.
_PAGE_ONLY = {
    "from", "size", "sort", "search_after", "scroll",
    "aggs", "aggregations", "track_total_hits", "track_scores",
    "_source", "_source_includes", "_source_excludes", "fields", "stored_fields", "docvalue_fields",
    "script_fields", "highlight", "version", "seq_no_primary_term", "include_named_queries_score",
    "suggest", "suggest_field", "suggest_text", "suggest_size", "suggest_mode",
    "explain", "profile", "stats", "verbose_pipeline", "filter_path", "pretty",
}  # fmt: skip
# What decides which matches become hits, and in what order.
_RANKING = {"collapse", "rescore", "post_filter", "min_score", "terminate_after", "slice"}
# The query of a search without a body.
_URL_QUERY = {"q", "df", "analyzer", "analyze_wildcard", "default_operator", "lenient"}
# What says where to search, and not what for.
_PLACE = {"pit", "timeout", "search_pipeline", "runtime_mappings", "derived"}
# Elasticsearch's ways to find hits beside `query`.
_OWN_RANKERS = {"knn", "retriever", "rank", "sub_searches"}
_NEAREST = {"hybrid", "knn", "neural", "semantic"}


@dataclass(frozen=True)
class Search:
    """One search, with `shoc` taken out."""

    target: Target
    headers: Headers
    body: Json
    header_line: Json | None = None  # only in an _msearch

    @property
    def index(self) -> str:
        """The indices, as a path segment. Nothing for a point in time, or for all."""
        line = self.header_line or {}
        named = line.get("index", line.get("indices"))
        if not named:
            return self.target.index
        return quote(",".join(map(str, named)) if isinstance(named, list) else str(named), safe=",*")

    @property
    def query_words(self) -> str:
        in_url = self.target.get("q")
        return query_words(self.body.get("query") if in_url is None else {"query_string": {"query": in_url}})

    @cached_property
    def ranking(self) -> Json:
        """The body without its paging and fetching: the same for every page of this search."""
        body = {key: value for key, value in self.body.items() if key not in _PAGE_ONLY}
        for key in body.keys() & {"query", "post_filter", "collapse"}:
            body[key] = _without_inner_hits(body[key])
        if "pit" not in body:
            body.pop("slice", None)  # it belongs to the caller's scroll
        return body | {"track_total_hits": False}

    @property
    def matching(self) -> Json:
        """The ranking with nothing left that drops or reorders matches."""
        return {key: value for key, value in self.ranking.items() if key not in _RANKING}

    def top(self, size: int) -> Json:
        """The body that asks for the best `size` hits, and counts all matches."""
        return self.ranking | {"size": size, "track_total_hits": True}

    @cached_property
    def lookup(self) -> "Search":
        """The same indices with no query, in which to look up documents."""
        body = {key: value for key, value in self.body.items() if key in _PLACE}
        return replace(self, target=self.target.without(_RANKING | _URL_QUERY), body=body)

    @cached_property
    def wrappable(self) -> bool:
        """Whether the query matches the same documents inside a `bool` query, and whatever the `size`."""
        return _OWN_RANKERS.isdisjoint(self.body) and _NEAREST.isdisjoint(_keys(self.body.get("query")))

    def pinned(self) -> "Search":
        """Copies of a shard can order ties differently, so every page and window reads the same copies."""
        chosen = self.target.get("preference") or (self.header_line or {}).get("preference")
        if chosen or "pit" in self.body:
            return self
        query = encode([self.body.get("query"), self.target.get("q")])
        preference = f"shoc-{hashlib.blake2b(query, digest_size=4).hexdigest()}"
        if self.header_line is None:
            return replace(self, target=self.target.setting("preference", preference))
        return replace(self, header_line=self.header_line | {"preference": preference})

    def lines(self) -> tuple[bytes, bytes]:
        return encode(self.header_line), encode(self.body)

    def request(self, body: Json, *, ranked: bool = True) -> Request:
        """Another search of the same indices, at the same endpoint and so under the same permissions."""
        target = str(self.target.without(_PAGE_ONLY if ranked else _PAGE_ONLY | _RANKING))
        if self.header_line is None:
            return Request("POST", target, self.headers, encode(body))
        return Request("POST", target, self.headers, join_batch([replace(self, body=body).lines()]))


def split_batch(body: bytes) -> list[tuple[bytes, bytes]]:
    """The header line and body of each item, read as the backend reads them."""
    if not body.endswith(b"\n"):
        raise InvalidInput("The msearch request must be terminated by a newline [\\n].")
    lines = body.removeprefix(b"\n").split(b"\n")[:-1]
    return list(zip(lines[::2], lines[1::2], strict=False))


def join_batch(items: list[tuple[bytes, bytes]]) -> bytes:
    return b"".join((header_line or b"{}") + b"\n" + body + b"\n" for header_line, body in items)


def _keys(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        yield from node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _keys(child)


def _without_inner_hits(node: Any) -> Any:
    if isinstance(node, list):
        return [_without_inner_hits(item) for item in node]
    if not isinstance(node, dict):
        return node
    # A field may be called `inner_hits` too, but then it has no such neighbour.
    fetches = not node.keys().isdisjoint(("path", "type", "parent_type", "field"))
    return {k: _without_inner_hits(v) for k, v in node.items() if not (fetches and k == "inner_hits")}
