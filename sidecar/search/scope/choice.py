"""What `scope: auto` comes to: whether a search ranks its hits, or only filters."""

import re
from collections.abc import Iterator
from typing import Any

from sidecar.clustering.options import MAX_QUERY_LENGTH
from sidecar.search.fetch.fields import Fields
from sidecar.search.request.matches import full_query
from sidecar.search.request.query_hint import query_words
from sidecar.search.request.search import Search
from sidecar.search.wire.jsontext import Json

# These give every match the same score, or one that says nothing of its subject.
_FILTERS = {
    "match_all", "match_none", "constant_score", "term", "terms", "terms_set", "ids", "range", "exists",
    "prefix", "wildcard", "regexp", "script", "parent_id", "geo_bounding_box", "geo_distance",
    "geo_polygon", "geo_shape", "geo_grid", "shape", "xy_shape",
}  # fmt: skip
# Where each compound query keeps the clauses that score.
_SCORING_PARTS = {
    "bool": ("must", "should"),
    "dis_max": ("queries",),
    "boosting": ("positive",),
    "function_score": ("query",),
    "nested": ("query",),
    "has_child": ("query",),
    "has_parent": ("query",),
}
_MATCHES = {"match", "match_phrase"}
_QUERY_STRINGS = {"query_string", "simple_query_string"}
_FIELD_TERM = re.compile(
    r"""(?: \bNOT\s++ | [-!] )? (?<![\w.@]) ([\w.@][-\w.@]*+) :\s*+
        (?: "[^"]*+"? | \([^)]*+\)? | [\[{][^\]}]*+[\]}]? | [^\s)]++ )""",
    re.VERBOSE,
)
_ANY_FIELD = "*"


def ranks_by_text(search: Search, fields: Fields) -> bool:
    """Or by vector. A `match` on a keyword or without words only filters. An unknown kind may well rank."""
    return not search.wrappable or not fields.exact.issuperset(_ranking_fields(full_query(search)))


def _ranking_fields(query: Any) -> Iterator[str]:
    if isinstance(query, list):
        for clause in query:
            yield from _ranking_fields(clause)
    for kind, clause in query.items() if isinstance(query, dict) else ():
        if kind in _FILTERS or not isinstance(clause, dict):
            continue
        if kind in _SCORING_PARTS:
            yield from _ranking_fields([clause.get(part) for part in _SCORING_PARTS[kind]])
        elif kind in _MATCHES:
            yield from clause if query_words({kind: clause}) else ()
        elif kind == "multi_match":
            yield from _default_fields(clause) if query_words({kind: clause}) else ()
        elif kind in _QUERY_STRINGS:
            yield from _named_fields(str(clause.get("query"))[:MAX_QUERY_LENGTH], _default_fields(clause))
        else:
            yield _ANY_FIELD


def _default_fields(clause: Json) -> list[str]:
    named = clause.get("fields") or clause.get("default_field") or _ANY_FIELD
    return [str(name).partition("^")[0] for name in (named if isinstance(named, list) else [named])]


def _named_fields(text: str, default_fields: list[str]) -> Iterator[str]:
    """Dashboards send `*` for an empty search box, and `status:open` for what is meant as a filter."""
    yield from (
        term[1] for term in _FIELD_TERM.finditer(text) if term[1] != "_exists_" and _has_words(term[0])
    )
    if _has_words(_FIELD_TERM.sub(" ", text)):
        yield from default_fields


def _has_words(text: str) -> bool:
    return bool(query_words({"query_string": {"query": text}}))
