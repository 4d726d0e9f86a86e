"""What the backend is asked about the matches: their number, random samples, and the words of a sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import msgspec
import numpy as np
from msgspec import field

from sidecar.errors import BackendError
from sidecar.search.fetch.documents import chosen_hits
from sidecar.search.fetch.fetcher import Fetcher
from sidecar.search.fetch.hits import Identity
from sidecar.search.fetch.window import Coverage
from sidecar.search.request.matches import with_query
from sidecar.search.request.search import Search
from sidecar.search.scope.rules import TextField, holding
from sidecar.search.scope.weights import Held
from sidecar.search.wire.jsontext import Json, decode_for_reading, members

# Every document has this number on disk, the same in each copy of a shard. `_id` would be loaded into
# the heap, and Lucene's own numbers change with every merge.
_SEQUENCE = "_seq_no"
_MARK = "#"
_MOST_INDICES = 1_000


def shuffled(matches: Search, seed: int) -> Search:
    """Each document draws a lot that it keeps, so a sample changes only by those that come or go."""
    drawn = _lots(seed) | {"query": {"bool": {"filter": matches.body["query"]}}}
    return with_query(matches, {"function_score": drawn})


def sample_body(matches: Search, size: int, seed: int) -> Json:
    return shuffled(matches, seed).matching | {"size": size}


def thinned(matches: Search, share: float, seed: int) -> Json:
    """About this share of the matches, drawn apart from the sample that the rules were fitted to."""
    drawn = _lots(~seed) | {"min_score": 1 - share}
    return {"bool": {"must": matches.body["query"], "filter": {"function_score": drawn}}}


def _lots(seed: int) -> Json:
    return {"random_score": {"seed": seed, "field": _SEQUENCE}, "boost_mode": "replace"}


@dataclass(frozen=True)
class Census:
    total: int
    state: bytes  # changes whenever a match is added, updated or deleted


async def take_census(fetcher: Fetcher, matches: Search, subject: str) -> Census:
    """It asks for no hits, so the backend answers from its request cache until the index changes."""
    # Each index numbers its documents from 0, so two of the same size differ only by name.
    parts = {
        "checksum": {"extended_stats": {"field": _SEQUENCE}},
        "indices": {"terms": {"field": "_index", "size": _MOST_INDICES}},
    }
    body = matches.matching | {"size": 0, "aggs": parts}
    return await fetcher.search(matches, body, subject, _read_census)


def _read_census(answer: bytes) -> Census:
    state = bytes(members(answer).get("aggregations", b"{}"))  # a pattern that fits no index gives none
    counts = (members(result)["count"] for key, result in members(state).items() if key.endswith("checksum"))
    return Census(int(bytes(next(counts, b"0"))), state)


class _Hit(Identity, frozen=True):
    matched_queries: list[str] = field(default_factory=list)


class _Hits(msgspec.Struct):
    hits: list[_Hit] = field(default_factory=list)


class _Answer(Coverage):
    found: _Hits = field(name="hits", default_factory=_Hits)


_ANSWER = msgspec.json.Decoder(_Answer)


async def entries_held(
    fetcher: Fetcher,
    search: Search,
    identities: Sequence[Identity],
    entries: list[str],
    fields: Sequence[TextField],
    subject: str,
) -> Held:
    """Ask the backend which of these documents hold which entries."""
    if not (identities and entries):
        return np.zeros((len(identities), len(entries)), bool)
    # As the filters of functions, named queries are no clauses, and run only on the hits.
    columns = {f"{_MARK}{column}": column for column in range(len(entries))}
    named = [
        {"filter": {"bool": {"filter": holding(entry, fields), "_name": name}}, "weight": 1}
        for name, entry in zip(columns, entries, strict=True)
    ]
    body = chosen_hits(search, identities) | {"_source": False}
    body["query"] = {"bool": {"filter": [body["query"], {"function_score": {"functions": named}}]}}
    rows = {identity: row for row, identity in enumerate(identities)}

    def read(answer: bytes) -> Held:
        found = decode_for_reading(answer, _ANSWER)
        if len(found.found.hits) < len(rows) and (gap := next(found.gaps(subject), None)):
            raise BackendError(gap)  # the missing documents would pass for ones without any of the words
        # A spare row takes any other hit, and a spare column the names that a filtered alias adds.
        held = np.zeros((len(identities) + 1, len(entries) + 1), bool)
        for hit in found.found.hits:
            row = rows.get(Identity(hit.index, hit.id, hit.routing), -1)
            held[row].put(list(map(columns.get, hit.matched_queries, repeat(-1))), True)
        return held[:-1, :-1]

    return await fetcher.search(search.lookup, body, subject, read)
