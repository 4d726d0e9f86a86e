"""The `order` of a `terms` aggregation, and the paths by which it and pipelines name other aggregations."""

import math
import re
import reprlib
from collections.abc import Callable, Container, Mapping
from operator import itemgetter
from typing import Any, TypeVar

import msgspec

from sidecar.errors import InvalidInput

Order = tuple[tuple[str, bool], ...]  # each a path, and whether it descends
Facts = tuple[str, int, Mapping[str, Any]]  # a bucket's key, its count and its sub-aggregations
Bucket = TypeVar("Bucket")

KEY_PATHS = ("_key", "_term")


def parse_order(written: Any, children: Container[str]) -> Order:
    order = []
    for criterion in written if isinstance(written, list) else [written]:
        for path, direction in criterion.items() if isinstance(criterion, dict) else [("", None)]:
            known = path in ("_count", *KEY_PATHS) or first_step(path, children)
            if not known or str(direction).lower() not in ("asc", "desc"):
                raise InvalidInput(
                    f"[order] cannot be {reprlib.repr(criterion)}. "
                    "Give _count, _key or a sub-aggregation's name, with asc or desc."
                )
            order.append((path, str(direction).lower() == "desc"))
    return tuple(order)


def in_order(
    buckets: list[Bucket], order: Order, facts_of: Callable[[Bucket], Facts], *, typed: bool
) -> list[Bucket]:
    """Ties keep their places, and a bucket that lacks a metric follows those that have it."""
    for path, descending in reversed(order):
        valued = [(_sort_value(path, facts_of(bucket), typed), bucket) for bucket in buckets]
        known = sorted(
            (pair for pair in valued if pair[0] is not None), key=itemgetter(0), reverse=descending
        )
        buckets = [bucket for _, bucket in known] + [bucket for value, bucket in valued if value is None]
    return buckets


def _sort_value(path: str, facts: Facts, typed: bool) -> Any:
    key, doc_count, results = facts
    if path in KEY_PATHS:
        return key
    return doc_count if path == "_count" else metric_at(path, results, typed=typed)


def untyped(key: str, typed: bool) -> str:
    """The name of an aggregation, from its key in an answer: under `typed_keys` that is `kind#name`."""
    return key.split("#", 1)[-1] if typed else key


def first_step(path: str, names: Container[str]) -> str | None:
    """Which of `names` begins a path such as `name>child`, `name[key]` or `name.metric`."""
    first = re.split(r"[>\[]", path, maxsplit=1)[0]
    return next((name for name in (first, first.rpartition(".")[0]) if name in names), None)


def metric_at(path: str, results: Mapping[str, Any], *, typed: bool) -> float | None:
    """A path is names joined by `>`, then perhaps one of several values: `recent>price.avg`, `took[95.0]`."""
    node: Any = msgspec.json.decode(msgspec.json.encode(results))
    metric = ""
    for step in path.removesuffix(">_count").split(">"):
        children = {untyped(key, typed): child for key, child in node.items()}
        name, *metrics = [step] if step in children else re.split(r"[.\[]", step.rstrip("]"), maxsplit=1)
        node, metric = children.get(name), "".join(metrics)
        if not isinstance(node, dict):
            return None
    values = node["values"] if isinstance(node.get("values"), dict) else node
    found = (values.get(key) for key in ((metric, f"{metric}.0") if metric else ("value", "doc_count")))
    return next((value for value in found if isinstance(value, int | float) and not math.isnan(value)), None)
