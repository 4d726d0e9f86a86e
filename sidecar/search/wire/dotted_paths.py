"""Fields as the backend names them: dotted paths through objects, arrays and keys that hold dots."""

from collections.abc import Iterator
from typing import Any


def leaves(fields: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each plain value, in order, with its dotted path."""
    pending = list(reversed(fields.items()))
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{name}.{key}", inner) for key, inner in reversed(value.items())]
        elif isinstance(value, list):
            pending += [(name, inner) for inner in reversed(value)]
        elif value is not None:
            yield name, value


def values_at(value: Any, path: str) -> list[Any]:
    """Every text, number and boolean at one path."""
    found = []
    if isinstance(value, dict):
        for key, child in value.items():
            if path == key or path.startswith(f"{key}."):
                found += values_at(child, path[len(key) + 1 :])
    elif isinstance(value, list):
        for item in value:
            if isinstance(item, (list, dict)):
                found += values_at(item, path)
            elif not path and item is not None:
                found.append(item)
    elif not path and value is not None:
        found.append(value)
    return found
