"""The options of the `shoc` aggregation: the engine's, and those that say what to read."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from sidecar.clustering.options import ClusterOptions, FieldName, parse_options
from sidecar.errors import InvalidInput

DEFAULT_WINDOW_SIZE = 300
MAX_WINDOW_SIZE = 10_000
MAX_FIELDS = 32

FieldNames = FieldName | Annotated[tuple[FieldName, ...], Meta(max_length=MAX_FIELDS)]


class SearchOptions(ClusterOptions, frozen=True, kw_only=True, forbid_unknown_fields=True):
    title: Annotated[
        FieldNames | None,
        Meta(
            description="Fields read whole. Dotted paths go through objects and arrays. Discovered if unset."
        ),
    ] = None
    highlight: Annotated[
        FieldNames | None,
        Meta(
            description="Fields read as snippets around the query, or as their opening. Discovered if unset."
        ),
    ] = None
    window_size: Annotated[
        Annotated[int, Meta(ge=1, le=MAX_WINDOW_SIZE)] | None,
        Meta(description="Hits read in all. When unset, 300, or `sample_size` if that is larger."),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in field_names(self.title):
            if "*" in name:
                raise InvalidInput(f"Option [title] cannot be {name!r}. Name each field, without wildcards.")

    @property
    def hits_to_read(self) -> int:
        return self.window_size or max(DEFAULT_WINDOW_SIZE, self.sample_size)

    def beneath(self, values: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
        """A caller's unchecked `values`, with these options for the `names` that are missing or null."""
        given = {name: value for name, value in values.items() if value is not None}
        return {name: getattr(self, name) for name in names} | given

    def overridden(self, values: Mapping[str, Any]) -> "SearchOptions":
        """These options, changed by a caller's unchecked `values`."""
        given = parse_options(SearchOptions, values)
        changes = {name: getattr(given, name) for name, value in values.items() if value is not None}
        if self.window_size and "sample_size" in changes:
            changes.setdefault("window_size", max(self.window_size, given.sample_size))
        return msgspec.structs.replace(self, **changes) if changes else self


def field_names(option: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return (option,) if isinstance(option, str) else option or ()
