"""A request in the Carrot2 plugin's protocol, translated to a search and the engine's options."""

import re
import reprlib
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import field

from sidecar.clustering.options import MAX_TOPICS
from sidecar.errors import InvalidInput
from sidecar.search.config import SearchConfig
from sidecar.search.options import SearchOptions
from sidecar.search.request.scanning import hold_parsed
from sidecar.search.request.splitting import page_target
from sidecar.search.wire.bodies import check_rewritable, headers_for_backend, plain_body
from sidecar.search.wire.jsontext import Json, check_depth, decode_request, encode, whole_number, with_floats
from sidecar.search.wire.messages import Request
from sidecar.search.wire.target import Target
from sidecar.text.languages.codes import language_code

ALGORITHMS = ("Lingo", "STC", "Bisecting K-Means")
LANGUAGE_KEY = "language"  # where a document carries its own

_OTHER_ALGORITHM_NAMES = ("Lingo3G", "lingo", "lingo3g", "stc", "kmeans")
_MAPPED = ("title", "content", "language")
_URL_KEYS = ("query_hint", "algorithm", "language", "max_hits")
_URL_FLAGS = ("create_ungrouped", "include_hits")
# Carrot2's globs count words, not letters.
_WORD = r"(?:\S+(?: |$))"
_WILDCARDS = {"*": f"{_WORD}*", "*?": f"{_WORD}*", "+": f"{_WORD}+", "+?": f"{_WORD}+", "?": _WORD}


class FieldMapping(msgspec.Struct):
    title: list[str] = field(default_factory=list)
    content: list[str] = field(default_factory=list)
    language: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        for spec in (*self.title, *self.content, *self.language):
            if not spec.startswith(("_source.", "fields.", "highlight.")):
                raise ValueError(f"{reprlib.repr(spec)} must start with _source., fields. or highlight.")


class _Dictionary(msgspec.Struct):
    exact: list[str] = field(default_factory=list)
    glob: list[str] = field(default_factory=list)
    regexp: list[str] = field(default_factory=list)


class _Dictionaries(msgspec.Struct, rename="camel"):
    word_filters: list[_Dictionary] = field(default_factory=list)
    label_filters: list[_Dictionary] = field(default_factory=list)


class _Attributes(msgspec.Struct, rename="camel"):
    desired_cluster_count: int | None = None
    dictionaries: _Dictionaries = field(default_factory=_Dictionaries)


class _Written(msgspec.Struct):
    query_hint: str
    field_mapping: FieldMapping
    algorithm: str | None = None
    attributes: _Attributes | None = None
    language: str | None = None
    max_hits: int | str | None = None
    include_hits: bool = True
    create_ungrouped: bool = False


_KNOWN_ATTRIBUTES = {"desiredClusterCount", "dictionaries", "queryHint"}
# The plugin passes over unknown keys, but a caller who writes an option of the aggregation expects an effect.
_FOREIGN_OPTIONS = {*SearchOptions.__struct_fields__} - {*_Written.__struct_fields__}


@dataclass(frozen=True)
class ClusteringRequest:
    search: Request
    mapping: FieldMapping
    options: SearchOptions
    max_hits: int | None
    create_ungrouped: bool
    ignored: list[str]  # attributes that have no counterpart here


def parse(request: Request, config: SearchConfig) -> ClusteringRequest:
    check_rewritable(request)
    target = request.url.at("_search")
    if (request.method == "POST") != bool(request.body):
        raise InvalidInput("[_search_with_clusters] takes either a POST with a body or a GET without one.")
    if request.body:
        hold_parsed(text := plain_body(request, config.limits.body_size), config.limits)
        values = decode_request(text)
        check_depth(values, config.limits.json_depth)
    else:
        values = _from_url(target)
        target = target.without({*_URL_KEYS, *_URL_FLAGS, *(f"field_mapping_{name}" for name in _MAPPED)})
    body = encode(values.pop("search_request", None) or {})
    if isinstance(mapping := values.get("field_mapping"), dict):
        values["field_mapping"] = _in_lower_case(mapping)
    try:
        written = msgspec.convert(with_floats(values), _Written, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"Validation Failed: {error}.") from None
    if not any(msgspec.structs.astuple(written.field_mapping)):
        raise InvalidInput(
            "Validation Failed: map at least one field to title or content in [field_mapping]."
        )
    if written.algorithm not in (None, *ALGORITHMS, *_OTHER_ALGORITHM_NAMES):
        raise InvalidInput(f"No such algorithm: {str(written.algorithm)[:100]}")
    attributes = (values.get("attributes") or {}).keys()
    ignored = sorted((attributes - _KNOWN_ATTRIBUTES) | (values.keys() & _FOREIGN_OPTIONS))
    return ClusteringRequest(
        search=Request("POST", str(page_target(target)), headers_for_backend(request), body),
        mapping=written.field_mapping,
        options=_options(written, config.defaults, ignored),
        max_hits=_max_hits(written),
        create_ungrouped=written.create_ungrouped,
        ignored=ignored,
    )


