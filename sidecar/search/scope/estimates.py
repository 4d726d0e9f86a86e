"""Scaling what the backend counted in a random sample up to all the matches."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import msgspec
from msgspec import Raw

from sidecar.search.answer.buckets import Bucket
from sidecar.search.answer.sub_aggregations import Computed
from sidecar.search.request.aggregation import Aggregation
from sidecar.search.rewriting.aggregations import children_of, each_bucket
from sidecar.search.rewriting.order import untyped
from sidecar.search.wire.jsontext import Json, encode, members, starts_with

_STANDARD_ERRORS = 3
_COUNTS = ("doc_count", "sum_other_doc_count", "doc_count_error_upper_bound")
# The values that grow with the number of documents. Averages and percentiles need no scaling.
_TOTALS = {
    "sum": ("value",),
    "value_count": ("value",),
    "rate": ("value",),
    "stats": ("count", "sum"),
    "extended_stats": ("count", "sum", "sum_of_squares"),
    "geo_centroid": ("count",),
}
# These pipelines grow in step with what they read.
_PROPORTIONAL = {
    "cumulative_sum", "derivative", "serial_diff", "moving_avg", "avg_bucket", "sum_bucket", "min_bucket",
    "max_bucket", "stats_bucket",
}  # fmt: skip
_PIPELINE_VALUES = ("value", "normalized_value", "min", "max", "avg", "sum")
# What a sample says of these cannot be scaled.
_UNSCALABLE = {
    "min", "max", "cardinality", "rare_terms", "top_hits", "top_metrics", "geo_bounds", "scripted_metric",
    "bucket_script", "bucket_selector", "moving_fn", "cumulative_cardinality", "extended_stats_bucket",
    "percentiles_bucket",
}  # fmt: skip


def estimated(computed: Computed, aggregation: Aggregation, total: int, *, typed: bool) -> Computed:
    """`computed` covers a random sample of the `total` matches."""
    scale = _Scale(max(computed.counted, 1), total, typed)
    whole = aggregation.pipelines | {aggregation.name: {"aggs": aggregation.children}}
    gaps = computed.gaps
    if names := ", ".join(f"[{name}]" for name in _unscalable(whole)):
        gaps += (
            f"Not scaled, and so true only of the {computed.counted:,} matches that were counted: {names}.",
        )
    buckets = [scale.bucket(bucket, aggregation.children) for bucket in computed.buckets]
    return Computed(buckets, scale.results(computed.pipelines, whole), gaps, total, computed.counted)


@dataclass(frozen=True)
class _Scale:
    counted: int
    total: int
    typed: bool

    @property
    def factor(self) -> float:
        return self.total / self.counted

    def bucket(self, bucket: Bucket, definitions: Json) -> Bucket:
        # The hypergeometric variance. The 1 keeps a count of none from passing for certain.
        variance = (bucket.doc_count * (1 - bucket.doc_count / self.counted) + 1) * (1 - 1 / self.factor)
        return replace(
            bucket,
            doc_count=round(bucket.doc_count * self.factor),
            error=math.ceil(_STANDARD_ERRORS * self.factor * math.sqrt(max(variance, 0))),
            results=self.results(bucket.results, definitions),
            subtopics=[self.bucket(subtopic, definitions) for subtopic in bucket.subtopics],
        )

    def results(self, written: dict[str, Raw], definitions: Json) -> dict[str, Raw]:
        """Scale the members of `written` that answer the sibling aggregations in `definitions`."""
        scaled = dict(written)
        for key, result in written.items():
            name = untyped(key, self.typed)
            if name in definitions and name not in ("key", "meta") and starts_with(result, b"{"):
                totals = _totals(definitions[name], definitions)
                scaled[key] = self._node(result, totals, children_of(definitions[name]))
        return scaled

    def _node(self, written: Raw, totals: tuple[str, ...], children: Json) -> Raw:
        """One aggregation's result, or one of its buckets."""
        node: Json = dict(self.results(members(written), children))
        for key in node.keys() & {*_COUNTS, *totals}:
            if isinstance(value := msgspec.json.decode(node[key]), int | float):
                node[key] = round(value * self.factor) if isinstance(value, int) else value * self.factor
                node.pop(f"{key}_as_string", None)
        if "buckets" in node:
            node["buckets"] = each_bucket(node["buckets"], lambda bucket: self._node(bucket, (), children))
        return Raw(encode(node))


def _kind(definition: Any) -> str:
    return next((str(key) for key in definition if key not in ("aggs", "aggregations", "meta")), "")


def _totals(definition: Json, siblings: Json) -> tuple[str, ...]:
    kind = _kind(definition)
    if kind not in _PROPORTIONAL:
        return _TOTALS.get(kind, ())
    path = definition[kind].get("buckets_path")
    return _PIPELINE_VALUES if _is_total(str(path[0] if isinstance(path, list) else path), siblings) else ()


def _is_total(path: str, siblings: Json) -> bool:
    """Whether a path such as `months>_count` or `price.sum` leads to a value that is scaled."""
    step, _, rest = path.partition(">")
    name, *metric = [step] if step in siblings else re.split(r"[.\[]", step.rstrip("]"), maxsplit=1)
    if name not in siblings:
        return name == "_count"
    if rest:
        return _is_total(rest, children_of(siblings[name]))
    others = {key: definition for key, definition in siblings.items() if key != name}
    value = metric[0] if metric else "value"
    single_bucket = _kind(siblings[name]) in ("filter", "missing", "nested", "reverse_nested")
    return value in _totals(siblings[name], others) or value in ("_count", "doc_count") or single_bucket


def _unscalable(definitions: Json) -> Iterator[str]:
    for name, definition in definitions.items():
        if _kind(definition) in _UNSCALABLE:
            yield name
        yield from _unscalable(children_of(definition))
