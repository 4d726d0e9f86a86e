"""A caller's searches, alone or in an `_msearch`, and the further searches that each one leads to."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import quote

from sidecar.errors import InvalidInput
from sidecar.search.request.query_hint import query_words
from sidecar.search.request.retrievers import deepened
from sidecar.search.rewriting.query_string import URL_KEYS
from sidecar.search.wire.jsontext import Json, encode
from sidecar.search.wire.messages import Headers, Request, identifying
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
# What says where to search, and not what for.
_PLACE = {"pit", "timeout", "search_pipeline", "runtime_mappings", "derived"}
# Elasticsearch's ways to find hits beside `query`.
_OWN_RANKERS = {"knn", "retriever", "rank", "sub_searches"}
_NEAREST = {"hybrid", "knn", "neural", "semantic"}
_PIPELINE, _WILDCARDS = "search_pipeline", "expand_wildcards"
# The headers of any client or proxy. Each of the others could say who the caller is.
_ANONYMOUS = re.compile(
    r"host|user-agent|accept.*|connection|origin|referer|cache-control|pragma|priority|sec-.*|via|forwarded"
    r"|x-forwarded-(?:for|host|port|proto)|x-real-ip|x-elastic-client-meta"
)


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
        return _listed(named) if named else self.target.index

    @cached_property
    def query_words(self) -> str:
        if (in_url := self.target.get("q")) is not None:
            return query_words({"query_string": {"query": in_url}})
        return query_words([self.body.get(key) for key in ("query", *sorted(_OWN_RANKERS))])

    @cached_property
    def query_keys(self) -> frozenset[str]:
        return frozenset(_keys(self.body.get("query")))

    @property
    def pipeline(self) -> Any:
        """The name or the definition of the search pipeline, if the search gives one."""
        return self.target.get(_PIPELINE) or self.body.get(_PIPELINE)

    @property
    def is_rewritten(self) -> bool:
        """Whether a model in the pipeline writes the query."""
        return any(map(_rewrites, self._request_processors))

    @property
    def terminates_early(self) -> bool:
        return str(self.target.get("terminate_after") or self.body.get("terminate_after") or 0) != "0"

    @property
    def is_anonymous(self) -> bool:
        return all(_ANONYMOUS.fullmatch(name.lower()) for name, _ in identifying(self.headers))

    def caller_key(self, *about: Any) -> bytes:
        """A cache key for something that only this caller may see."""
        return hashlib.blake2b(encode([about, identifying(self.headers)])).digest()

    def about(self, indices: str, endpoint: str) -> str:
        """The target of an `endpoint?parameters` at which the names of `indices` mean what they do here."""
        wildcards = self.parameter(_WILDCARDS)
        target = f"/{indices}/{endpoint}&ignore_unavailable=true"
        return f"{target}&{_WILDCARDS}={_listed(wildcards)}" if wildcards else target

    def with_pipeline(self, definition: Json) -> "Search":
        return replace(
            self, target=self.target.without({_PIPELINE}), body=self.body | {_PIPELINE: definition}
        )

    @cached_property
    def ranking(self) -> Json:
        """The body without its paging and fetching: the same for every page of this search."""
        body = {key: value for key, value in self.body.items() if key not in _PAGE_ONLY}
        for key in body.keys() & {"query", "post_filter", "collapse", "knn", "retriever"}:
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
        return deepened(self.ranking, size) | {"size": size, "track_total_hits": True}

    @cached_property
    def lookup(self) -> "Search":
        """The same indices with no query, in which to look up documents."""
        body = {key: value for key, value in self.body.items() if key in _PLACE}
        if self.is_rewritten:
            kept = [processor for processor in self._request_processors if not _rewrites(processor)]
            body[_PIPELINE] = body[_PIPELINE] | {"request_processors": kept}
        return replace(self, target=self.target.without(_RANKING | URL_KEYS.keys()), body=body)

    @cached_property
    def wrappable(self) -> bool:
        """Whether the query matches the same documents inside a `bool` query, and whatever the `size`."""
        return not (_OWN_RANKERS & self.body.keys() or _NEAREST & self.query_keys or self.is_rewritten)

    def pinned(self) -> "Search":
        """With a `preference` of ours, unless the caller has chosen the copies of each shard to read."""
        if "pit" in self.body:
            return self
        preference = f"shoc-{self.caller_key(self.matching, self.target.get('q'))[:4].hex()}"
        return self._by_default("preference", preference)

    def scored_as_one_shard(self) -> "Search":
        """Each shard weighs words by its own documents, so the top hits would depend on the layout."""
        if not self.wrappable or "min_score" in self.body:  # other scores would give other matches
            return self
        return self._by_default("search_type", "dfs_query_then_fetch")

    def parameter(self, name: str) -> Any:
        """In an `_msearch`, a header line overrides the URL."""
        return (self.header_line or {}).get(name) or self.target.get(name)

    def _by_default(self, name: str, value: str) -> "Search":
        if self.parameter(name):
            return self
        if self.header_line is None:
            return replace(self, target=self.target.setting(name, value))
        return replace(self, header_line=self.header_line | {name: value})

    def lines(self) -> tuple[bytes, bytes]:
        return encode(self.header_line), encode(self.body)

    def request(self, body: Json, *, ranked: bool = True) -> Request:
        """Another search of the same indices, at the same endpoint and so under the same permissions."""
        target = str(self.target.without(_PAGE_ONLY if ranked else _PAGE_ONLY | _RANKING))
        if self.header_line is None:
            return Request("POST", target, self.headers, encode(body))
        return Request("POST", target, self.headers, join_batch([replace(self, body=body).lines()]))

    @property
    def _request_processors(self) -> list[Any]:
        match self.body.get(_PIPELINE):
            case {"request_processors": list(processors)}:
                return processors
        return []


def processor_kind(processor: Any) -> str | None:
    return next(iter(processor), None) if isinstance(processor, dict) else None


def split_batch(body: bytes) -> list[tuple[bytes, bytes]]:
    """The header line and body of each item, read as the backend reads them."""
    if not body.endswith(b"\n"):
        raise InvalidInput("The msearch request must be terminated by a newline [\\n].")
    lines = body.removeprefix(b"\n").split(b"\n")[:-1]
    return list(zip(lines[::2], lines[1::2], strict=False))


def join_batch(items: list[tuple[bytes, bytes]]) -> bytes:
    return b"".join((header_line or b"{}") + b"\n" + body + b"\n" for header_line, body in items)


def _rewrites(processor: Any) -> bool:
    return processor_kind(processor) == "ml_inference"


def _listed(names: Any) -> str:
    """One name or several, as a URL gives them."""
    return quote(",".join(map(str, names)) if isinstance(names, list) else str(names), safe=",*")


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
