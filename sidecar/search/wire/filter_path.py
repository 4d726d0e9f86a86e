"""The backend's `filter_path` parameter, applied to an answer that the sidecar has added to.

The paths form a tree of segments. A state is the set of nodes that the keys so far have reached, and it
remembers where each key leads, so the hits after the first cost one look-up a key, however many paths.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from sidecar.deadline import check_time
from sidecar.errors import InvalidInput
from sidecar.search.wire.dotted_paths import fits
from sidecar.search.wire.jsontext import elements, members, starts_with

MAX_LENGTH = 8_192  # the backend allows a whole request line half of this, unless it is set otherwise

_NOTHING = object()
_REMEMBERED_KEYS = 1_000  # for each state


@dataclass(eq=False)
class _Segment:
    literal: dict[str, "_Segment"] = field(default_factory=dict)
    wildcard: dict[tuple[str, ...], "_Segment"] = field(default_factory=dict)  # by the parts around each `*`
    repeating: "_Segment | None" = None  # after `**`, which takes one level or more: the way to it again
    ends_path: bool = False


class _State:
    def __init__(self, segments: frozenset[_Segment], known: dict[frozenset[_Segment], "_State"]) -> None:
        self.segments, self._known = segments, known
        self.matched = any(segment.ends_path for segment in segments)
        self._next: dict[str, _State] = {}

    def after(self, key: str) -> "_State":
        if state := self._next.get(key):
            return state
        check_time()
        reached = {segment.literal[key] for segment in self.segments if key in segment.literal}
        reached |= {
            child
            for segment in self.segments
            for parts, child in segment.wildcard.items()
            if fits(key, parts)
        }
        segments = frozenset(reached | {child.repeating for child in reached if child.repeating})
        state = self._known.get(segments) or _State(segments, self._known)
        if len(self._next) < _REMEMBERED_KEYS and len(self._known) < _REMEMBERED_KEYS:
            self._next[key] = self._known[segments] = state
        return state


def check_length(filter_path: str) -> None:
    if len(filter_path) > MAX_LENGTH:
        raise InvalidInput(f"With topics, [filter_path] takes up to {MAX_LENGTH:,} characters. Shorten it.")


def filtered(answer: Any, filter_path: str) -> Any:
    written = [path.strip() for path in filter_path.split(",") if path.strip()]
    excludes = [path[1:] for path in written if path.startswith("-")]
    includes = [path for path in written if not path.startswith("-")]
    for paths, keep in ((includes, True), (excludes, False)):
        if paths and answer is not _NOTHING:
            answer = _filter(answer, _State(frozenset([_tree(paths)]), {}), keep)
    return {} if answer is _NOTHING else answer


def _tree(paths: list[str]) -> _Segment:
    root = _Segment()
    for path in paths:
        node = root
        for text in re.split(r"(?<!\\)\.", path):
            parts = tuple(text.replace("\\.", ".").split("*"))
            if len(parts) == 1:
                node = node.literal.setdefault(parts[0], _Segment())
            else:
                node = node.wildcard.setdefault(parts, _Segment())
            if text == "**":
                node.repeating = node.repeating or _Segment(wildcard={parts: node})
        node.ends_path = True
    return root


def _filter(value: Any, state: _State, keep: bool) -> Any:
    """`keep` says what becomes of a match. Containers that are walked into and end up empty vanish.

    Plain loops take one frame a level, where comprehensions would take two.
    """
    if state.matched:
        return value if keep else _NOTHING
    value = _opened(value) if state.segments else value
    if state.segments and isinstance(value, dict):
        kept = {}
        for key, child in value.items():
            if (child := _filter(child, state.after(key), keep)) is not _NOTHING:
                kept[key] = child
        return kept or _NOTHING
    if state.segments and isinstance(value, list | tuple):
        items = []
        for child in value:
            if (child := _filter(child, state, keep)) is not _NOTHING:
                items.append(child)
        return items or _NOTHING
    return _NOTHING if keep else value


def _opened(value: Any) -> Any:
    if starts_with(value, b"{"):
        return members(value)
    return elements(value) if starts_with(value, b"[") else value
