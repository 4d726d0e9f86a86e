"""A meta-search source, as the operator declares it in the settings."""

import base64
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from sidecar.clustering.options import FieldName
from sidecar.errors import InvalidInput
from sidecar.search.options import MAX_WINDOW_SIZE, FieldNames, SearchOptions
from sidecar.search.wire.messages import Headers

SourceName = Annotated[str, Meta(pattern=r"^[\w.-]{1,100}$")]
Token = Annotated[str, Meta(pattern=r"^[!-~]+$")]
IndexName = Annotated[str, Meta(min_length=1)]


class Source(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    index: Annotated[IndexName, Meta(description="An index, alias or pattern, or several with commas.")]
    title: Annotated[
        FieldNames | None,
        Meta(description="The field or fields read whole. Discovered when unset."),
    ] = None
    highlight: Annotated[
        FieldNames | None,
        Meta(description="The field or fields of text. Discovered when unset."),
    ] = None
    url_field: Annotated[
        FieldName | None,
        Meta(description="The field with each hit's address, which shows duplicates. Discovered when unset."),
    ] = None
    language_field: Annotated[FieldName | None, Meta(description="A field with each hit's language.")] = None
    page_size: Annotated[
        Annotated[int, Meta(ge=10, le=MAX_WINDOW_SIZE)], Meta(description="Hits in each parallel request.")
    ] = 100
    timeout: Annotated[
        Annotated[float, Meta(gt=0, le=60)], Meta(description="Seconds after which the source is left out.")
    ] = 3.0
    backend: Annotated[
        str | None, Meta(description="The URL of another cluster. The main backend when unset.")
    ] = None
    username: Annotated[str | None, Meta(description="The user that the sidecar is on that cluster.")] = None
    password: Annotated[str | None, Meta(description="That user's password.")] = None
    api_key: Annotated[Token | None, Meta(description="An encoded Elasticsearch API key, instead.")] = None
    ca_bundle: Annotated[
        str | None, Meta(description="A PEM file of the authorities that sign that cluster's certificate.")
    ] = None
    access_index: Annotated[
        IndexName | None,
        Meta(description="An index of the main backend that a caller must be able to search."),
    ] = None

    def __post_init__(self) -> None:
        self.reading_options()
        if self.backend is None:
            for name in ("username", "password", "api_key", "ca_bundle", "access_index"):
                if getattr(self, name) is not None:
                    raise InvalidInput(
                        f"[{name}] needs [backend]: the main backend gets the caller's credentials."
                    )
            return
        address = urlsplit(self.backend)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise InvalidInput("[backend] must be an http or https URL.")
        if address.username is not None:
            raise InvalidInput("[backend] cannot hold credentials. Use [username] and [password].")
        if (self.username is None) != (self.password is None):
            raise InvalidInput("Give both [username] and [password], or neither.")
        if self.username is not None and self.api_key is not None:
            raise InvalidInput("Give either [username] and [password] or [api_key], not both.")

    def reading_options(self) -> SearchOptions:
        return SearchOptions(title=self.title, highlight=self.highlight, language_field=self.language_field)

    def credentials(self) -> Headers:
        if self.username is not None:
            secret = base64.b64encode(f"{self.username}:{self.password}".encode()).decode()
            return (("authorization", f"Basic {secret}"),)
        return (("authorization", f"ApiKey {self.api_key}"),) if self.api_key else ()

    def __repr__(self) -> str:
        # The generated one would print the credentials.
        return f"Source(index={self.index!r}, backend={self.backend!r})"
