"""Fields as the backend names them: dotted paths through objects, arrays and keys that hold dots."""

from collections.abc import Iterator, Sequence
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


def fits(name: str, parts: Sequence[str]) -> bool:
    """Whether `name` matches a pattern, which is given as the parts around each `*`."""
    if len(parts) == 1:
        return name == parts[0]
    if not (name.startswith(parts[0]) and name.endswith(parts[-1])):
        return False
    start, end = len(parts[0]), len(name) - len(parts[-1])
    for part in parts[1:-1]:
        if (found := name.find(part, start, end)) < 0:
            return False
        start = found + len(part)
    return start <= end
