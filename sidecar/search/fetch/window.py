"""The window: what a lean search asks of each hit, and the documents that its hits become."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
from msgspec import field

from sidecar.search.fetch.fetcher import Fetcher, Refused
from sidecar.search.fetch.hits import Hit
from sidecar.search.request.search import Search
from sidecar.search.wire.dotted_paths import values_at
from sidecar.search.wire.jsontext import Json, decode_for_reading, encode

# Snippets of about the length that a web search shows, which is what the engine is tuned on.
_HIGHLIGHTING = {
    "pre_tags": [""],
    "post_tags": [""],
    "require_field_match": False,
    "fragment_size": 150,
    "number_of_fragments": 2,
    "no_match_size": 300,
}
# OpenSearch takes two thirds longer to highlight with `_source: false` than with this filter.
EMPTY_SOURCE = ["_id"]
_MOST_RETRIES = 4
_RESULT_WINDOW = re.compile(r"must be less than or equal to: \[(\d+)\] but was")
_ANALYZED_OFFSET = re.compile(r"(?:has exceeded|max_analyzed_offset\] limit) \[(\d+)\]")
_MISSING_FIELD = re.compile(r"Document with id .{1,512}? is missing field ([^\s\"\\]+)")


@dataclass(frozen=True)
class Fields:
    title: tuple[str, ...] = ()
    highlight: tuple[str, ...] = ()
    language_field: str | None = None
    vector_field: str | None = None


class Shards(msgspec.Struct):
    total: int = 0
    failed: int = 0
    failures: list[Json] = field(default_factory=list)


class Coverage(msgspec.Struct):
    """How much of the data an answer stands for."""

    timed_out: bool = False
    shards: Shards = field(name="_shards", default_factory=Shards)

    def gaps(self, subject: str) -> Iterator[str]:
        if self.timed_out:
            yield f"The backend timed out on {subject}."
        if self.shards.failed:
            yield f"{self.shards.failed} of {self.shards.total} shards failed on {subject}."


class _Hits(msgspec.Struct):
    hits: list[Hit] = field(default_factory=list)


class _Answer(Coverage):
    found: _Hits = field(name="hits", default_factory=_Hits)


@dataclass(frozen=True)
class Window:
    hits: list[Hit]
    coverage: Coverage
    size: int  # the hits asked for in the end, which `index.max_result_window` may have lowered


_ANSWER = msgspec.json.Decoder(_Answer, float_hook=float)  # the hook lets 1e999 through
_COVERAGE = msgspec.json.Decoder(Coverage)


def read_coverage(answer: bytes) -> Coverage:
    return decode_for_reading(answer, _COVERAGE)


async def fetch_window(
    fetcher: Fetcher, search: Search, body: Json, subject: str, *, ranked: bool = True
) -> Window:
    """When the backend names a limit of an index, the search is sent again within that limit."""
    for retries_left in range(_MOST_RETRIES, -1, -1):
        refusal = None
        try:
            answer = await fetcher.search(search, body, subject, _read_answer, ranked=ranked)
            complaints = encode(answer.shards.failures)  # when only some indices object, the status is 200
        except Refused as refused:
            refusal, complaints = refused, refused.answer
        mended = _mended(body, complaints.decode(errors="replace"), fetcher.from_elasticsearch)
        if mended == body or not retries_left:
            break
        body = mended
    if refusal:
        raise refusal
    return Window(answer.found.hits, answer, body["size"])


def _read_answer(answer: bytes) -> _Answer:
    return decode_for_reading(answer, _ANSWER)


def _mended(body: Json, complaints: str, from_elasticsearch: bool) -> Json:
    body = dict(body)
    if limits := _RESULT_WINDOW.findall(complaints):
        body["size"] = min(body["size"], *map(int, limits))
    if "highlight" in body and (limits := _ANALYZED_OFFSET.findall(complaints)):
        # Each product rejects the other's spelling, and their old versions reject both.
        option = "max_analyzed_offset" if from_elasticsearch else "max_analyzer_offset"
        body["highlight"] = body["highlight"] | {option: min(map(int, limits)) - 1}
    if body["_source"] == EMPTY_SOURCE and "_source is disabled" in complaints:
        body["_source"] = False  # stored fields can still be highlighted
    if body["_source"] is not True and (missing := _MISSING_FIELD.findall(complaints)):
        # A search pipeline needs a field that the lean `_source` left out.
        body["_source"] = list(dict.fromkeys([*(body["_source"] or ()), *missing]))
    return body


def window_body(search: Search, fields: Fields, size: int) -> Json:
    return search.ranking | fetch_options(fields) | {"size": size}


def fetch_options(fields: Fields) -> Json:
    """The part of a search body that fetches `fields` and nothing else."""
    whole = [*fields.title, *filter(None, (fields.language_field, fields.vector_field))]
    if not fields.highlight:
        return {"_source": whole or False}
    highlight = _HIGHLIGHTING | {"fields": {name: {} for name in fields.highlight}}
    return {"_source": whole or EMPTY_SOURCE, "highlight": highlight}


def to_document(hit: Hit, fields: Fields) -> Json:
    """Each value stays a text of its own, so that no phrase spans two."""
    titles, snippets = [], []
    for name in fields.title:
        for value in values_at(hit.source, name):
            if type(value) is str:
                titles.append(value)
    for name in sorted(hit.highlight):
        snippets += hit.highlight[name]
    document: Json = {"title": titles, "snippet": snippets}
    if fields.language_field:
        document[fields.language_field] = next(iter(values_at(hit.source, fields.language_field)), None)
    if fields.vector_field:
        document[fields.vector_field] = values_at(hit.source, fields.vector_field) or None
    return document
