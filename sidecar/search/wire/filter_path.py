"""The backend's `filter_path` parameter, applied to an answer that the sidecar has added to."""

import fnmatch
import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw

from sidecar.search.wire.jsontext import members

Path = tuple[str, ...]  # the segments that are still to be matched

_NOTHING = object()
_ELEMENTS = msgspec.json.Decoder(list[Raw])


def filtered(answer: Any, filter_path: str) -> Any:
    written = [path.strip() for path in filter_path.split(",") if path.strip()]
    excludes = {_segments(path[1:]) for path in written if path.startswith("-")}
    includes = {_segments(path) for path in written if not path.startswith("-")}
    for paths, keep in ((includes, True), (excludes, False)):
        if paths and answer is not _NOTHING:
            answer = _filter(answer, paths, keep)
    return {} if answer is _NOTHING else answer


def _segments(path: str) -> Path:
    return tuple(segment.replace("\\.", ".") for segment in re.split(r"(?<!\\)\.", path))


def _filter(value: Any, paths: set[Path], keep: bool) -> Any:
    """`keep` says what becomes of a match. Containers that are walked into and end up empty vanish."""
    if () in paths:
        return value if keep else _NOTHING
    if paths:
        value = _opened(value)
        if isinstance(value, dict):
            pairs = ((key, _filter(child, set(_after(paths, key)), keep)) for key, child in value.items())
            return {key: child for key, child in pairs if child is not _NOTHING} or _NOTHING
        if isinstance(value, list | tuple):
            children = (_filter(child, paths, keep) for child in value)
            return [child for child in children if child is not _NOTHING] or _NOTHING
    return _NOTHING if keep else value


def _after(paths: set[Path], key: str) -> Iterator[Path]:
    """What is left of each path below `key`."""
    for path in paths:
        if path[0] == "**":  # one level or more
            yield path
        if _matches(path[0], key):
            yield path[1:]


def _matches(segment: str, key: str) -> bool:
    if "*" not in segment:
        return segment == key
    return fnmatch.fnmatchcase(key, re.sub(r"[\[?]", r"[\g<0>]", segment))


def _opened(value: Any) -> Any:
    if isinstance(value, Raw):
        match bytes(memoryview(value)[:1]):
            case b"{":
                return members(value)
            case b"[":
                return _ELEMENTS.decode(value)
    return value
