"""Splitting a request into the page that the backend answers and the aggregations that the sidecar does."""

from dataclasses import dataclass, field

from sidecar.errors import InvalidInput
from sidecar.search import aggregation
from sidecar.search.aggregation import Aggregation
from sidecar.search.bodies import check_rewritable, headers_for_backend, plain_body
from sidecar.search.config import SearchConfig
from sidecar.search.detection import search_asks
from sidecar.search.exchange import Request
from sidecar.search.jsontext import Json, check_depth, decode_request, encode
from sidecar.search.replies import refusal
from sidecar.search.request import Search, join_batch, split_batch
from sidecar.search.target import Target

# Holds the place of a refused item, so that the batch keeps its positions, headers and authentication.
PLACEHOLDER = b'{"size":0,"query":{"match_none":{}}}'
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

    @property
    def aggregations(self) -> int:
        return sum(len(item.aggregations) for item in self.items.values())


def asked_in_url(target: Target) -> bool:
    if target.get("shoc") not in (None, "", "true", "false"):
        raise InvalidInput("Parameter [shoc] takes true or false. Options go in the body's aggregation.")
    return target.flag("shoc")


def page_target(target: Target) -> Target:
    kept = target.without({"shoc", "source", "source_content_type", "filter_path"})
    # The filter is applied after merging. Under any filter the backend respells the numbers in `_source`,
    # so it gets one that hides nothing.
    return kept.setting("filter_path", "**") if target.get("filter_path") else kept


def split_request(request: Request, config: SearchConfig, *, batched: bool) -> Split:
    check_rewritable(request)
    return _split_batch(request, config) if batched else _split_search(request, config)


def _split_search(request: Request, config: SearchConfig) -> Split:
    body = plain_body(request, config.limits.body_size)
    item = _item(request, body or b"{}", None, config, config.limits.aggregations)
    page = Request(request.method, str(item.search.target), item.search.headers, encode(item.search.body))
    return Split(request, page, batched=False, items={0: item})


def _split_batch(request: Request, config: SearchConfig) -> Split:
    """Items without `shoc` go on byte for byte, and one that is refused leaves the others whole."""
    target = Target.parse(request.target)
    every_item = asked_in_url(target)
    lines = split_batch(plain_body(request, config.limits.body_size))
    items: dict[int, Item] = {}
    refusals: dict[int, Json] = {}
    room = config.limits.aggregations
    for position, (header_line, body) in enumerate(lines):
        if not (every_item or search_asks(body)):
            continue
        try:
            item = _item(request, body, decode_request(header_line.strip() or b"{}"), config, room)
        except InvalidInput as error:
            if len(refusals) == _MOST_REFUSALS:
                raise
            refusals[position], lines[position] = refusal(error), (header_line, PLACEHOLDER)
        else:
            items[position], lines[position] = item, item.search.lines()
            room -= len(item.aggregations)
    page = Request(request.method, str(page_target(target)), headers_for_backend(request), join_batch(lines))
    return Split(request, page, batched=True, items=items, refusals=refusals)


def _item(request: Request, text: bytes, header_line: Json | None, config: SearchConfig, room: int) -> Item:
    target, body = Target.parse(request.target), decode_request(text)
    for part in (body, header_line or {}):
        check_depth(part, config.limits.json_depth)
    in_url = asked_in_url(target)
    if max(aggregation.count(body), in_url) > room:
        raise InvalidInput(
            f"A request may hold at most {config.limits.aggregations} [shoc] aggregations. Send several."
        )
    rest, aggregations = aggregation.split(body, config.defaults, asked_in_url=in_url)
    search = Search(page_target(target), headers_for_backend(request), rest, header_line)
    return Item(search.pinned() if aggregations else search, aggregations)
