"""Which requests could ask for topics, judged by the method and the raw path alone."""

from enum import Enum


class Endpoint(Enum):
    SEARCH = "search"
    MULTI_SEARCH = "msearch"
    TEMPLATE = "template"
    MULTI_TEMPLATE = "msearch_template"
    ASYNC_SEARCH = "async_search"
    CARROT2 = "search_with_clusters"
    ALGORITHMS = "algorithms"


_UNDER_AN_INDEX = {
    "_search": Endpoint.SEARCH,
    "_msearch": Endpoint.MULTI_SEARCH,
    "_search/template": Endpoint.TEMPLATE,
    "_msearch/template": Endpoint.MULTI_TEMPLATE,
    "_async_search": Endpoint.ASYNC_SEARCH,
    "_search_with_clusters": Endpoint.CARROT2,
}
_AT_THE_ROOT = _UNDER_AN_INDEX | {
    "_plugins/_asynchronous_search": Endpoint.ASYNC_SEARCH,
    "_opendistro/_asynchronous_search": Endpoint.ASYNC_SEARCH,
    "_algorithms": Endpoint.ALGORITHMS,
}


def classify(method: str, raw_target: str) -> Endpoint | None:
    """None means that the request is relayed without a look at its body."""
    if method not in ("GET", "POST") or not raw_target.startswith("/"):
        return None
    # Segments are compared undecoded, as the backend does: `%5Fsearch` is no endpoint.
    path = raw_target[1:].partition("?")[0].removesuffix("/")
    if path in _AT_THE_ROOT:
        return _AT_THE_ROOT[path]
    index, _, rest = path.partition("/")
    if not index or (index.startswith("_") and not index.startswith("_all")):
        return None
    mapping_type, _, last = rest.partition("/")
    if last == "_search_with_clusters" and (mapping_type == "_doc" or mapping_type[:1] not in ("", "_")):
        return Endpoint.CARROT2
    return _UNDER_AN_INDEX.get(rest)
