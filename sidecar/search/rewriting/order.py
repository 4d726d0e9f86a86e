"""The `order` of a `terms` aggregation, and the paths by which it and pipelines name other aggregations."""

import re
import reprlib
from collections.abc import Callable, Container, Mapping
from operator import itemgetter
from typing import Any, TypeVar

import msgspec
from msgspec import Raw

from sidecar.errors import InvalidInput
from sidecar.search.wire.jsontext import decode_for_reading, parts_of, starts_with

Order = tuple[tuple[str, bool], ...]  # each a path, and whether it descends
Facts = tuple[str, int, Mapping[str, Any]]  # a bucket's key, its count and its sub-aggregations
Bucket = TypeVar("Bucket")

KEY_PATHS = ("_key", "_term")

_ANY = msgspec.json.Decoder(float_hook=float)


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
    rows = [(*facts_of(bucket), bucket) for bucket in buckets]
    for path, descending in reversed(order):
        if path in KEY_PATHS or path == "_count":
            rows.sort(key=itemgetter(1 if path == "_count" else 0), reverse=descending)
            continue
        valued = [(_metric_at(path, row[2], typed=typed), row) for row in rows]
        known = [pair for pair in valued if pair[0] is not None]
        known.sort(key=itemgetter(0), reverse=descending)
        rows = [row for _, row in known] + [row for value, row in valued if value is None]
    return [row[3] for row in rows]


def untyped(key: str, typed: bool) -> str:
    """The name of an aggregation, from its key in an answer: under `typed_keys` that is `kind#name`."""
    return key.split("#", 1)[-1] if typed else key


def first_step(path: str, names: Container[str]) -> str | None:
    """Which of `names` begins a path such as `name>child`, `name[key]` or `name.metric`."""
    first = re.split(r"[>\[]", path, maxsplit=1)[0]
    return next((name for name in (first, first.rpartition(".")[0]) if name in names), None)


def _metric_at(path: str, results: Mapping[str, Any], *, typed: bool) -> float | None:
    """A path is names joined by `>`, then perhaps one of several values: `recent>price.avg`, `took[95.0]`."""
    # Only what the path passes through is read. A sibling such as `top_hits` holds whole documents.
    node, metric = results, ""
    for step in path.removesuffix(">_count").split(">"):
        children = {untyped(key, typed): child for key, child in node.items()}
        name, *metrics = [step] if step in children else re.split(r"[.\[]", step.rstrip("]"), maxsplit=1)
        if not (isinstance(child := children.get(name), dict) or starts_with(child, b"{")):
            return None
        node, metric = parts_of(child), "".join(metrics)
    if not (values := _values(node)):
        return None
    if re.fullmatch(r"-?[0-9]+(\.[0-9]*)?", metric):
        metric = str(float(metric))
    if (key := metric or ("doc_count" if "doc_count" in values else "value")) not in values:
        raise InvalidInput(f"[order] cannot be [{path[:100]}]. Name one number of that sub-aggregation.")
    value = _decoded(values[key])
    return value if isinstance(value, int | float) else None


def _values(result: Mapping[str, Any]) -> Mapping[str, Any]:
    """The numbers of an aggregation's result, by the names that a path gives them."""
    if "doc_count" in result:
        return result
    if "values" in result:  # percentiles and their ranks, which Dashboards asks for as a list
        values = _decoded(result["values"])
        pairs = values.items() if isinstance(values, dict) else ((one["key"], one["value"]) for one in values)
        return {str(float(key)): value for key, value in pairs if not str(key).endswith("_as_string")}
    if "std_deviation_bounds" in result:
        bounds = parts_of(result["std_deviation_bounds"])
        return {**result, **{f"std_{name}": bound for name, bound in bounds.items()}}
    if "top" in result:  # Elasticsearch's top_metrics
        return {name: value for top in _decoded(result["top"])[:1] for name, value in top["metrics"].items()}
    return result


def _decoded(value: Any) -> Any:
    return decode_for_reading(value, _ANY) if isinstance(value, Raw) else value