def _from_url(target: Target) -> Json:
    values: dict[str, Any] = {key: target.get(key) for key in _URL_KEYS if target.get(key) is not None}
    values |= {key: target.flag(key) for key in _URL_FLAGS if target.get(key) is not None}
    if target.get("q") is not None:
        values.setdefault("query_hint", target.get("q"))
    specs = {name: (target.get(f"field_mapping_{name}") or "").split(",") for name in _MAPPED}
    return values | {
        "field_mapping": {name: list(filter(None, map(str.strip, specs[name]))) for name in specs}
    }


def _in_lower_case(mapping: Json) -> Json:
    """The plugin takes `TITLE` for `title`, and both together."""
    folded: Json = {}
    for name, specs in mapping.items():
        earlier = folded.get(name.lower())
        folded[name.lower()] = (
            earlier + specs if isinstance(earlier, list) and isinstance(specs, list) else specs
        )
    return folded


def _max_hits(written: _Written) -> int | None:
    text = "" if written.max_hits is None else str(written.max_hits).strip()
    if text and whole_number(text) is None:
        raise InvalidInput(f"[max_hits] cannot be {reprlib.repr(text)}. Use a whole number, or leave it out.")
    return whole_number(text) if written.include_hits else 0


def _options(written: _Written, defaults: SearchOptions, ignored: list[str]) -> SearchOptions:
    """The plugin adds a request's dictionaries to the installed ones, and so does this."""
    language = "pt" if written.language == "Brazilian" else written.language
    attributes = written.attributes or _Attributes()
    count, dictionaries = attributes.desired_cluster_count, attributes.dictionaries
    options = defaults.overridden(
        {
            "query_hint": written.query_hint,
            "language": language_code(language) or language,
            "size": None if count is None else min(count, MAX_TOPICS),
            "stop_words": [*defaults.stop_words, *_entries(dictionaries.word_filters, ignored)],
            "exclude_labels": [*defaults.exclude_labels, *_entries(dictionaries.label_filters, ignored)],
        }
    )
    language_field = LANGUAGE_KEY if written.field_mapping.language else None
    return msgspec.structs.replace(options, language_field=language_field, vector_field=None)


def _entries(dictionaries: list[_Dictionary], ignored: list[str]) -> list[str]:
    entries = []
    for dictionary in dictionaries:
        entries += [_exact(text) for text in dictionary.exact]
        entries += [f"/{expression}/" for expression in dictionary.regexp]
        entries += [_glob(glob) for glob in dictionary.glob if "{" not in glob]
        if any("{" in glob for glob in dictionary.glob):
            ignored.append("globs with {token types}")
    return entries


def _exact(text: str) -> str:
    return f"/{re.escape(text)}/" if re.search(r"[*?]|^/", text) else text


def _glob(glob: str) -> str:
    tokens = re.findall(r""""[^"]*"|'[^']*'|\S+""", glob)
    words = [token.strip("\"'").replace("\\", "") for token in tokens]
    if _WILDCARDS.keys().isdisjoint(tokens):
        return _exact(" ".join(words))
    parts = (
        _WILDCARDS.get(token) or f"{re.escape(word)}(?: |$)"
        for token, word in zip(tokens, words, strict=True)
    )
    return f"/{''.join(parts)}/"
