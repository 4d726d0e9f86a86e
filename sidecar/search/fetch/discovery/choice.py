"""Choosing each index's fields: those that its mapping names or the search highlights, or its prose."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

from sidecar.search.fetch.discovery.capabilities import Capabilities, Declared
from sidecar.search.fetch.discovery.samples import Sample
from sidecar.search.fetch.discovery.text_fields import Profile, prose_fields, title_fields
from sidecar.search.fetch.fields import Fields
from sidecar.search.options import MAX_FIELDS, SearchOptions, field_names
from sidecar.search.wire.dotted_paths import fits
from sidecar.search.wire.jsontext import Json

ROLES = ("title", "highlight", "language_field", "vector_field")

_DATES = ("date", "published", "modified", "updated", "created", "@timestamp", "timestamp")


@dataclass(frozen=True)
class Evidence:
    capabilities: Capabilities
    declarations: dict[str, Declared]  # by index
    samples: list[Sample]

    @property
    def profiles(self) -> list[Profile]:
        return [one for sample in self.samples for one in sample.profiles]

    def declared(self, role: str) -> tuple[str, ...]:
        return _distinct(declared.get(role, ()) for declared in self.declarations.values())

    def undeclared(self, role: str) -> list[Sample]:
        """The samples of indices that name no field for this role."""
        return [
            sample
            for sample in self.samples
            if any(role not in self.declarations.get(index, ()) for index in sample.indices)
        ]


def choose_fields(
    body: Json, options: SearchOptions, evidence: Evidence, url_field: str | None = None
) -> Fields:
    """Indices behind one alias may differ, so each adds its own fields."""
    capabilities = evidence.capabilities
    title = _titles(evidence) if options.title is None else field_names(options.title)
    title = _distinct([map(capabilities.source_path, title)])
    named = _texts(body, title, evidence) if options.highlight is None else field_names(options.highlight)
    highlight = _distinct(_expanded(name, capabilities) for name in named)
    language, vector = (
        getattr(options, role) or next(iter(evidence.declared(role)), None) for role in ROLES[2:]
    )
    language = language and capabilities.source_path(language)
    by_role = dict(zip(ROLES, (title, highlight, field_names(language), field_names(vector)), strict=True))
    by_role["url_field"] = field_names(url_field and capabilities.source_path(url_field))
    searched = {name: capabilities.searched_as(name) for name in (*title, *highlight)}
    return Fields(
        title,
        highlight,
        language,
        vector,
        url_fields=by_role["url_field"] or _links(evidence),
        date_fields=tuple(name for name in _DATES if "date" in capabilities.types(name)),
        from_source=frozenset(name for name in highlight if _needs_source(name, evidence)),
        has_markup=any(name in one.with_markup for one in evidence.profiles for name in highlight),
        searchable=tuple((name, capabilities.nested_path(name)) for name in searched.values() if name),
        unsearchable=tuple(name for name in searched if not searched[name]),
        partly_nested=capabilities.partly_nested,
        exact=capabilities.exact,
        in_one_index=len(capabilities.indices) == 1,
        unknown={
            name: _no_such_field(role, name, capabilities)
            for role, names in by_role.items()
            for name in names
            if capabilities.indices and not capabilities.knows(name)
        },
    )


def _titles(evidence: Evidence) -> tuple[str, ...]:
    guessed = _distinct(title_fields(sample.profiles) for sample in evidence.undeclared("title"))
    ignored = evidence.capabilities.marked("ignore")
    return _distinct([evidence.declared("title"), (name for name in guessed if name not in ignored)])


def _links(evidence: Evidence) -> tuple[str, ...]:
    guessed = (one.link for sample in evidence.undeclared("url") for one in sample.profiles if one.link)
    return _distinct([evidence.declared("url"), guessed, ["url"]])


def _texts(body: Json, title: tuple[str, ...], evidence: Evidence) -> tuple[str, ...]:
    capabilities, highlighted = evidence.capabilities, _highlighted(body, title)
    passed_over = {*title, *capabilities.marked("ignore")}
    chosen = [evidence.declared("highlight")]
    for sample in evidence.undeclared("highlight"):
        own = tuple(
            name
            for name in highlighted
            if not capabilities.indices or any(capabilities.in_index(name, index) for index in sample.indices)
        )
        chosen.append(own or prose_fields(sample.profiles, passed_over))
    return _distinct(chosen)


def _highlighted(body: Json, title: tuple[str, ...]) -> tuple[str, ...]:
    """The fields that the search itself highlights, but for titles, and for patterns such as `*`."""
    match body:
        case {"highlight": {"fields": dict(fields)}}:
            names = list(fields)
        case {"highlight": {"fields": list(entries)}}:
            names = [name for entry in entries if isinstance(entry, dict) for name in entry]
        case _:
            return ()
    # `body.english` is another analysis of `body`, and would give the same text twice.
    read = {*title, *names}
    kept = (n for n in names if "*" not in n and n not in title and n.rpartition(".")[0] not in read)
    return _distinct([kept])


def _expanded(name: str, capabilities: Capabilities) -> list[str]:
    if "*" not in name:
        return [capabilities.source_path(name)]
    parts = name.split("*")
    return [field for field in capabilities.text_fields if fits(field, parts)] or [name]


def _needs_source(name: str, evidence: Evidence) -> bool:
    capabilities = evidence.capabilities
    if "*" in name:
        return False
    if capabilities.indices and (capabilities.nested_path(name) or not capabilities.is_only_text(name)):
        return True
    return any(name in one.lists for one in evidence.profiles)


def _no_such_field(role: str, name: str, capabilities: Capabilities) -> str:
    similar = (field for field in capabilities.fields if abs(len(field) - len(name)) <= 3)
    close = difflib.get_close_matches(name[:100], list(similar)[:500], n=1)
    remedy = f" Did you mean [{close[0]}]?" if close else ""
    return f"[{role}] names the field [{name[:100]}], which is in no mapping and in no hit.{remedy}"


def _distinct(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group))[:MAX_FIELDS]
