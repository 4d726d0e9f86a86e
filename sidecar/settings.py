"""The server's settings, declared once. Flags, variables, TOML keys and their reference derive from here."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from sidecar.clustering.options import describe_options, parse_options
from sidecar.errors import InvalidInput
from sidecar.search.config import MEGABYTE, SearchConfig
from sidecar.search.metasearch.sources import Source, SourceName
from sidecar.search.options import SearchOptions
from sidecar.text.languages.codes import language_code

Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Count = Annotated[int, Meta(ge=1, le=100)]

_SEARCH = SearchConfig()
_MEMORY_MB = 128
_MEMORY_PER_BODY = 12


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    backend: Annotated[
        tuple[str, ...],
        Meta(description="The URL of the cluster, or the URLs of several of its nodes. It is required."),
    ] = ()
    host: Annotated[Annotated[str, Meta(min_length=1)], Meta(description="The address to listen on.")] = (
        "127.0.0.1"
    )
    port: Annotated[
        Annotated[int, Meta(ge=0, le=65_535)], Meta(description="The port to listen on; 0 picks a free one.")
    ] = 9201
    workers: Annotated[
        Count | None,
        Meta(description="The number of worker processes. When unset, one for each core, up to 4."),
    ] = None
    publish_address: Annotated[
        Annotated[str, Meta(pattern=r"^[\w.:\[\]-]+:\d+$")] | None,
        Meta(
            description="The `host:port` to give clients that ask for the cluster's nodes. When unset, they"
            " get the address at which they reached the sidecar."
        ),
    ] = None

    tls_cert: Annotated[
        str | None,
        Meta(description="A PEM file with the sidecar's certificate chain. Set it to serve HTTPS."),
    ] = None
    tls_key: Annotated[
        str | None, Meta(description="The private key for `tls_cert`, unless that file holds it too.")
    ] = None
    tls_client_ca_bundle: Annotated[
        str | None, Meta(description="Admit only clients with a certificate from an authority in this file.")
    ] = None
    backend_ca_bundle: Annotated[
        str | None,
        Meta(
            description="A PEM file of the authorities that sign the backend's certificate. When unset, the"
            " system's authorities are trusted."
        ),
    ] = None
    backend_verify: Annotated[
        Literal["full", "certificate", "none"],
        Meta(
            description="How to check the backend's certificate: `full`, `certificate` to accept any host "
            "name, or `none`."
        ),
    ] = "full"
    backend_cert: Annotated[
        str | None, Meta(description="A PEM client certificate to show to the backend.")
    ] = None
    backend_key: Annotated[
        str | None, Meta(description="The private key for `backend_cert`, unless that file holds it too.")
    ] = None

    connect_timeout: Annotated[Seconds, Meta(description="Seconds to wait for a connection to a node.")] = 5
    stall_timeout: Annotated[
        Seconds,
        Meta(
            description="Seconds of silence after which the sidecar gives up on a node that also ignores a "
            "probe, or on a client whose search it holds in memory."
        ),
    ] = 30
    search_timeout: Annotated[
        Seconds | None,
        Meta(
            description="Seconds to wait for a search on a node that is otherwise answering. When unset, "
            "there is no limit."
        ),
    ] = None
    drain_timeout: Annotated[
        Annotated[int, Meta(ge=1, le=86_400)],
        Meta(description="Seconds that requests in flight get to finish after SIGTERM."),
    ] = 30

    time_budget: Annotated[
        Seconds,
        Meta(
            description="Seconds that topics may add to a search. After that, the search gets its hits "
            "without topics."
        ),
    ] = _SEARCH.time_budget
    max_in_flight: Annotated[
        Count,
        Meta(
            description="How many requests one worker finds topics for at once. Further searches get their "
            "hits without topics."
        ),
    ] = _SEARCH.max_in_flight
    max_body_mb: Annotated[
        Count,
        Meta(
            description="The largest body of a request for topics, in megabytes, both as sent and "
            "decompressed."
        ),
    ] = _SEARCH.limits.body_size // MEGABYTE
    max_memory_mb: Annotated[
        Annotated[int, Meta(ge=1, le=100_000)] | None,
        Meta(
            description="Megabytes that one worker may hold of request bodies and of the backend's answers. "
            f"When unset, {_MEMORY_MB}, or {_MEMORY_PER_BODY} times `max_body_mb` if that is more."
        ),
    ] = None
    defaults: Annotated[
        dict[str, Any], Meta(description="This server's defaults for any option of the aggregation.")
    ] = {}
    word_vectors: Annotated[
        str | None,
        Meta(description="A static embedding model to use for `semantic`: a hub name or a folder."),
    ] = None
    word_vector_languages: Annotated[
        tuple[str, ...], Meta(description="The ISO 639-1 codes of the languages that this model serves.")
    ] = ()
    topic_sets: Annotated[
        str | None, Meta(description="A folder of saved topic sets to serve, or the file of one.")
    ] = None
    sources: Annotated[
        dict[SourceName, Source], Meta(description="The sources of meta-search, each under its name.")
    ] = {}

    log_level: Annotated[
        Literal["debug", "info", "warning", "error"],
        Meta(
            description="What to log: `error`, `warning`, `info` to add requests for topics, or `debug` to "
            "add all requests."
        ),
    ] = "info"

    def __post_init__(self) -> None:
        if not self.backend:
            raise InvalidInput(
                "Name the cluster: --backend URL, SHOC_BACKEND, or `backend` in the config file."
            )
        for url in self.backend:
            _check_backend(url)
        for name, needed in _NEEDS:
            if getattr(self, name) and not getattr(self, needed):
                raise InvalidInput(f"Setting [{name}] needs [{needed}] as well.")
        for code in self.word_vector_languages:
            if language_code(code) != code:
                raise InvalidInput(
                    f"Setting [word_vector_languages] cannot hold {code!r}. Use ISO 639-1 codes."
                )
        try:
            self.default_options()
        except InvalidInput as error:
            raise InvalidInput(f"Setting [defaults]: {error}") from None

    def memory_bytes(self) -> int:
        return MEGABYTE * (self.max_memory_mb or max(_MEMORY_MB, _MEMORY_PER_BODY * self.max_body_mb))

    def default_options(self) -> SearchOptions:
        return parse_options(SearchOptions, self.defaults)


SETTINGS = describe_options(Settings)

_NEEDS = [
    ("tls_key", "tls_cert"),
    ("tls_client_ca_bundle", "tls_cert"),
    ("backend_key", "backend_cert"),
    ("word_vectors", "word_vector_languages"),
    ("word_vector_languages", "word_vectors"),
]


def load_settings(file: Path | None, environment: Mapping[str, str], flags: Mapping[str, Any]) -> Settings:
    """Flags override the environment, which overrides the file."""
    values = _from_file(file) if file else {}
    values |= _from_environment(environment)
    values |= {name: value for name, value in flags.items() if value not in (None, ())}
    return Settings(**{name: _checked(name, value) for name, value in values.items()})


def is_list(name: str) -> bool:
    return _container(name) is tuple


def _container(name: str) -> Any:
    return get_origin(get_args(SETTINGS[name].type)[0])


def _from_file(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InvalidInput(f"{file} is not TOML in UTF-8: {error}") from None
    for name in values:
        if name not in SETTINGS:
            close = difflib.get_close_matches(name, SETTINGS, n=1)
            remedy = f"Did you mean [{close[0]}]?" if close else "See `shoc serve --help`."
            raise InvalidInput(f"Unknown setting [{name}] in {file}. {remedy}")
    return values


def _from_environment(environment: Mapping[str, str]) -> dict[str, str]:
    names = {f"SHOC_{name.upper()}": name for name in SETTINGS}
    values = {}
    for variable, value in environment.items():
        # Kubernetes sets SHOC_PORT=tcp://... beside any Service named shoc.
        if not variable.startswith("SHOC_") or not value or value.startswith("tcp://"):
            continue
        if variable in names:
            values[names[variable]] = value
        # The other commands have variables too, so only a near miss is taken for a mistake.
        elif close := difflib.get_close_matches(variable[5:].lower(), SETTINGS, n=1, cutoff=0.85):
            raise InvalidInput(f"Unknown variable {variable}. Did you mean SHOC_{close[0].upper()}?")
    return values


def _checked(name: str, value: Any) -> Any:
    setting = SETTINGS[name]
    try:
        if _container(name) is dict:
            table = msgspec.json.decode(value) if isinstance(value, str) else value
            return msgspec.convert(table, setting.type, strict=False)
    except msgspec.DecodeError as error:
        # The value is not shown: a source holds a password.
        raise InvalidInput(f"Setting [{name}] needs a TOML table or a JSON object: {error}") from None
    try:
        if is_list(name):
            items = msgspec.convert([value] if isinstance(value, str) else value, list[str])
            return tuple(part for item in items for part in item.replace(",", " ").split())
        return msgspec.convert(value, setting.type, strict=False)
    except msgspec.ValidationError:
        allowed = "host:port" if name == "publish_address" else setting.allowed
        raise InvalidInput(f"Setting [{name}] cannot be {value!r}. Use {allowed}.") from None


def _check_backend(url: str) -> None:
    if "@" in url:
        raise InvalidInput("Setting [backend] cannot hold credentials: each caller's own are passed on.")
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.query
        parts.netloc.encode("idna")
    except ValueError:
        valid = False
    if not valid:
        raise InvalidInput(f"Setting [backend] cannot be {url!r}. Use a URL such as http://localhost:9200.")
