"""The `order` of a `terms` aggregation, and the paths by which it and pipelines name other aggregations."""

import math
import re
import reprlib
from collections.abc import Container, Mapping
from typing import Any

import msgspec

from sidecar.errors import InvalidInput

Order = tuple[tuple[str, bool], ...]  # each a path, and whether it descends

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


def first_step(path: str, names: Container[str]) -> str | None:
    """Which of `names` begins a path such as `name>child`, `name[key]` or `name.metric`."""
    first = re.split(r"[>\[]", path, maxsplit=1)[0]
    return next((name for name in (first, first.rpartition(".")[0]) if name in names), None)


def metric_at(path: str, results: Mapping[str, Any], *, typed: bool) -> float | None:
    """A path is names joined by `>`, then perhaps one of several values: `recent>price.avg`, `took[95.0]`."""
    node: Any = msgspec.json.decode(msgspec.json.encode(results))
    metric = ""
    for step in path.removesuffix(">_count").split(">"):
        children = {key.partition("#")[2] if typed else key: child for key, child in node.items()}
        name, *metrics = [step] if step in children else re.split(r"[.\[]", step.rstrip("]"), maxsplit=1)
        node, metric = children.get(name), "".join(metrics)
        if not isinstance(node, dict):
            return None
    values = node["values"] if isinstance(node.get("values"), dict) else node
    found = (values.get(key) for key in ((metric, f"{metric}.0") if metric else ("value", "doc_count")))
    return next((value for value in found if isinstance(value, int | float) and not math.isnan(value)), None)
