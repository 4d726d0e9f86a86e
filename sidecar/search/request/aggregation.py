"""Finding `shoc` aggregations in a search body, in each of their spellings, and taking them out."""

import math
import re
import reprlib
import time
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any

from sidecar.clustering.options import MAX_TOPICS, option_warnings
from sidecar.errors import InvalidInput, TooLarge
from sidecar.search.options import SearchOptions
from sidecar.search.rewriting.aggregations import CHILDREN, children_of, with_children
from sidecar.search.rewriting.order import Order, first_step, parse_order
from sidecar.search.rewriting.terms import IGNORED_KEYS
from sidecar.search.rewriting.topic_field import FOUND_TOPICS
from sidecar.search.wire.jsontext import Json, whole_number, with_floats

URL_AGGREGATION = "topics"  # the name that `?shoc=true` gives

_BUCKET_KEYS = ("key", "doc_count", "shoc", "subtopics")


@dataclass(frozen=True)
class Aggregation:
    name: str
    options: SearchOptions
    meta: Json  # the caller's own, echoed
    children: Json  # sub-aggregations, for the backend to compute under each topic
    pipelines: Json  # sibling pipeline aggregations that read this one
    order: Order
    warnings: list[str]  # about its options


def holds_shoc(body: Json) -> bool:
    return any(map(is_shoc, _descendants(body)))


def split(
    body: Json, defaults: SearchOptions, *, asked_in_url: bool, until: float = math.inf
) -> tuple[Json, list[Aggregation]]:
    """The search that the backend can run, and the aggregations that the sidecar answers.

    `until` is a `time.thread_time()` value, past which no further aggregation's patterns are compiled.
    """
    siblings = dict(children_of(body))
    if asked_in_url and not is_shoc(siblings.setdefault(URL_AGGREGATION, {"shoc": {}})):
        raise InvalidInput(
            f"[shoc=true] adds the aggregation [{URL_AGGREGATION}]. Rename the one in the body."
        )
    for name, definition in siblings.items():
        if any(map(is_shoc, _descendants(definition))):
            raise InvalidInput(
                f"[shoc] cannot be nested under aggregation [{_short(name)}], because its topics are those "
                "of the whole search. Move it to the top level, and narrow it with [post_filter], or put it "
                "under [filter] alone. A saved topic set can stand at any depth."
            )
    ours = {name: siblings.pop(name) for name in list(siblings) if is_shoc(siblings[name])}
    readers: dict[str, Json] = {name: {} for name in ours}
    for name in list(siblings):
        if (source := source_of(siblings[name], readers)) is not None:
            readers[source][name] = siblings.pop(name)
    aggregations = []
    for name, definition in ours.items():
        if time.thread_time() > until:
            raise TooLarge(
                "The options of this request take too long to check. Use fewer or simpler patterns."
            )
        aggregations.append(_parse(name, definition, readers[name], defaults))
    return with_children(body, siblings), aggregations


def count(body: Json) -> int:
    return sum(map(is_shoc, children_of(body).values()))


def _descendants(parent: Any) -> Iterator[Any]:
    pending = list(children_of(parent).values())
    while pending:
        definition = pending.pop()
        yield definition
        pending.extend(children_of(definition).values())


def is_shoc(definition: Any) -> bool:
    match definition:
        case {"shoc": _}:
            return True
        case {"terms": {"field": field}}:
            return bool(field == FOUND_TOPICS)
    return False


def source_of(definition: Any, names: Container[str]) -> str | None:
    """Which of `names` a pipeline aggregation reads, if any."""
    for settings in definition.values() if isinstance(definition, dict) else ():
        match settings:
            case {"buckets_path": str(path) | [str(path)]}:
                return first_step(path, names)
    return None


def _parse(name: str, definition: Json, pipelines: Json, defaults: SearchOptions) -> Aggregation:
    try:
        _check_shape(name, definition)
        meta, children = dict(definition.get("meta", {})), children_of(definition)
        written, terms = meta.pop("shoc", {}), with_floats(definition.get("terms", {}))
        values = _terms_options(terms, defaults) | with_floats(written | definition.get("shoc", {}))
        order = parse_order(terms.get("order", []), children)
        options = defaults.overridden(values)
        return Aggregation(name, options, meta, children, pipelines, order, option_warnings(options, values))
    except InvalidInput as error:
        raise type(error)(f"Aggregation [{_short(name)}]: {error}") from None


def _check_shape(name: str, definition: Json) -> None:
    if not re.fullmatch(r"[^\[\]>]+", name):
        raise InvalidInput("A name cannot be empty or hold [, ] or >. Rename it.")
    kind = "shoc" if "shoc" in definition else "terms"
    for key, value in definition.items():
        if key not in (kind, "meta", *CHILDREN):
            place = "shoc" if kind == "shoc" else "meta.shoc"
            raise InvalidInput(f"[{_short(key)}] cannot stand beside [{kind}]. Put options in [{place}].")
        if not isinstance(value, dict):
            raise InvalidInput(f"[{key}] cannot be {reprlib.repr(with_floats(value))}. Use an object: {{}}.")
    if not isinstance(definition.get("meta", {}).get("shoc", {}), dict):
        raise InvalidInput("[meta.shoc] must be an object of options: {}.")
    for child, settings in children_of(definition).items():
        if child in _BUCKET_KEYS:
            raise InvalidInput(f"Each topic has a [{child}] of its own. Rename that sub-aggregation.")
        if isinstance(settings, dict) and "global" in settings:
            raise InvalidInput("[global] cannot be a sub-aggregation. Move it to the top level.")


def _terms_options(terms: Json, defaults: SearchOptions) -> Json:
    """Dashboards always send their own `size` and `min_doc_count`, which are bounds rather than wishes."""
    if unusable := terms.keys() - IGNORED_KEYS - {"missing", "size", "min_doc_count", "order"}:
        raise InvalidInput(
            f"[terms] on [{FOUND_TOPICS}] cannot take [{_short(min(unusable))}]. "
            "Use size, min_doc_count and order here, and put the options of topics in [meta.shoc]."
        )
    values: Json = {key: terms[key] for key in ("size", "min_doc_count") if key in terms}
    if (size := whole_number(values.get("size"))) is not None:
        values["size"] = min(size or MAX_TOPICS, MAX_TOPICS)
    if (least := whole_number(values.get("min_doc_count"))) is not None:
        values["min_doc_count"] = max(least, defaults.min_doc_count)
    return values


def _short(name: str) -> str:
    return name[:100]
