"""The fields of some indices, from `_field_caps`, which every reader of an index may ask for."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import msgspec

from sidecar.search.fetch.fields import PartlyNested
from sidecar.search.wire.jsontext import decode_for_reading

_TEXT_TYPES = {"text", "match_only_text", "annotated_text", "search_as_you_type", "semantic_text", "semantic"}
_OBJECT_TYPES = {"object", "nested"}
_BULKY_TYPES = {"binary", "knn_vector", "dense_vector", "sparse_vector", "rank_features"}
_MOST_GROUPS = 8

Declared = dict[str, tuple[str, ...]]  # the fields that one index names for each role


class _Capability(msgspec.Struct, gc=False):
    indices: frozenset[str] | None = None  # None if all have it
    searchable: bool = True
    non_searchable_indices: tuple[str, ...] | None = None
    meta: dict[str, list[str]] = {}


class _Answer(msgspec.Struct):
    fields: dict[str, dict[str, _Capability]]
    indices: tuple[str, ...] = ()


_ANSWER = msgspec.json.Decoder(_Answer)


@dataclass(frozen=True)
class Group:
    """Indices with the same text fields, such as those of one template."""

    indices: tuple[str, ...]
    text_fields: tuple[str, ...]


@dataclass(frozen=True)
class Capabilities:
    indices: tuple[str, ...] = ()
    fields: dict[str, dict[str, _Capability]] = field(default_factory=dict)  # by name, and then by type
    digest: bytes = b""

    @staticmethod
    def parse(answer: bytes) -> "Capabilities":
        read = decode_for_reading(answer, _ANSWER)
        fields = {
            name: mapped
            for name, types in sorted(read.fields.items())
            if (mapped := {kind: where for kind, where in types.items() if kind != "unmapped"})
        }
        shape = repr([sorted(read.indices), [(name, sorted(types)) for name, types in fields.items()]])
        return Capabilities(tuple(sorted(read.indices)), fields, hashlib.blake2b(shape.encode()).digest())

    def types(self, name: str) -> set[str]:
        return set(self.fields.get(name, ()))

    def is_text(self, name: str) -> bool:
        """In some index."""
        return not _TEXT_TYPES.isdisjoint(self.fields.get(name, ()))

    def is_only_text(self, name: str) -> bool:
        """In every index that has it."""
        return name in self.fields and self.types(name) <= _TEXT_TYPES

    def knows(self, name: str) -> bool:
        """The keys of a `flat_object` are not listed, and pass for known."""
        return name in self.fields or any(
            self.types(path) & {"flat_object", "flattened"} for path in _above(name)
        )

    def source_path(self, name: str) -> str:
        """A multi-field such as `body.english` has its text under `body`."""
        parent = name.rpartition(".")[0]
        is_multi_field = (
            name in self.fields and parent in self.fields and not self.types(parent) & _OBJECT_TYPES
        )
        return parent if is_multi_field else name

    def searched_as(self, name: str) -> str | None:
        """The field that finds this one's words: itself, or for a keyword a multi-field of type text."""
        if self._finds_words(name) or not self.indices:
            return name
        multi_fields = (other for other in self.fields if self.source_path(other) == name)
        return next(filter(self._finds_words, multi_fields), None)

    def _finds_words(self, name: str) -> bool:
        """`searchable` is false if it is so in any one index, and the backend then lists those."""
        return any(
            kind in _TEXT_TYPES and (capability.searchable or capability.non_searchable_indices)
            for kind, capability in self.fields.get(name, {}).items()
        )

    def nested_path(self, name: str) -> str | None:
        return next((path for path in _above(name) if "nested" in self.types(path)), None)

    def in_index(self, name: str, index: str) -> bool:
        return any(c.indices is None or index in c.indices for c in self.fields.get(name, {}).values())

    def marked(self, role: str) -> tuple[str, ...]:
        """The fields whose own mapping says `"meta": {"shoc": role}`."""
        return self.marks.get(role, ())

    @cached_property
    def marks(self) -> Declared:
        """Over all the indices."""
        marks: Declared = {}
        for name, types in self.fields.items():
            for role in {role for capability in types.values() for role in capability.meta.get("shoc", ())}:
                marks[role] = (*marks.get(role, ()), name)
        return marks

    @cached_property
    def marks_by_index(self) -> dict[str, Declared]:
        return {
            index: {
                role: own
                for role, names in self.marks.items()
                if (own := tuple(name for name in names if self.in_index(name, index)))
            }
            for index in self.indices
        }

    @cached_property
    def text_fields(self) -> tuple[str, ...]:
        return tuple(name for name in self.fields if self.is_text(name) and self.source_path(name) == name)

    @cached_property
    def exact(self) -> frozenset[str]:
        return frozenset(name for name in self.fields if not self.is_text(name))

    @cached_property
    def partly_nested(self) -> PartlyNested:
        return tuple(
            (name, tuple(sorted(types["nested"].indices or ())))
            for name, types in self.fields.items()
            if "nested" in types and len(types) > 1
        )

    @cached_property
    def bulky(self) -> list[str]:
        return [name for name in self.fields if self.types(name) <= _BULKY_TYPES]

    @cached_property
    def groups(self) -> list[Group]:
        """Past a few groups, the last takes all the remaining indices."""
        everywhere, own = [], defaultdict(list)
        for name in self.text_fields:
            places = [capability.indices for capability in self.fields[name].values()]
            if None in places:
                everywhere.append(name)
                continue
            for index in chain.from_iterable(filter(None, places)):
                own[index].append(name)
        alike = defaultdict(list)
        for index in self.indices:
            alike[tuple(own[index])].append(index)
        groups = [Group(tuple(indices), (*everywhere, *names)) for names, indices in alike.items()]
        if len(groups) <= _MOST_GROUPS:
            return groups
        rest = groups[_MOST_GROUPS - 1 :]
        names = dict.fromkeys(name for group in rest for name in group.text_fields)
        last = Group(tuple(index for group in rest for index in group.indices), tuple(names))
        return [*groups[: _MOST_GROUPS - 1], last]


def _above(name: str) -> list[str]:
    """The objects that hold a field, innermost first."""
    return [name[:end] for end in range(len(name) - 1, 0, -1) if name[end] == "."]
