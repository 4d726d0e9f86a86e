"""The documents that a search matches, as a single query that others can be wrapped around."""

from dataclasses import replace

from sidecar.search.request.search import Search
from sidecar.search.rewriting import query_string
from sidecar.search.wire.jsontext import Json


def full_query(search: Search) -> Json:
    """The search's query, wherever it was given. One in the URL replaces that of the body."""
    if search.target.get("q") is not None:
        return {"query_string": query_string.settings_in(search.target)}
    query: Json = search.ranking.get("query") or {"match_all": {}}
    return query


def with_query(search: Search, query: Json) -> Search:
    return replace(search.lookup, body=search.lookup.body | {"query": query})


def matches_of(search: Search) -> Search:
    """A search for the same documents, with nothing but a query."""
    query = full_query(search)
    if "min_score" in search.body:
        query = {"function_score": {"query": query, "min_score": search.body["min_score"]}}
    if "post_filter" in search.body:
        query = {"bool": {"must": query, "filter": search.ranking["post_filter"]}}
    return with_query(search, query)
