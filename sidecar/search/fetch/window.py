"""A search for hits, sent again within the limits of an index when the backend names one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
from msgspec import field

from sidecar.search.fetch.fetcher import Fetcher, Refused
from sidecar.search.fetch.hits import Hit
from sidecar.search.request.search import Search
from sidecar.search.wire.jsontext import Json, decode_for_reading, encode

# OpenSearch takes two thirds longer to highlight with `_source: false` than with this filter.
EMPTY_SOURCE = ["_id"]
_MOST_RETRIES = 4
_RESULT_WINDOW = re.compile(r"must be less than or equal to: \[(\d+)\] but was")
_ANALYZED_OFFSET = re.compile(r"(?:has exceeded|max_analyzed_offset\] limit) \[(\d+)\]")
_MISSING_FIELD = re.compile(r"Document with id .{1,512}? is missing field ([^\s\"\\]+)")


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


class Total(msgspec.Struct):
    value: int


class _Hits(msgspec.Struct):
    total: Total | int = 0  # a bare number under `rest_total_hits_as_int`
    hits: list[Hit] = field(default_factory=list)


class _Answer(Coverage):
    found: _Hits = field(name="hits", default_factory=_Hits)


@dataclass(frozen=True)
class Window:
    hits: list[Hit]
    coverage: Coverage
    size: int  # the hits asked for in the end, which `index.max_result_window` may have lowered
    total: int  # the matches, if the search counted them
    bytes_read: int


_ANSWER = msgspec.json.Decoder(_Answer, float_hook=float)  # the hook lets 1e999 through
_COVERAGE = msgspec.json.Decoder(Coverage)


def read_coverage(answer: bytes) -> Coverage:
    return decode_for_reading(answer, _COVERAGE)


async def fetch_window(fetcher: Fetcher, search: Search, body: Json, subject: str) -> Window:
    for retries_left in range(_MOST_RETRIES, -1, -1):
        refusal = None
        try:
            answer, bytes_read = await fetcher.search(search, body, subject, _read_answer)
            complaints = encode(answer.shards.failures)  # when only some indices object, the status is 200
        except Refused as refused:
            refusal, complaints = refused, refused.answer
        mended = _mended(body, complaints.decode(errors="replace"), fetcher.from_elasticsearch)
        if mended == body or not retries_left:
            break
        body = mended
    if refusal:
        raise refusal
    hits, total = answer.found.hits, answer.found.total
    coverage = Coverage(answer.timed_out, answer.shards)
    return Window(hits, coverage, body["size"], total if isinstance(total, int) else total.value, bytes_read)


def _read_answer(answer: bytes) -> tuple[_Answer, int]:
    return decode_for_reading(answer, _ANSWER), len(answer)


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
    if isinstance(body["_source"], list) and (missing := _MISSING_FIELD.findall(complaints)):
        # A search pipeline needs a field that the lean `_source` left out.
        body["_source"] = list(dict.fromkeys([*body["_source"], *missing]))
    return body
