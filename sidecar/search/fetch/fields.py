"""The fields that topics are read from."""

from dataclasses import dataclass, field

from sidecar.search.wire.jsontext import Json

ORIGIN_FIELD = "loaded_from"  # in which `shoc index` notes the file that a document came from

# Paths that are plain objects in some indices, each with the indices in which it is nested.
PartlyNested = tuple[tuple[str, tuple[str, ...]], ...]


@dataclass(frozen=True)
class Fields:
    title: tuple[str, ...] = ()
    highlight: tuple[str, ...] = ()
    language_field: str | None = None
    vector_field: str | None = None
    url_fields: tuple[str, ...] = ()
    date_fields: tuple[str, ...] = ()
    # Those of `highlight` that the highlighter cannot shorten for us: it refuses unmapped fields, and
    # gives only the first value of a list.
    from_source: frozenset[str] = frozenset()
    has_markup: bool = False  # which can fill many times an opening before the first word
    # The fields in which a query finds the words that are read, each with its innermost nested path.
    searchable: tuple[tuple[str, str | None], ...] = ()
    unsearchable: tuple[str, ...] = ()  # those that are read, but whose words no query can find
    partly_nested: PartlyNested = ()
    exact: frozenset[str] = frozenset()  # every field of the indices that is not text, such as a keyword
    in_one_index: bool = False
    # The names that no mapping has, each with the warning to give if no hit has it either.
    unknown: dict[str, str] = field(default_factory=dict)

    @property
    def shortened(self) -> list[str]:
        """Those asked of the highlighter. An unknown one may be a derived field, which no `_source` has."""
        return [name for name in self.highlight if name not in self.from_source or name in self.unknown]


def at_path(path: str | None, query: Json, partly_nested: PartlyNested) -> Json:
    """`query`, for fields under this nested path. A `nested` query fails where its path is a plain object."""
    if path is None:
        return query
    nested = {"nested": {"path": path, "query": query, "score_mode": "max", "ignore_unmapped": True}}
    if indices := dict(partly_nested).get(path):
        return {
            "bool": {"should": [query, {"bool": {"filter": {"terms": {"_index": indices}}, "must": nested}}]}
        }
    return nested
