"""The fields that topics are read from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fields:
    title: tuple[str, ...] = ()
    highlight: tuple[str, ...] = ()
    language_field: str | None = None
    vector_field: str | None = None
    # Those of `highlight` that the highlighter cannot shorten for us: it refuses unmapped fields, and
    # gives only the first value of a list.
    from_source: frozenset[str] = frozenset()
    # Those of `title` and `highlight` that a query can match, each with its innermost nested path.
    searchable: tuple[tuple[str, str | None], ...] = ()
    exact: frozenset[str] = frozenset()  # every field of the indices that is not text, such as a keyword
    warnings: tuple[str, ...] = ()
