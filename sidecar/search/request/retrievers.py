"""Elasticsearch's rankers, deepened so that they can give a window of hits rather than a page."""

from typing import Any

from sidecar.search.wire.jsontext import Json, whole_number

_RANK_WINDOW = "rank_window_size"
_DEFAULT_RANK_WINDOW = 10
_FUSING = ("rrf", "linear", "rule", "pinned")
# These only reorder what another retriever found, and the first calls a model for each hit.
_REORDERING = ("text_similarity_reranker", "rescorer", "diversify")


def deepened(body: Json, size: int) -> Json:
    """A `size` may not pass a `rank_window_size`, nor the candidates of a `knn` without `k`."""
    body = {key: _with_candidates(value, size, key) for key, value in body.items()}
    if "retriever" in body:
        body["retriever"] = _retriever(body["retriever"], size, [])
    match body.get("rank"):
        case {"rrf": dict(settings)}:
            key = "window_size" if "window_size" in settings else _RANK_WINDOW  # its name before 8.15
            body["rank"] = {"rrf": settings | {key: _at_least(settings.get(key), size)}}
    return body


def _retriever(node: Any, size: int, filters: list[Any]) -> Any:
    """`filters` are those of the reordering retrievers that were taken from around this one."""
    if not (isinstance(node, dict) and len(node) == 1 and isinstance(next(iter(node.values())), dict)):
        return node
    [(kind, settings)] = node.items()
    own = settings.get("filter", [])
    filters = [*filters, *(own if isinstance(own, list) else [own])]
    if kind in _REORDERING and "retriever" in settings:
        return _retriever(settings["retriever"], size, filters)
    settings = settings | {"filter": filters} if filters else dict(settings)
    if kind in _FUSING:
        # No retriever's window may be smaller than that of the one around it.
        size = settings[_RANK_WINDOW] = _at_least(settings.get(_RANK_WINDOW, _DEFAULT_RANK_WINDOW), size)
    if "retriever" in settings:
        settings["retriever"] = _retriever(settings["retriever"], size, [])
    if isinstance(settings.get("retrievers"), list):
        settings["retrievers"] = [_weighted(child, size) for child in settings["retrievers"]]
    return {kind: settings}


def _weighted(child: Any, size: int) -> Any:
    if isinstance(child, dict) and "retriever" in child:
        return child | {"retriever": _retriever(child["retriever"], size, [])}
    return _retriever(child, size, [])


def _with_candidates(node: Any, size: int, key: str) -> Any:
    if isinstance(node, list):
        return [_with_candidates(item, size, key) for item in node]
    if not isinstance(node, dict):
        return node
    if key == "knn" and "num_candidates" in node and "k" not in node:
        return node | {"num_candidates": _at_least(node["num_candidates"], size)}
    return {name: _with_candidates(child, size, name) for name, child in node.items()}


def _at_least(written: Any, size: int) -> int:
    return max(whole_number(written) or 0, size)
