"""The `order` of a `terms` aggregation, and the paths by which it and pipelines name other aggregations."""

import re
import reprlib
from collections.abc import Callable, Container, Mapping
from operator import itemgetter
from typing import Any, TypeVar

import msgspec

from sidecar.errors import InvalidInput
from sidecar.search.wire.jsontext import encode, parts_of, starts_with

Order = tuple[tuple[str, bool], ...]  # each a path, and whether it descends
Facts = tuple[str, int, Mapping[str, Any]]  # a bucket's key, its count and its sub-aggregations
Bucket = TypeVar("Bucket")

KEY_PATHS = ("_key", "_term")

_NUMBER = msgspec.json.Decoder(int | float)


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
        if not _is_object(children.get(name)):
            return None
        node, metric = parts_of(children[name]), "".join(metrics)
    values = parts_of(node["values"]) if _is_object(node.get("values")) else node
    keys = (metric, f"{metric}.0") if metric else ("value", "doc_count")
    numbers = (_number(values[key]) for key in keys if key in values)
    return next((number for number in numbers if number is not None), None)


def _is_object(value: Any) -> bool:
    return isinstance(value, dict) or starts_with(value, b"{")


def _number(value: Any) -> float | None:
    try:
        number: float = _NUMBER.decode(encode(value))
    except msgspec.DecodeError:  # null, or text such as "NaN"
        return None
    return number
