"""Finding topics for a set, and counting those that it has. The backend does all the counting."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from sidecar.clustering.options import MAX_TOPICS, parse_options
from sidecar.errors import BackendError
from sidecar.search.options import SearchOptions
from sidecar.search.scope.rules import TextField
from sidecar.search.wire.clauses import any_of, none_of
from sidecar.search.wire.jsontext import Json
from sidecar.sets.format import Placed, SavedTopic, TopicSet, every_topic

Searcher = Callable[[Json], Any]  # answers a search body, with topics if it asks for them

# A topic repeats a known one if more than this share of its documents is in that one, beyond the share that
# chance would give. A deleted topic must not come back, so far less is enough there.
_MOST_IN_A_KEPT_TOPIC = 0.5
_MOST_IN_A_DELETED_TOPIC = 0.2
_MOST_IN_COMMON = 0.3  # of the documents in either. Above it, the topic is a wider version of the known one
# What is left over always holds a few documents that are alike, and each update would add them as topics.
_LEAST_SHARE_OF_LEFT_OVER = 0.02
_LEAST_DOCUMENTS = 5


@dataclass(frozen=True)
class Found:
    topics: list[SavedTopic]
    fields: list[TextField]  # that were read
    warnings: list[str]


@dataclass(frozen=True)
class Counted:
    label: str
    doc_count: int
    examples: list[Json]  # hits
    subtopics: list["Counted"]


def find_new(search: Searcher, topic_set: TopicSet, query: Json | None, options: Mapping[str, Any]) -> Found:
    """Topics among the matches of `query` that are in no topic of the set, whether kept or deleted."""
    options, everything = {**topic_set.options, **options}, topic_set.within or {"match_all": {}}
    known = [topic_set.query_of(topic) for topic in topic_set.topics + topic_set.deleted]
    if not known:
        return _find(search, {"bool": {"must": [everything, query] if query else everything}}, options)

    left_over = {"bool": {"filter": query or [], "must_not": known}}
    total, results = _counts(search, topic_set, {"left_over": {"filter": left_over}})
    if not (remaining := results["left_over"]["doc_count"]):
        return Found([], [], [])
    # Among the left-over documents alone, a subject that most of them share would not stand out, and no rule
    # would learn what tells it from the known topics. So about as many other documents join them.
    others = {"random_score": {"seed": 1, "field": "_seq_no"}, "min_score": 1 - remaining / total}
    mixed = {"bool": {"filter": [everything, any_of([left_over, {"function_score": others}])]}}
    size = parse_options(SearchOptions, options).size
    found = _find(search, mixed, options | {"size": min(size + len(known), MAX_TOPICS)})
    least = int(options.get("min_doc_count") or max(_LEAST_DOCUMENTS, _LEAST_SHARE_OF_LEFT_OVER * remaining))
    new = _unknown(search, with_topics(topic_set, [], found.fields), found.topics, left_over, least)
    return Found(list(new)[:size] if found.topics else [], found.fields, found.warnings)


def _find(search: Searcher, query: Json, options: Json) -> Found:
    aggregation = {"shoc": options | {"scope": "all", "rules": True}}
    result = _whole(search({"size": 0, "query": query, "aggs": {"t": aggregation}}))["aggregations"]["t"]
    if "error" in (report := result["meta"]["shoc"]):
        raise BackendError(f"The search worked, but gave no topics: {report['error']}")
    fields = msgspec.convert(report.get("fields", []), list[TextField])
    return Found(_to_topics(result["buckets"]), fields, report.get("warnings", []))


def _to_topics(buckets: list[Json]) -> list[SavedTopic]:
    """`Other topics` has no rule, and is left out."""
    return [
        SavedTopic(
            id=value["id"],
            label=bucket["key"],
            **value["rule"],
            subtopics=_to_topics(bucket["subtopics"]["buckets"]),
        )
        for bucket in buckets
        if (value := bucket["shoc"]["value"]).get("rule", {}).get("words")
    ]


def _unknown(
    search: Searcher, topic_set: TopicSet, topics: list[SavedTopic], left_over: Json, least: int
) -> Iterator[SavedTopic]:
    """Those of `topics` that have at least so many left-over documents, and repeat no known topic."""
    kept, deleted = topic_set.topics, topic_set.deleted
    limits = [_MOST_IN_A_KEPT_TOPIC] * len(kept) + [_MOST_IN_A_DELETED_TOPIC] * len(deleted)
    known = {"filters": {"filters": [topic_set.query_of(topic) for topic in kept + deleted]}}
    found = {"filters": {"filters": [topic_set.query_of(topic) for topic in topics]}}
    each = found | {"aggs": {"known": known, "new": {"filter": left_over}}}
    total, results = _counts(search, topic_set, {"found": each, "known": known})
    labels = {topic.label.casefold() for topic in every_topic(topic_set.topics + topic_set.found)}
    for topic, bucket in zip(topics, results["found"]["buckets"], strict=True):
        if topic.label.casefold() in labels or bucket["new"]["doc_count"] < least:
            continue
        pairs = zip(bucket["known"]["buckets"], results["known"]["buckets"], limits, strict=True)
        if not any(
            _repeats(bucket["doc_count"], whole["doc_count"], shared["doc_count"], total, limit)
            for shared, whole, limit in pairs
        ):
            yield topic


def _repeats(found: int, known: int, shared: int, total: int, limit: float) -> bool:
    """From the numbers of documents in a found topic, in a known one, in both, and in all."""
    chance, in_either = known / total, found + known - shared
    return shared / found > chance + limit * (1 - chance) or shared / in_either > _MOST_IN_COMMON


def with_topics(topic_set: TopicSet, topics: list[SavedTopic], fields: list[TextField]) -> TopicSet:
    """The set with further topics at its end. Whatever it held stays as it was."""
    taken = {topic.id for topic in every_topic(topic_set.topics + topic_set.found)}

    def with_free_ids(topic: SavedTopic) -> SavedTopic:
        free = str(topic.id)
        while free in taken:
            free += "+"
        taken.add(free)
        return replace(topic, id=free, subtopics=list(map(with_free_ids, topic.subtopics)))

    added = list(map(with_free_ids, topics))
    return replace(
        topic_set,
        fields=topic_set.fields or [field if field.nested else field.name for field in fields],
        topics=topic_set.topics + added,
        found=topic_set.found + [replace(topic, subtopics=[]) for topic in added],
    )


def count(search: Searcher, topic_set: TopicSet, examples: int) -> tuple[int, list[Counted], Counted]:
    """How many documents the set covers, how many each topic has, and how many are in no topic."""
    tree = topic_set.tree()
    in_none = Placed("In no topic", none_of(topic.query for topic in tree), [])
    source = [field.name for field in topic_set.text_fields] or True
    hits = {"examples": {"top_hits": {"size": examples, "_source": source}}} if examples else {}

    def aggregations(topics: list[Placed]) -> Json:
        return {
            str(number): {"filter": topic.query, "aggs": hits | aggregations(topic.subtopics)}
            for number, topic in enumerate(topics)
        }

    def counted(topics: list[Placed], results: Json) -> Iterator[Counted]:
        for number, topic in enumerate(topics):
            result = results[str(number)]
            found = result["examples"]["hits"]["hits"] if examples else []
            yield Counted(topic.label, result["doc_count"], found, list(counted(topic.subtopics, result)))

    total, results = _counts(search, topic_set, aggregations([*tree, in_none]))
    *topics, left_over = counted([*tree, in_none], results)
    return total, topics, left_over


def absent_fields(search: Searcher, topic_set: TopicSet) -> list[str]:
    """The set's fields that no document has, as when one is misspelt or lacks its `nested` path."""
    filters = []
    for field in topic_set.text_fields:
        exists = {"exists": {"field": field.name}}
        nested = {"nested": {"path": field.nested, "query": exists, "ignore_unmapped": True}}
        filters.append(nested if field.nested else exists)
    if not filters:
        return []
    _, results = _counts(search, topic_set, {"fields": {"filters": {"filters": filters}}})
    buckets = zip(topic_set.text_fields, results["fields"]["buckets"], strict=True)
    return [field.name for field, bucket in buckets if not bucket["doc_count"]]


def _counts(search: Searcher, topic_set: TopicSet, aggregations: Json) -> tuple[int, Json]:
    """How many documents the set covers, and the results of these aggregations over them."""
    query = topic_set.within or {"match_all": {}}
    answer = _whole(search({"size": 0, "track_total_hits": True, "query": query, "aggs": aggregations}))
    return answer["hits"]["total"]["value"], answer["aggregations"]


def _whole(answer: Json) -> Json:
    """Topics are saved for good, so an answer from only some shards will not do."""
    if "aggregations" not in answer:
        raise BackendError("No index has that name, or fits that pattern.")
    if answer["timed_out"] or answer["_shards"]["failed"]:
        failures = answer["_shards"].get("failures") or [{"reason": {"reason": "the search timed out"}}]
        raise BackendError(f"Some shards did not answer: {failures[0]['reason'].get('reason')}")
    return answer
