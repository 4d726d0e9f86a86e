"""The options of the `shoc` aggregation: the engine's, and those that say what to read."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from sidecar.clustering.options import (
    MAX_QUERY_LENGTH,
    MAX_SAMPLE_SIZE,
    ClusterOptions,
    FieldName,
    parse_options,
)
from sidecar.errors import InvalidInput

DEFAULT_WINDOW_SIZE = 300
MAX_WINDOW_SIZE = 10_000
MAX_FIELDS = 32

FieldNames = FieldName | Annotated[tuple[FieldName, ...], Meta(max_length=MAX_FIELDS)]


class SearchOptions(ClusterOptions, frozen=True, kw_only=True, forbid_unknown_fields=True):
    title: Annotated[
        FieldNames | None,
        Meta(description="The fields of the title, which are read whole. By default they are discovered."),
    ] = None
    highlight: Annotated[
        FieldNames | None,
        Meta(description="The fields of the text, which are read in part. By default they are discovered."),
    ] = None
    window_size: Annotated[
        Annotated[int, Meta(ge=1, le=MAX_WINDOW_SIZE)] | None,
        Meta(description="How many top hits are read. By default 300, or `sample_size` if that is larger."),
    ] = None
    scope: Annotated[
        Literal["auto", "top", "all"],
        Meta(
            description="Whether topics describe the `top` hits or `all` matches. "
            "`auto` means `all` for a query that only filters."
        ),
    ] = "auto"
    seed: Annotated[
        Annotated[int, Meta(ge=0, le=2**31 - 1)],
        Meta(description="Under the scope `all`, another number draws another sample."),
    ] = 0
    background_filter: Annotated[
        dict[str, Any] | Annotated[str, Meta(min_length=1, max_length=MAX_QUERY_LENGTH)] | None,
        Meta(description="A query or query string for documents to compare the matches with. Adds `lift`."),
    ] = None
    order: Annotated[
        Literal["lift"] | None,
        Meta(description="`lift` puts first the topics that are most frequent compared with the background."),
    ] = None
    rules: Annotated[
        bool, Meta(description="Give each topic's weighted words, in the form that a saved topic set takes.")
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in field_names(self.title):
            if "*" in name:
                raise InvalidInput(f"Option [title] cannot be {name!r}. Name each field, without wildcards.")

    @property
    def hits_to_read(self) -> int:
        return self.window_size or max(DEFAULT_WINDOW_SIZE, self.sample_size)

    @property
    def matches_to_sample(self) -> int:
        """Under the scope `all`. A small sample is enough for a page of hits, but not for a collection."""
        chosen = self.sample_size != ClusterOptions().sample_size
        return min(self.sample_size if chosen else MAX_SAMPLE_SIZE, self.window_size or MAX_SAMPLE_SIZE)

    @property
    def needs_rules(self) -> bool:
        """Whether topics must be queries on the text, even where a list of ids would select their matches."""
        return self.rules or self.background_filter is not None

    def as_defaults_for(self, values: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
        """A caller's unchecked `values`. Each of `names` that is missing or null there is taken from here."""
        given = {name: value for name, value in values.items() if value is not None}
        return {name: getattr(self, name) for name in names} | given

    def overridden(self, values: Mapping[str, Any]) -> "SearchOptions":
        """These options, changed by a caller's unchecked `values`."""
        given = parse_options(SearchOptions, values)
        changes = {name: getattr(given, name) for name, value in values.items() if value is not None}
        if "sample_size" in changes:  # the window grows to hold the sample
            changes.setdefault("window_size", max(self.window_size or DEFAULT_WINDOW_SIZE, given.sample_size))
        options = msgspec.structs.replace(self, **changes) if changes else self
        if options.order and options.background_filter is None:
            raise InvalidInput("Option [order] cannot be 'lift' without [background_filter]. Add that query.")
        if options.scope == "top" and options.needs_rules:
            name = "rules" if options.rules else "background_filter"
            raise InvalidInput(f"Option [{name}] needs every match. Set [scope] to 'all', or leave it out.")
        return options


def field_names(option: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return (option,) if isinstance(option, str) else option or ()
