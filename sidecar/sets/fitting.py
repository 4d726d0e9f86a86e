"""Finding topics for a set, and counting those that it has. The backend does all the counting."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from sidecar.errors import BackendError
from sidecar.search.scope import rules
from sidecar.search.scope.rules import Query, TextField
from sidecar.search.wire.jsontext import Json
from sidecar.sets.format import Placed, SavedTopic, TopicSet, every_topic

Search = Callable[[Json], Any]  # answers a search body, with topics if it asks for them

# A rule never takes in every document of its subject, so the stragglers of a known topic are found as a
# topic again. They show by the share of their own rule's documents that the known topic already holds.
# A deleted topic must not come back, so far less is enough there, beyond what it holds of any documents.
_MOST_IN_KEPT_TOPICS = 0.5
_MOST_IN_DELETED_TOPICS = 0.2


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


def find_new(search: Search, topic_set: TopicSet, query: Query | None, options: Mapping[str, Any]) -> Found:
    """Topics among the matches of `query` that are in no topic of the set, whether kept or deleted."""
    kept = [topic_set.query_of(topic) for topic in topic_set.topics]
    deleted = [topic_set.query_of(topic) for topic in topic_set.deleted]
    matches = [clause for clause in (topic_set.within, query) if clause]
    wanted = {**topic_set.options, **options, "scope": "all", "rules": True}
    left_over = {"bool": {"must": matches, "must_not": kept + deleted}}
    result = search({"size": 0, "query": left_over, "aggs": {"topics": {"shoc": wanted}}})
    result = _whole(result)["aggregations"]["topics"]
    if "error" in (report := result["meta"]["shoc"]):
        raise BackendError(f"The search worked, but gave no topics: {report['error']}")
    fields = msgspec.convert(report.get("fields", []), list[TextField])
    topics = _to_topics(result)
    if topics and (kept or deleted):
        topics = list(_unknown(search, with_topics(topic_set, [], fields), topics, kept, deleted))
    return Found(topics, fields, report.get("warnings", []))


def _to_topics(result: Json) -> list[SavedTopic]:
    return [
        SavedTopic(
            id=value["id"], label=bucket["key"], **value["rule"], subtopics=_to_topics(bucket["subtopics"])
        )
        for bucket in result["buckets"]
        if (value := bucket["shoc"]["value"]).get("rule", {}).get("words")
    ]


def _unknown(
    search: Search, topic_set: TopicSet, topics: list[SavedTopic], kept: list[Query], deleted: list[Query]
) -> Iterator[SavedTopic]:
    overlaps = {"kept": {"filter": rules.any_of(kept)}, "deleted": {"filter": rules.any_of(deleted)}}
    filters = {"filters": {"filters": [topic_set.query_of(topic) for topic in topics]}, "aggs": overlaps}
    answer = _whole(search(_counting(topic_set, {"topics": filters, "deleted": overlaps["deleted"]})))
    usual = answer["aggregations"]["deleted"]["doc_count"] / max(answer["hits"]["total"]["value"], 1)
    most_deleted = usual + _MOST_IN_DELETED_TOPICS * (1 - usual)
    labels = {topic.label.casefold() for topic in every_topic(topic_set.topics + topic_set.found)}
    for topic, bucket in zip(topics, answer["aggregations"]["topics"]["buckets"], strict=True):
        if (
            topic.label.casefold() not in labels
            and bucket["kept"]["doc_count"] < _MOST_IN_KEPT_TOPICS * bucket["doc_count"]
            and bucket["deleted"]["doc_count"] < most_deleted * bucket["doc_count"]
        ):
            yield topic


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


def count(search: Search, topic_set: TopicSet, examples: int) -> tuple[int, list[Counted], Counted]:
    """How many documents the set covers, how many each topic has, and how many are in no topic."""
    tree = topic_set.tree()
    in_none = Placed("In no topic", rules.none_of(topic.query for topic in tree), [])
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

    answer = _whole(search(_counting(topic_set, aggregations([*tree, in_none]))))
    *topics, left_over = counted([*tree, in_none], answer["aggregations"])
    return answer["hits"]["total"]["value"], topics, left_over


def _counting(topic_set: TopicSet, aggregations: Json) -> Json:
    query = topic_set.within or {"match_all": {}}
    return {"size": 0, "track_total_hits": True, "query": query, "aggs": aggregations}


def _whole(answer: Json) -> Json:
    """Topics are saved for good, so an answer from only some shards will not do."""
    if "aggregations" not in answer:
        raise BackendError("No index has that name, or fits that pattern.")
    if answer["timed_out"] or answer["_shards"]["failed"]:
        failures = answer["_shards"].get("failures") or [{"reason": {"reason": "the search timed out"}}]
        raise BackendError(f"Some shards did not answer: {failures[0]['reason'].get('reason')}")
    return answer
