"""Splitting a request into the page that the backend answers and the aggregations that the sidecar does."""

import time
from dataclasses import dataclass, field, replace

from sidecar.errors import InvalidInput
from sidecar.search.config import Limits, SearchConfig
from sidecar.search.request import aggregation
from sidecar.search.request.aggregation import Aggregation
from sidecar.search.request.recognition import Recognised
from sidecar.search.request.search import Search, join_batch
from sidecar.search.wire.bodies import check_rewritable, headers_for_backend
from sidecar.search.wire.jsontext import Json, check_depth, decode_request
from sidecar.search.wire.messages import Request
from sidecar.search.wire.replies import refusal
from sidecar.search.wire.target import Target

# Holds the place of a refused item, so that the batch keeps its positions, headers and authentication.
PLACEHOLDER = b'{"size":0,"query":{"match_none":{}}}'
MOST_CHECKING_SECONDS = 0.5  # of processor time: each dictionary is bounded, but a request may hold many
_MOST_REFUSALS = 1_000  # past this the whole batch is refused, and quickly


@dataclass(frozen=True)
class Item:
    search: Search
    aggregations: list[Aggregation]


@dataclass(frozen=True)
class Split:
    request: Request  # the caller's
    page: Request  # the same without `shoc`
    batched: bool
    items: dict[int, Item]  # the searches with topics, by their position in the batch
    refusals: dict[int, Json] = field(default_factory=dict)  # error envelopes, by position too


def asked_in_url(target: Target) -> bool:
    if target.get("shoc") not in (None, "", "true", "false"):
        raise InvalidInput("Parameter [shoc] takes true or false. Options go in the body's aggregation.")
    return target.flag("shoc")


def page_target(target: Target) -> Target:
    kept = target.without({"shoc", "source", "source_content_type", "filter_path"})
    # The filter is applied after merging. Under any filter the backend respells the numbers in `_source`,
    # so it gets one that hides nothing.
    return kept.setting("filter_path", "**") if target.get("filter_path") else kept


def split_request(recognised: Recognised, config: SearchConfig) -> Split:
    """Searches without `shoc` go on byte for byte, and a refused one leaves the rest of a batch whole."""
    request, batched = recognised.request, recognised.endpoint.batched
    check_rewritable(request)
    in_url = asked_in_url(request.url)
    blank = Search(page_target(request.url), headers_for_backend(request), {})
    lines = list(recognised.lines)
    items: dict[int, Item] = {}
    refusals: dict[int, Json] = {}
    room, until = config.limits.aggregations, time.thread_time() + MOST_CHECKING_SECONDS
    for position, body in recognised.asking.items():
        header_line = lines[position][0]
        try:
            search = _search(blank, body, header_line if batched else None, config.limits)
            items[position] = item = _item(search, in_url, config, room, until)
        except InvalidInput as error:
            if not batched or len(refusals) == _MOST_REFUSALS:
                raise
            refusals[position], lines[position] = refusal(error), (header_line, PLACEHOLDER)
        else:
            lines[position] = item.search.lines()
            room -= len(item.aggregations)
    sent_to = items[0].search.target if items and not batched else blank.target
    page = Request(request.method, str(sent_to), blank.headers, join_batch(lines) if batched else lines[0][1])
    return Split(request, page, batched, items, refusals)


def _search(blank: Search, body: Json | InvalidInput, header_line: bytes | None, limits: Limits) -> Search:
    if isinstance(body, InvalidInput):
        raise body
    header = None if header_line is None else decode_request(header_line.strip() or b"{}")
    for part in (body, header or {}):
        check_depth(part, limits.json_depth)
    return replace(blank, body=body, header_line=header)


def _item(search: Search, in_url: bool, config: SearchConfig, room: int, until: float) -> Item:
    if max(aggregation.count(search.body), in_url) > room:
        raise InvalidInput(
            f"A request may hold at most {config.limits.aggregations} [shoc] aggregations. Send several."
        )
    rest, aggregations = aggregation.split(search.body, config.defaults, asked_in_url=in_url, until=until)
    return Item(replace(search, body=rest), aggregations)
