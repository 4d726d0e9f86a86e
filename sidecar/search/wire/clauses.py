"""Joining query clauses."""

from collections.abc import Iterable
from typing import TypeVar

from msgspec import Raw

from sidecar.search.wire.jsontext import Json

Clause = TypeVar("Clause", Json, Raw | Json)  # a long one may have been encoded already


def any_of(clauses: Iterable[Clause]) -> Clause | Json:
    should = list(clauses)
    if len(should) == 1:
        return should[0]
    return {"bool": {"should": should, "minimum_should_match": 1}} if should else {"match_none": {}}


def all_of(clauses: Iterable[Raw | Json]) -> Json:
    return {"bool": {"filter": list(clauses)}}


def none_of(clauses: Iterable[Raw | Json]) -> Json:
    return {"bool": {"must_not": list(clauses)}}
