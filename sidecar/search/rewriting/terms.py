"""A `terms` aggregation on a topic field: the `filters` that stand in for it, and its buckets."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from msgspec import Raw

from sidecar.errors import InvalidInput
from sidecar.search.rewriting.order import KEY_PATHS, Facts, Order, in_order, parse_order
from sidecar.search.rewriting.queries import as_label
from sidecar.search.rewriting.topic_field import Quota, TopicField, matching_regexp
from sidecar.search.wire.clauses import any_of, none_of
from sidecar.search.wire.jsontext import Json, whole_number

# These tune how the backend gathers terms from shards, and change nothing about topics.
IGNORED_KEYS = {
    "field", "shard_size", "shard_min_doc_count", "execution_hint", "collect_mode",
    "show_term_doc_count_error", "format", "value_type",
}  # fmt: skip
_KEYS = {*IGNORED_KEYS, "size", "min_doc_count", "order", "missing", "include", "exclude"}

Buckets = Mapping[str, Json]  # by label: `doc_count`, and the result of each sub-aggregation


@dataclass(frozen=True)
class Terms:
    filters: dict[str, Raw | Json]  # by label
    size: int
    min_doc_count: int
    order: Order
    shows_error: bool

    @staticmethod
    def parse(settings: Json, children: Json, topics: TopicField, quota: Quota) -> "Terms":
        if unknown := settings.keys() - _KEYS:
            raise InvalidInput(f"An aggregation on [{topics.name}] cannot take [{min(unknown)[:100]}].")
        missing = [as_label(settings["missing"])] if "missing" in settings else []
        labels = list(dict.fromkeys([*topics.topics, *missing]))
        if "include" in settings:
            labels = _listed(labels, settings["include"])
        if "exclude" in settings:
            excluded = set(_listed(labels, settings["exclude"]))
            labels = [label for label in labels if label not in excluded]
        filters: Json = dict(quota.take(topics, [label for label in labels if label in topics.topics]))
        for label in set(missing).intersection(labels):
            in_none = none_of(quota.take(topics, topics.topics).values())
            filters[label] = any_of([filters[label], in_none]) if label in filters else in_none
        return Terms(
            filters,
            _whole(settings, "size", default=10, least=1),
            _whole(settings, "min_doc_count", default=1, least=0),
            (*(parse_order(settings.get("order", []), children) or [("_count", True)]), ("_key", False)),
            settings.get("show_term_doc_count_error") in (True, "true"),
        )

    def to_filters(self) -> Json:
        # The backend refuses `filters` without any.
        return {"filters": {"filters": self.filters or {"none": {"match_none": {}}}}}

    def to_pipelines(self) -> list[Json]:
        """Pipelines that leave the backend with the buckets of `terms`, for other pipelines to read."""
        sort = [
            {"_key" if path in KEY_PATHS else path: "desc" if descending else "asc"}
            for path, descending in self.order
        ]
        least = self.min_doc_count if self.filters else 1
        script = {"source": "params.count >= params.least", "params": {"least": least}}
        return [
            {"bucket_selector": {"buckets_path": {"count": "_count"}, "script": script}},
            {"bucket_sort": {"sort": sort, "size": self.size, "gap_policy": "insert_zeros"}},
        ]

    def ranked(self, buckets: Buckets, *, typed: bool) -> list[Facts]:
        """The buckets that have enough documents, in order. One that lacks the metric comes last."""
        kept: list[Facts] = [
            (label, count, bucket)
            for label, bucket in buckets.items()
            if label in self.filters and (count := count_of(bucket)) >= self.min_doc_count
        ]
        return in_order(kept, self.order, lambda facts: facts, typed=typed)

    def written(self, buckets: Buckets, others: int) -> Json:
        error = {"doc_count_error_upper_bound": 0} if self.shows_error else {}
        return {
            "doc_count_error_upper_bound": 0,
            "sum_other_doc_count": others,
            "buckets": [
                {"key": label, "doc_count": bucket["doc_count"], **error, **bucket}
                for label, bucket in buckets.items()
            ],
        }


def count_of(bucket: Json) -> int:
    return int(bytes(bucket["doc_count"]))


def _listed(labels: list[str], choice: Any) -> list[str]:
    """The labels that `include` or `exclude` names: by a list, by a pattern, or by a partition."""
    if isinstance(choice, list):
        named = set(map(as_label, choice))
        return [label for label in labels if label in named]
    if isinstance(choice, dict):
        partitions = _whole(choice, "num_partitions", default=None, least=1)
        partition = _whole(choice, "partition", default=None, least=0)
        return [label for label in labels if zlib.crc32(label.encode()) % partitions == partition]
    return matching_regexp(labels, as_label(choice))


def _whole(settings: Json, key: str, *, default: int | None, least: int) -> int:
    number = whole_number(settings.get(key, default))
    if number is None or number < least:
        raise InvalidInput(f"[{key}] must be a whole number of at least {least}.")
    return number
