"""A request whose searches may use topic fields: rewrite each, run them, and restore the answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import msgspec
from msgspec import Raw

from sidecar.errors import InvalidInput, TooLarge
from sidecar.search.config import SearchConfig
from sidecar.search.fetch.isolation import without_side_effects
from sidecar.search.pipeline import Pipeline
from sidecar.search.request import aggregation
from sidecar.search.request.recognition import Recognised
from sidecar.search.request.splitting import Item, Split, asked_in_url, split_request
from sidecar.search.resources.threads import SMALL_INPUT, offload
from sidecar.search.rewriting import aggregations
from sidecar.search.rewriting.aggregations import Changes
from sidecar.search.rewriting.queries import Queries
from sidecar.search.rewriting.topic_field import FOUND_TOPICS, Quota, TopicField
from sidecar.search.topic_fields import facets
from sidecar.search.topic_fields.facets import Facet
from sidecar.search.topic_fields.other_requests import for_reading, pass_on, with_body, with_query_in_body
from sidecar.search.wire.jsontext import (
    UNREADABLE,
    Json,
    check_depth,
    decode_for_reading,
    elements,
    encode,
    members,
    parts_of,
)
from sidecar.search.wire.messages import Backend, Overflow, Reply
from sidecar.search.wire.replies import refusal, rewritten, warning

Envelope = Callable[[Any], Json]  # puts a search's answer inside another

_NOTHING_FOUND = TopicField(FOUND_TOPICS, {})
_MEMBERS = msgspec.json.Decoder(dict[str, Raw])
_SHORT_BODY = 1024  # bytes


@dataclass(frozen=True)
class Rewrite:
    """What was done to one search."""

    body: Json
    changes: Changes
    facets: list[Facet]
    chooses: bool  # it filters by topics that it finds itself
    for_topics: Json | None  # the `post_filter` under which they are found
    unknown: list[str]  # the labels that it chose, but did not find


@dataclass(frozen=True)
class Plan:
    split: Split
    rewrites: dict[int, Rewrite] = field(default_factory=dict)  # by position, of the searches that changed
    restores: bool = False  # whether the answer to `split` is yet to be brought into the caller's form


class Searches:
    def __init__(self, backend: Backend, config: SearchConfig, pipeline: Pipeline) -> None:
        self._backend, self._config, self._pipeline = backend, config, pipeline

    async def answer(
        self, recognised: Recognised, *, failures: Mapping[int, Json] = {}, envelope: Envelope | None = None
    ) -> Reply:
        """`failures` are error envelopes that take the place of some answers of a batch."""
        planning = partial(_plan, recognised, self._config, failures, enveloped=envelope is not None)
        plan = await offload(planning, {}, size=_planning_size(recognised))
        found = await self._first_round(plan)
        if refused := [reply for reply in found.values() if reply.status != 200]:
            return refused[0]
        if found:
            plan = await offload(planning, found)
        if plan.split.items or plan.split.refusals:
            reply = await self._pipeline.answer(plan.split)
        else:  # saved sets need no clustering, and so neither a time budget nor a place in its queue
            reply = await pass_on(self._backend, with_body(plan.split.request, plan.split.page.body))
        if reply.status != 200 or not plan.restores:
            return reply
        if reply.rest:
            raise TooLarge(str(Overflow(reply)))
        # If the first round failed, its warning says why a chosen label was not found.
        earlier = [pair for first in found.values() for pair in first.headers if pair[0] == "warning"]
        return await offload(_restored, recognised, plan, reply, envelope, earlier, size=len(reply.body))

    async def _first_round(self, plan: Plan) -> dict[int, Reply]:
        """A search that filters by found topics needs their queries first. Later they come from the cache."""
        found = {}
        for position, item in plan.split.items.items():
            if position in plan.rewrites and plan.rewrites[position].chooses:
                found[position] = await self._topics_alone(item)
                if found[position].status != 200:
                    break  # a wrong password must count as one failed login
        return found

    async def _topics_alone(self, item: Item) -> Reply:
        search = replace(item.search, target=item.search.target.without({"typed_keys"}))
        wanted = item.aggregations or aggregation.split({}, self._config.defaults, asked_in_url=True)[1]
        bare = [replace(one, children={}, pipelines={}, order=()) for one in wanted]
        repeatable = without_side_effects(search)
        page = repeatable.request(repeatable.top(0))
        asking = replace(page, headers=())  # without Accept-Encoding, the answer is not compressed
        return await self._pipeline.answer(
            Split(asking, page, search.header_line is not None, {0: Item(search, bare)})
        )


def _planning_size(recognised: Recognised) -> int:
    """For `offload`. Rewriting costs more than parsing, so only a very short body counts as small."""
    size = sum(len(header_line) + len(body) for header_line, body in recognised.lines)
    # A regular expression stands between slashes, and even a short one can be slow to compile.
    has_slash = any(b"/" in body or b"\\u002" in body for _, body in recognised.lines)
    return size if size <= _SHORT_BODY and not has_slash else size + SMALL_INPUT


def _plan(
    recognised: Recognised,
    config: SearchConfig,
    failures: Mapping[int, Json],
    found: Mapping[int, Reply],
    *,
    enveloped: bool,
) -> Plan:
    request, lines, asking = recognised.request, list(recognised.lines), dict(recognised.asking)
    if isinstance(only := asking.get(0), dict):
        request, asking[0] = with_query_in_body(request, only)
    quota, rewrites = Quota(config.limits.body_size), {}
    for position, body in list(asking.items()):
        if isinstance(body, InvalidInput):
            continue
        try:
            topics = _found_field(found[position], recognised) if position in found else _NOTHING_FOUND
            rewrite = _rewrite(body, config, topics, quota)
        except InvalidInput as error:
            asking[position] = error
            continue
        if rewrite:
            rewrites[position], asking[position] = rewrite, rewrite.body
        body = rewrite.body if rewrite else body
        if not (asked_in_url(request.url) or aggregation.holds_shoc(body) or (rewrite and rewrite.chooses)):
            lines[position] = lines[position][0], encode(body)
            del asking[position]

    restores = enveloped or any(one.changes or one.facets or one.unknown for one in rewrites.values())
    plain = replace(
        recognised, request=for_reading(request) if restores else request, lines=lines, asking=asking
    )
    split = split_request(plain, config)
    items = {position: _for_topics(item, rewrites.get(position)) for position, item in split.items.items()}
    return Plan(replace(split, items=items, refusals=split.refusals | dict(failures)), rewrites, restores)


def _rewrite(body: Json, config: SearchConfig, found: TopicField, quota: Quota) -> Rewrite | None:
    """None if the search needs no change."""
    check_depth(body, config.limits.json_depth)
    flat, moved = facets.to_top_level(body, config.limits.aggregations)
    queries = Queries(config.topic_fields, quota)
    in_filter = Queries({**config.topic_fields, FOUND_TOPICS: found}, quota)
    plain, changes = aggregations.rewrite(flat, queries, in_filter)
    if not (moved or queries.used or in_filter.used):
        return None
    # A facet's surrounding filter says what narrows it, and `post_filter` repeats that.
    for_topics = None if moved else queries.rewritten(facets.without_found_topics(body.get("post_filter")))
    unknown = list(dict.fromkeys(in_filter.used.get(FOUND_TOPICS, [])))
    return Rewrite(plain, changes, moved, FOUND_TOPICS in in_filter.used, for_topics, unknown)


def _for_topics(item: Item, rewrite: Rewrite | None) -> Item:
    """The page has been written by now, so this changes only the further searches that find topics."""
    if rewrite is None:
        return item
    body = {key: value for key, value in item.search.body.items() if key != "post_filter"}
    narrowing = {"post_filter": rewrite.for_topics} if rewrite.for_topics else {}
    return replace(item, search=replace(item.search, body=body | narrowing))


def _found_field(reply: Reply, recognised: Recognised) -> TopicField:
    answer = members(reply.body)
    if recognised.endpoint.batched:
        answer = members(elements(answer["responses"])[0])
    return facets.found_field(members(answer.get("aggregations", b"{}")))


def _restored(
    recognised: Recognised,
    plan: Plan,
    reply: Reply,
    envelope: Envelope | None,
    earlier: list[tuple[str, str]],
) -> Reply:
    try:
        whole: Json = members(reply.body)
    except UNREADABLE:  # a document has a comment in it
        whole = decode_for_reading(reply.body, _MEMBERS)
    answers: list[Any] = elements(whole["responses"]) if recognised.endpoint.batched else [whole]
    typed, warnings = recognised.request.url.flag("typed_keys"), list(earlier)
    for position, rewrite in plan.rewrites.items():
        answer = parts_of(answers[position])
        notes = [_not_a_topic(label) for label in rewrite.unknown[:5]] if "hits" in answer else []
        warnings += map(warning, notes)
        if "aggregations" not in answer:
            continue
        try:
            results = aggregations.restore(members(answer["aggregations"]), rewrite.changes, typed=typed)
        except InvalidInput as error:  # only the results show that an `order` names no number
            if not recognised.endpoint.batched:
                raise
            answers[position] = refusal(error)
            continue
        names = [one.name for one in plan.split.items[position].aggregations] if notes else []
        for key in results.keys() & {f"sterms#{name}" if typed else name for name in names}:
            results[key] = _with_warnings(parts_of(results[key]), notes)
        for facet in rewrite.facets:
            results = facets.put_back(results, facet, typed=typed)
        answers[position] = answer | {"aggregations": results}
    whole = whole | {"responses": answers} if recognised.endpoint.batched else answers[0]
    return rewritten(recognised.request, reply, envelope(whole) if envelope else whole, warnings)


def _not_a_topic(label: str) -> str:
    return f"[{label[:100]}] is no topic of this search, so it matches nothing."


def _with_warnings(result: Json, notes: list[str]) -> Json:
    meta: Json = members(result["meta"])
    report = msgspec.json.decode(meta["shoc"])
    if "error" not in report:
        report["warnings"] = [*report.get("warnings", []), *notes]
    return result | {"meta": meta | {"shoc": report}}
